"""Erase one client everywhere, in one transaction, and leave the others whole."""

from collections.abc import Collection, Sequence
from uuid import UUID

import sqlalchemy as sa
from pydantic import BaseModel, Field

from app.api import answers
from app.api.accounts import audit
from app.clients import creditors, mentions, register
from app.clients.redacting import Redactor
from app.db import despite_contention
from app.deliveries import mongodb, outbox
from app.deliveries.outbox import Outbox
from app.errors import Conflict
from app.jobs.admin import control
from app.jobs.states import Status
from app.jobs.store.tables import jobs
from app.ledger import bookings, inquiries, tables, tasks
from app.ledger.record_tables import clients, debts, known_references
from app.letters import store
from app.privacy import finding, task_traces
from app.privacy.finding import Found, Item
from app.reading.doubts import Doubt, doubted
from app.reading.model import Decision, Inquiry, Reading
from app.replies import removal
from app.replies.accept import KIND
from app.replies.tables import replies

_TRIES = 5


class Erasure(BaseModel):
    dry_run: bool
    inquiries: int
    bookings: int
    letters: int = Field(description="The office's own: drafts and copies. The authority and plans go too.")
    tasks: int
    open_deadlines: int = Field(description="Urgent ones among the `tasks` that nobody has closed.")
    replies: int = Field(description="Removed whole.")
    shared_replies: int = Field(description="The original goes; another client keeps figures and quotes.")
    left_for_a_person: list[UUID] = Field(
        description="Jobs that may be about this client: documents, and replies that only mention them."
    )
    mail: list[Item] = Field(description="The `replies`.")
    shared_mail: list[Item]
    mentions: list[Item] = Field(description="What is `left_for_a_person`. It stays.")
    tasks_that_mention: list[UUID] = Field(description="People's own, outside this file. They stay.")
    unread_replies: int = Field(description="Of any client. Their attachments could not be searched yet.")
    mongodb_queued: bool = Field(description="A worker is to remove the copies there.")


def erase(tx: sa.Connection, out: Outbox, client: str, *, dry_run: bool = False) -> Erasure:
    def attempt() -> Erasure:
        with tx.begin_nested():
            return _erase(tx, out, client, dry_run)

    # It locks inquiries to find their reviews, and a decision locks them the other way round.
    return despite_contention(attempt, tries=_TRIES)


def _erase(tx: sa.Connection, out: Outbox, client: str, dry_run: bool) -> Erasure:
    ids = [letter.id for letter in register.letters(tx, client, lock=not dry_run)]
    letters = register.identities(tx, client)
    if register.hold_on(tx, client):
        raise Conflict("This file is held, and so cannot be erased. Release the hold first.")
    found, entries = finding.replies_of(tx, client, letters), bookings.history(tx, *ids)
    _spare_other_clients(tx, found)
    is_copied = jobs.c.payload["destination"].astext == "mongodb"
    has_copies = out.settings.mongodb_url or tx.scalar(
        sa.select(sa.exists().where(_passing_on(ids), is_copied))
    )
    unsure = [*found.unsure, *finding.documents_naming(tx, letters)]
    is_their_task = task_traces.theirs(client, ids, found.own)
    their_tasks = tasks.find(tx, is_their_task)
    report = Erasure(
        dry_run=dry_run,
        inquiries=len(ids),
        bookings=len(entries),
        letters=len(store.of_client(tx, client)),
        tasks=len(their_tasks),
        open_deadlines=sum(bool(one.urgent and not one.closed_at) for one in their_tasks),
        replies=len(found.own),
        shared_replies=len(found.shared),
        left_for_a_person=unsure,
        mail=finding.describe(tx, out.settings, found.own),
        shared_mail=finding.describe(tx, out.settings, found.shared),
        mentions=finding.describe(tx, out.settings, unsure),
        tasks_that_mention=finding.tasks_naming(tx, client, letters),
        unread_replies=finding.count_unread(tx),
        mongodb_queued=bool(entries and has_copies),
    )
    if dry_run:
        return report

    tx.execute(sa.text("SET LOCAL sortroom.erasing = on"))  # lets bookings be changed, until the commit
    once_booked = {entry.job_id for entry in entries if entry.job_id}
    task_traces.erase(tx, client, is_their_task, {*found.shared, *once_booked})
    tx.execute(tables.bookings.delete().where(tables.bookings.c.inquiry_id.in_(ids)))
    parties = tx.execute(sa.select(debts.c.holder_id, debts.c.agent_id).where(debts.c.client == client)).all()
    tx.execute(tables.inquiries.delete().where(tables.inquiries.c.id.in_(ids)))
    tx.execute(clients.delete().where(clients.c.client == client))
    creditors.drop_unused(tx, {one for row in parties for one in row})
    _erase_replies(tx, found, letters)
    # Another client's reply may once have been booked here, and its note then names the inquiry.
    removal.remove_deliveries(tx, once_booked)
    is_under_way = _erase_deliveries(tx, ids)
    if report.mongodb_queued:
        mongodb.queue_erasure(tx, ids, max(entry.id for entry in entries), is_under_way=is_under_way)
    audit.unname(tx, client, ids)
    answers.forget(tx)
    return report


