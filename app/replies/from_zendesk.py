"""Turn what a webhook announced into a message and its files, stored with the job, each fetched once."""

import io
from dataclasses import dataclass
from datetime import UTC, datetime
from tempfile import SpooledTemporaryFile
from typing import IO

from app.deliveries.outbox import Outbox
from app.formats import limits
from app.jobs.attempt import Attempt
from app.jobs.errors import JobError, Transient, Wait
from app.jobs.store import files, holds
from app.replies import originals, scanning
from app.replies.accept import MESSAGE
from app.settings import MEGABYTE, Settings
from app.zendesk import messages, notes, payloads, tickets
from app.zendesk.client import Client, connect
from app.zendesk.downloads import Downloader
from app.zendesk.errors import Gone
from app.zendesk.messages import File, Flaw, Message
from app.zendesk.payloads import Payload

MOST_FILES = 100
BASE64_SHARE = 0.7  # of a mail's size that files can take up, once they are encoded
SCAN_PATIENCE_SECONDS, SCAN_POLL_SECONDS = 30, 2
_FROM_THE_OFFICE = "The office wrote this, or Sortroom did."


class NoReply(Exception):
    """There is nothing to read. The message says why."""


@dataclass(frozen=True)
class Collected:
    ticket_id: str
    flaws: list[Flaw]


def collect(attempt: Attempt, settings: Settings, outbox: Outbox) -> Collected:
    """Afterwards `originals` can open the reply. Raises `NoReply`, or what the job is to wait for."""
    payload = payloads.parse(files.read(attempt.db, attempt.job.id))
    collector = _Collector(attempt, settings, connect(settings), payload)
    with holds.reported(attempt.db, outbox.alert_hold):
        message = originals.message(attempt.db, attempt.job.id) or collector.message()
        flaws = [*message.flaws, *collector.download(message.files)]
    return Collected(payload.ticket_id, list(dict.fromkeys(flaws)))


@dataclass(frozen=True)
class _Collector:
    attempt: Attempt
    settings: Settings
    client: Client | None
    payload: Payload

    def message(self) -> Message:
        if self.payload.is_staff:
            raise NoReply(_FROM_THE_OFFICE)
        if self.client is None:
            return self._as_sent(*() if self.payload.has_content else (Flaw.NO_ZENDESK,))
        try:
            message = self._fetched(self.client)
        except Gone:
            if not self._stands_alone:
                return self._as_sent(Flaw.COMMENT_GONE)
            message = self._as_sent()
        except (Wait, Transient) as fault:
            # Without the comment's id, the sweep would not know this reply again. So it waits while it can.
            if not (self._stands_alone and (self.payload.comment_id or self._is_final(fault))):
                raise
            message = self._as_sent()
        self._store(MESSAGE, io.BytesIO(message.model_dump_json().encode()))
        return message

    def download(self, wanted: list[File]) -> list[Flaw]:
        """Why those that are still missing are. Reading again gives each of them another try."""
        if not wanted:
            return []
        sizes = originals.sizes(self.attempt.db, self.attempt.job.id)
        room = int(min(self.settings.max_upload_bytes, limits.FILE_BYTES) * BASE64_SHARE)
        flaws = [Flaw.FILE_TOO_LARGE] if wanted[MOST_FILES:] else []
        for file in wanted[:MOST_FILES]:
            if file.stored_as in sizes:
                room -= sizes[file.stored_as]
                continue
            with SpooledTemporaryFile(MEGABYTE) as content:
                if flaw := self._download(file, content, room):
                    flaws.append(flaw)
                else:
                    sizes[file.stored_as] = content.tell()
                    room -= content.tell()
                    self._store(file.stored_as, content)
        return flaws

    @property
    def _stands_alone(self) -> bool:
        """Whether the payload will do while Zendesk is away. Only Zendesk can tell a note from its quote."""
        payload = self.payload
        may_be_ours = notes.MARKER in payload.body_text + payload.body_html
        return payload.has_content and not (payload.is_event or may_be_ours)

    def _is_final(self, fault: JobError) -> bool:
        return isinstance(fault, Transient) and self.attempt.job.attempts > self.settings.max_retries

    def _as_sent(self, *flaws: Flaw) -> Message:
        message = messages.from_payload(self.payload)
        if tickets.is_from_the_office(None, self.settings, message):
            raise NoReply(_FROM_THE_OFFICE)
        return message.model_copy(update={"flaws": list(flaws)})

    def _fetched(self, client: Client) -> Message:
        found = self._named(client) if self.payload.comment_id else self._scanned(client)
        if tickets.is_from_the_office(client, self.settings, found):
            raise NoReply(_FROM_THE_OFFICE)
        found = tickets.completed(client, self.payload.ticket_id, found)
        return found.model_copy(update={"files": found.files or messages.from_payload(self.payload).files})

    def _named(self, client: Client) -> Message:
        for message in tickets.written(client, self.payload):
            if message.id == self.payload.comment_id:
                return message
        lagging = Transient("Zendesk does not list the comment yet.")
        raise Gone if self._is_final(lagging) else lagging

    def _scanned(self, client: Client) -> Message:
        written = list(tickets.written(client, self.payload))
        if self.payload.has_content:
            written = [one for one in written if one.text.split() == self.payload.body_text.split()]
            if not written:
                raise Gone
        replies = [one for one in written if not tickets.is_from_the_office(client, self.settings, one)]
        if (adopted := scanning.share_out(self.attempt, self.payload, replies)) is None:
            raise NoReply("The ticket has no reply that is not taken in already.")
        return adopted

    def _download(self, file: File, into: IO[bytes], room: int) -> Flaw | None:
        try:
            if file.awaits_scan and file.id and self.client:
                file = tickets.rescanned(self.client, file)
                age = (datetime.now(UTC) - self.attempt.job.created_at).total_seconds()
                if file.awaits_scan and age < SCAN_PATIENCE_SECONDS:
                    raise Wait("waiting for Zendesk's malware scan", SCAN_POLL_SECONDS)
            return Downloader(self.settings, self.client).download(file, into, room)
        except Transient as fault:
            if self._is_final(fault):
                return Flaw.FILE_UNREACHED
            raise

    def _store(self, name: str, content: IO[bytes]) -> None:
        content.seek(0)
        with self.attempt.transaction() as tx:
            files.write(tx, self.attempt.job.id, name, content)
