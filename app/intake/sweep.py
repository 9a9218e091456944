"""Zendesk may never call, so its event exports are read for replies that have no job.

A reply found here gets the key that its webhook would have given it. So reading a stretch twice does no harm.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import sqlalchemy as sa
import structlog
from sqlalchemy.dialects.postgresql import insert

from app.deliveries.outbox import Outbox
from app.intake.watcher import Round, Watch
from app.jobs.store import holds
from app.replies import scanning
from app.settings import Settings
from app.zendesk import messages, tickets
from app.zendesk.client import Client, Json, connect, expecting
from app.zendesk.errors import Forbidden, Gone
from app.zendesk.messages import Message
from app.zendesk.payloads import SIDE_CONVERSATION
from app.zendesk.tables import sweeps

WITHHELD_SECONDS = 90  # Zendesk keeps its latest minute back, and our clock may be ahead of its own.
MOST_PAGES = 5  # a round; the account has ten export calls a minute

log = structlog.get_logger()


@dataclass(frozen=True)
class Export:
    kind: str
    path: str
    query: Json
    written: Callable[[Json], Iterator[tuple[str, Message]]]
    """What a page holds, each with its ticket's id."""


def _comments(page: Json) -> Iterator[tuple[str, Message]]:
    for event in page["ticket_events"]:
        for child in event.get("child_events") or ():
            if "Comment" in (child.get("event_type"), child.get("type")):
                yield str(event["ticket_id"]), messages.from_comment(child)


def _side_replies(page: Json) -> Iterator[tuple[str, Message]]:
    for event in page["events"]:
        if event["type"] == "reply" and event.get("ticket_id"):
            yield str(event["ticket_id"]), messages.from_side_event(event)


COMMENTS = Export("comment", "/incremental/ticket_events", {"include": "comment_events"}, _comments)
SIDE_REPLIES = Export(SIDE_CONVERSATION, "/tickets/side_conversations/events", {}, _side_replies)


def watch(settings: Settings) -> Watch:
    return Watch("zendesk", partial(step, settings), every=settings.zendesk_sweep_seconds)


def step(settings: Settings, round_: Round) -> None:
    if (client := connect(settings)) is None:
        return
    sweep = _Sweep(settings, client, round_)
    # Both are fixed before any call, so that a Zendesk that is away at first leaves no gap.
    starts = sweep.start_of(COMMENTS), sweep.start_of(SIDE_REPLIES)
    with holds.reported(round_.db, Outbox(settings).alert_hold):
        sweep.read(COMMENTS, starts[0])
        try:
            sweep.read(SIDE_REPLIES, starts[1])
        except (Forbidden, Gone):
            log.debug("this Zendesk plan has no side conversations")


@dataclass(frozen=True)
class _Sweep:
    settings: Settings
    client: Client
    round: Round

    def start_of(self, export: Export) -> int:
        """The first sweep begins now, and leaves the account's history alone."""
        name = self._name(export)
        with self.round.db.statements() as connection:
            connection.execute(
                insert(sweeps).values(export=name, start_time=_latest()).on_conflict_do_nothing()
            )
            start: int = connection.execute(
                sa.select(sweeps.c.start_time).where(sweeps.c.export == name)
            ).scalar_one()
        return start

    def read(self, export: Export, start: int) -> None:
        for _ in range(MOST_PAGES):
            page = self.client.get(export.path, export.query | {"start_time": start}, quota=export.kind)
            with expecting():
                written = list(export.written(page))
                end = max(start, min(int(page.get("end_time") or start), _latest()))
            for ticket_id, message in written:
                if self.round.stopping():
                    return
                self._take(export, ticket_id, message)
            with self.round.db.statements() as connection:
                connection.execute(
                    sweeps.update().where(sweeps.c.export == self._name(export)).values(start_time=end)
                )
            if end == start or page.get("end_of_stream") or not page.get("next_page"):
                return
            start = end

    def _take(self, export: Export, ticket_id: str, message: Message) -> None:
        with self.round.db.statements() as connection:
            if scanning.has_job(connection, ticket_id, message.id):
                return
        if tickets.is_from_the_office(self.client, self.settings, message) or not self._is_ours(ticket_id):
            return
        with self.round.db.statements() as connection:
            if scanning.announce(connection, export.kind, ticket_id, message.id):
                log.info("swept up a reply", ticket_id=ticket_id, comment_id=message.id)
                self.round.wake()

    def _is_ours(self, ticket_id: str) -> bool:
        if not (tag := self.settings.zendesk_sweep_tag):
            return True
        try:
            return tag in (tickets.ticket(self.client, ticket_id).get("tags") or ())
        except Gone:
            return False

    def _name(self, export: Export) -> str:
        return f"{self.settings.zendesk_url} {export.kind}"


def _latest() -> int:
    return int(time.time()) - WITHHELD_SECONDS