class Remains(BaseModel):
    """What stays of an erased job."""

    bookings: int = Field(description="With their figures and quotes, the sender and the references.")
    tasks: int = Field(description="In a client's file, with their quotes.")
    lost_deadlines: int = Field(0, description="Open, and in nobody's file. They go with the letter.")
    fingerprint: bool = Field(description="A keyed hash, which keeps the mail from being taken in again.")

    @property
    def is_filed(self) -> bool:
        return bool(self.bookings or self.tasks)


def remains_of(tx: sa.Connection, job_id: UUID) -> Remains:
    is_a_reply = control.get(tx, job_id).kind == KIND
    its_tasks = tables.tasks.c.job_id == job_id
    booked, filed, lost = (
        tx.execute(sa.select(sa.func.count()).where(which)).scalar_one()
        for which in (
            tables.bookings.c.job_id == job_id,
            its_tasks & tasks.IS_SOMEBODYS,
            its_tasks & ~tasks.IS_SOMEBODYS & tasks.IS_OPEN,
        )
    )
    return Remains(bookings=booked, tasks=filed, lost_deadlines=lost, fingerprint=is_a_reply)


def erase_job(tx: sa.Connection, job_id: UUID) -> Remains:
    """For what an erasure has left to a person."""
    remains = remains_of(tx, job_id)
    if control.get(tx, job_id).kind == KIND and _is_held(tx, job_id):
        raise Conflict("This reply belongs to a file that is held. Release the hold first.")
    tasks.delete(tx, (tables.tasks.c.job_id == job_id) & ~tasks.IS_SOMEBODYS)
    task_traces.remove_alerts(tx, tables.tasks.c.job_id == job_id)
    if remains.is_filed:
        removal.empty(tx, [job_id])
    else:
        removal.remove(tx, [job_id])
    removal.remove_deliveries(tx, [job_id])
    answers.forget(tx)
    return remains


def _spare_other_clients(tx: sa.Connection, found: Found) -> None:
    if any(_is_held(tx, job_id) for job_id in found.shared):
        raise Conflict(
            "A reply about this client also belongs to a file that is held. Release that hold first."
        )
    if unread := finding.unread_and_perhaps_shared(tx, found):
        raise Conflict(
            "An unread reply about this client may hold another client's figures, which would be lost. "
            f"Let a worker read it, or cancel or erase its job: {', '.join(map(str, unread))}."
        )


def _is_held(tx: sa.Connection, job_id: UUID) -> bool:
    return any(register.hold_on(tx, client) for client in mentions.owners(tx, job_id))


