"""All that is held on one client, for the client who asks. Nothing of another client's is in it."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any
from uuid import UUID

import sqlalchemy as sa
from pydantic_core import to_json

from app.api.accounts import audit
from app.api.accounts.tables import audit_entries
from app.clients import mentions, register
from app.clients.exports import archive, schedule, sharing
from app.db import Database
from app.deliveries import outbox
from app.jobs.admin import control
from app.jobs.store.tables import jobs
from app.ledger import tasks
from app.ledger.tables import learned_facts
from app.letters import copies, store
from app.llm.tables import llm_calls
from app.privacy import finding, task_traces
from app.privacy.finding import Item
from app.reading.model import Inquiry
from app.settings import Settings
from app.spreadsheets import Format

_OF_A_JOB = {"id", "status", "created_at", "finished_at", "emptied_at", "events"}
_OF_A_SHARED_READING = {"kind", "decision", "claims"}


def export(db: Database, client: str, by: str) -> Iterator[bytes]:
    """A ZIP of `client.json`, the schedule, the originals and the office's letters."""
    with db.transaction() as tx:
        own, letters = sharing.file_to_send(tx, client, by, "export_client"), register.letters(tx, client)
        names = register.identities(tx, client)
        ids, found = [letter.id for letter in letters], finding.replies_of(tx, client, names)
        replies = [*found.own, *found.shared]
        unfiled = tasks.find(tx, task_traces.theirs(client, (), found.own), ~tasks.IS_SOMEBODYS)
        for task in unfiled:
            if task.job_id and task.quote:
                task.quote = sharing.redactor(tx, task.job_id, client, names)(task.quote)
        own.tasks += unfiled
        held = {
            "file": own,
            "inquiries": letters,
            "letters": store.of_client(tx, client),
            "replies": [_reply(tx, one, client, names, is_own=one in found.own) for one in replies],
            "learned_facts": _rows(tx, learned_facts.select().where(learned_facts.c.inquiry_id.in_(ids))),
            "passed_on": _rows(tx, _deliveries(ids, [*replies, *(one.id for one in own.tasks)])),
            "sent_to_a_model": _rows(tx, llm_calls.select().where(llm_calls.c.job_id.in_(replies))),
            "audit_log": _rows(tx, audit_entries.select().where(audit.about_a_client(client, ids))),
            "documents_that_name_the_client": finding.documents_naming(tx, names),
            "tasks_that_name_the_client": finding.tasks_naming(tx, client, names),
        }
    data = ("client.json", [to_json(held, indent=2)])
    sheet = ("schedule.xlsx", schedule.export(own, Format.XLSX, "en"))
    originals = archive.originals(db, client, dict.fromkeys(replies, "reply"))
    return archive.zipped(chain([data, sheet], originals, copies.for_export(db, client)))


def mentions_of(tx: sa.Connection, settings: Settings, client: str, by: str) -> list[Item]:
    """For the office alone: their subjects may be about other people."""
    found = finding.replies_of(tx, client, register.identities(tx, client))
    audit.record(tx, by, "list_mentions", client)
    return finding.describe(tx, settings, found.unsure)


def _reply(
    tx: sa.Connection, job_id: UUID, client: str, letters: Sequence[Inquiry], *, is_own: bool
) -> dict[str, Any]:
    job, reading = control.get(tx, job_id).model_dump(include=_OF_A_JOB), mentions.reading_of(tx, job_id)
    if reading is None:
        return job
    redact, ids = sharing.redactor(tx, job_id, client, letters), {letter.id for letter in letters}
    mine = [claim for claim in reading.claims if claim.inquiry_id in ids or (is_own and not claim.inquiry_id)]
    reading.claims = [redact.claim(claim) for claim in mine]
    shown = reading.model_dump(
        mode="json", include=None if is_own else _OF_A_SHARED_READING, exclude={"candidates"}
    )
    return job | {"concerns_another_client_too": not is_own, "reading": shown}


def _deliveries(inquiry_ids: Sequence[str], job_ids: Sequence[UUID]) -> sa.Select[*tuple[Any, ...]]:
    payload = jobs.c.payload
    about = payload["inquiry_id"].astext.in_(inquiry_ids) | payload["job_id"].astext.in_(map(str, job_ids))
    what = (payload["destination"].astext.label("destination"), jobs.c.status, jobs.c.finished_at)
    return sa.select(*what).where(jobs.c.kind == outbox.KIND, about)


def _rows(tx: sa.Connection, query: sa.Select[*tuple[Any, ...]]) -> list[dict[str, Any]]:
    return [dict(row) for row in tx.execute(query).mappings()]