def _erase_replies(tx: sa.Connection, found: Found, letters: Sequence[Inquiry]) -> None:
    ids = {letter.id for letter in letters}
    # One of the client's own may once have been booked on someone else, whose history says so.
    emptied = {*found.shared, *_still_filed(tx, found.own)}
    removal.remove_deliveries(tx, [*found.own, *found.shared])
    removal.remove(tx, {*found.own} - emptied)
    removal.empty(tx, emptied)
    for job_id in sorted(emptied):
        _redact(tx, job_id, letters)
    for job_id in (*found.unsure, *found.others):
        removal.rewrite(tx, job_id, lambda reading: _without(reading, ids))
        _redact_reasons(tx, job_id, letters)


def _redact_reasons(tx: sa.Connection, job_id: UUID, gone: Sequence[Inquiry]) -> None:
    """Whoever chose another client for a reply may have said whose it is not."""
    for entry in bookings.for_job(tx, job_id):
        if entry.why:
            redact = Redactor(gone, list(inquiries.by_id(tx, [entry.inquiry_id]).values()))
            tx.execute(
                tables.bookings.update().where(tables.bookings.c.id == entry.id).values(why=redact(entry.why))
            )


def _still_filed(tx: sa.Connection, job_ids: Collection[UUID]) -> set[UUID]:
    pointers = (tables.bookings.c.job_id, tables.tasks.c.job_id)
    return set(tx.scalars(sa.union(*(sa.select(one).where(removal.among(one, job_ids)) for one in pointers))))


def _without(reading: Reading, ids: Collection[str]) -> Reading:
    claims = [
        one.model_copy(update={"inquiry_id": None}) if one.inquiry_id in ids else one
        for one in reading.claims
    ]
    candidates = [one for one in reading.candidates if one.inquiry_id not in ids]
    return reading.model_copy(update={"claims": claims, "candidates": candidates})


def _redact(tx: sa.Connection, job_id: UUID, gone: Sequence[Inquiry]) -> None:
    entries, reading = bookings.for_job(tx, job_id), mentions.reading_of(tx, job_id)
    theirs = {one.inquiry_id for one in bookings.standing(entries)}
    theirs |= {claim.inquiry_id or "" for claim in reading.claims} if reading else set()
    kept = inquiries.by_id(tx, theirs)
    redact = Redactor(gone, list(kept.values()))

    def theirs_only(reading: Reading) -> Reading:
        claims = [redact.claim(claim) for claim in reading.claims if claim.inquiry_id in kept]
        reading = reading.model_copy(update={"sender": redact(reading.sender), "claims": claims})
        needs_saying = (
            reading.decision is Decision.REVIEW and Doubt.ORIGINAL_REMOVED.code not in reading.doubts
        )
        return doubted(reading, Doubt.ORIGINAL_REMOVED) if needs_saying else reading

    removal.rewrite(tx, job_id, theirs_only)
    task_traces.redact(tx, job_id, redact)
    tx.execute(known_references.delete().where(known_references.c.job_id == job_id))
    sender = redact(reading.sender) if reading else ""
    tx.execute(replies.update().where(replies.c.job_id == job_id).values(sender=sender))
    tx.execute(tables.reviews.update().where(tables.reviews.c.job_id == job_id).values(message_id=""))
    for entry in entries:
        quotes = redact.evidence(entry.evidence) if entry.inquiry_id in kept else []
        redacted = {"evidence": [one.model_dump() for one in quotes], "why": entry.why and redact(entry.why)}
        row = tables.bookings.update().where(tables.bookings.c.id == entry.id)
        tx.execute(row.values(message_id="", **redacted))


def _passing_on(inquiry_ids: Collection[str]) -> sa.ColumnElement[bool]:
    return sa.and_(jobs.c.kind == outbox.KIND, jobs.c.payload["inquiry_id"].astext.in_(inquiry_ids))


def _erase_deliveries(tx: sa.Connection, ids: Collection[str]) -> bool:
    """Whether a worker was in the middle of one."""
    gone = jobs.delete().where(_passing_on(ids)).returning(jobs.c.status)
    return Status.PROCESSING in tx.scalars(gone).all()
