"""Find every stored reply that concerns a client, whatever became of it.

A wide search gathers the suspects, and `mentions` then judges each.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from uuid import UUID

import sqlalchemy as sa
from pydantic import BaseModel, Field

from app.clients import mail_text, mentions
from app.documents.tables import leaves, records
from app.jobs.admin import control
from app.jobs.queue import ORIGINAL
from app.jobs.states import OPEN, Status
from app.jobs.store.tables import job_files, jobs
from app.ledger import tasks
from app.ledger.record_tables import linked_mail
from app.ledger.tables import bookings, reviews
from app.ledger.tables import tasks as task_rows
from app.reading.model import Inquiry
from app.replies import search
from app.replies.accept import KIND
from app.replies.removal import among
from app.replies.tables import replies
from app.settings import Settings

_MAY_BE_UNREAD = (*OPEN, Status.FAILED, Status.CANCELLED)


class Item(BaseModel):
    """A mail or a document, as a person knows it."""

    job_id: UUID
    received_at: datetime
    subject: str
    sender: str | None = Field(description="Null for a document, and for a reply that has not been read.")
    link: str


@dataclass
class Found:
    own: list[UUID] = field(default_factory=list)
    shared: list[UUID] = field(default_factory=list)
    """They are another client's too."""
    unsure: list[UUID] = field(default_factory=list)
    """They mention the client, and only a person can tell whether they are theirs."""
    others: list[UUID] = field(default_factory=list)
    """They are not about the client, but one of the inquiries may have been considered for them."""


def replies_of(tx: sa.Connection, client: str, letters: Sequence[Inquiry]) -> Found:
    """`letters` are the client's `identities`."""
    # The unread ones first: one that a worker finishes in between is then among the others.
    suspects = {
        *_unread(tx, letters),
        *_filed(tx, client, [letter.id for letter in letters]),
        *_naming(tx, letters),
        *_quoting(tx, letters),
    }
    suspects |= set(tx.scalars(sa.select(linked_mail.c.job_id).where(linked_mail.c.client == client)))
    # A file of several letters is nobody's. Each of its letters has its own pages.
    suspects -= set(
        tx.scalars(sa.select(jobs.c.id).where(among(jobs.c.id, suspects), jobs.c.payload.has_key("letters")))
    )
    # The matcher's keys have neither an earlier name nor a client who has no inquiry.
    unlisted = {one.client_name for one in letters} - {one.client_name for one in letters if one.id}
    found = Found()
    for job_id in sorted(suspects):
        concern = mentions.concern(tx, job_id)
        if client in concern.clients:
            (found.own if concern.clients == {client} else found.shared).append(job_id)
        elif client in concern.perhaps or _has_an_unlisted_name(tx, job_id, unlisted):
            found.unsure.append(job_id)
        else:
            found.others.append(job_id)
    return found


def _has_an_unlisted_name(tx: sa.Connection, job_id: UUID, names: set[str]) -> bool:
    text = mentions.Text.of(mail_text.of(tx, job_id, mentions.reading_of(tx, job_id))) if names else None
    return text is not None and any(map(text.has_name, names))


def describe(tx: sa.Connection, settings: Settings, job_ids: Sequence[UUID]) -> list[Item]:
    home = (settings.public_url or "").rstrip("/")
    subject = sa.func.coalesce(replies.c.subject, jobs.c.payload["name"].astext, "").label("subject")
    query = sa.select(jobs.c.id, jobs.c.created_at, subject, replies.c.sender).outerjoin_from(jobs, replies)
    return [
        Item(
            job_id=row.id,
            received_at=row.created_at,
            subject=row.subject,
            sender=row.sender,
            link=f"{home}/{'jobs' if row.sender is None else 'mail'}/{row.id}",
        )
        for row in tx.execute(query.where(among(jobs.c.id, job_ids)).order_by(jobs.c.id))
    ]


def count_unread(tx: sa.Connection) -> int:
    return tx.execute(sa.select(sa.func.count()).where(_is_unread(*_MAY_BE_UNREAD))).scalar_one()


def unread_and_perhaps_shared(tx: sa.Connection, found: Found) -> list[UUID]:
    """Replies yet to be read that name another client too, or have an attachment that may."""
    is_to_be_read = _is_unread(*OPEN, Status.FAILED)
    query = sa.select(jobs.c.id).where(is_to_be_read, among(jobs.c.id, [*found.own, *found.shared]))
    unread = tx.scalars(query.order_by(jobs.c.id)).all()
    return [one for one in unread if one in found.shared or not mail_text.is_plain(tx, one)]


def documents_naming(tx: sa.Connection, letters: Sequence[Inquiry]) -> list[UUID]:
    """By their text, and by their records, which outlive it."""
    of_a_record = sa.func.concat_ws(" ", records.c.quote, sa.cast(records.c.data, sa.Text), type_=sa.Text)
    with_a_clue = sa.union_all(
        sa.select(leaves.c.job_id, leaves.c.text).where(_has_a_clue(leaves.c.text, letters)),
        sa.select(records.c.job_id, of_a_record).where(_has_a_clue(of_a_record, letters)),
    )
    found = set()
    for job_id, written in tx.execute(with_a_clue):
        if job_id not in found:
            text = mentions.Text.of(written)
            if text.mentions(letters):
                found.add(job_id)
    return sorted(found)


def tasks_naming(tx: sa.Connection, client: str, letters: Sequence[Inquiry]) -> list[UUID]:
    """People's own tasks that are not in the client's file, and whose words name them."""
    words = sa.func.concat_ws(" ", task_rows.c.title, task_rows.c.note, type_=sa.Text)
    suspects = tasks.find(tx, tasks.IS_BY_A_PERSON, _has_a_clue(words, letters))
    return [
        one.id
        for one in suspects
        if one.client != client and mentions.Text.of(f"{one.title}\n\n{one.note or ''}").mentions(letters)
    ]


def _is_unread(*statuses: Status) -> sa.ColumnElement[bool]:
    """By status, since each has an index."""
    is_reply = sa.or_(*(control.matching(KIND, status) for status in statuses))
    return is_reply & ~sa.exists().where(replies.c.job_id == jobs.c.id)


def _unread(tx: sa.Connection, letters: Sequence[Inquiry]) -> Sequence[UUID]:
    """Of the skipped ones, which are the office's own comments and many, only those with a clue."""
    text = sa.func.encode(job_files.c.chunk, "escape", type_=sa.Text)
    has_a_clue = sa.exists().where(
        job_files.c.job_id == jobs.c.id, job_files.c.name == ORIGINAL, _has_a_clue(text, letters)
    )
    skipped = tx.scalars(sa.select(jobs.c.id).where(_is_unread(Status.SKIPPED), has_a_clue)).all()
    waiting = mail_text.of_unread(tx, _is_unread(*_MAY_BE_UNREAD))
    return [*skipped, *(job_id for job_id, words in waiting if mentions.Text.of(words).mentions(letters))]


def _quoting(tx: sa.Connection, letters: Sequence[Inquiry]) -> Sequence[UUID]:
    """An emptied reply has no search words left, but its quotes may still name the client."""
    readings = sa.func.concat(jobs.c.result, reviews.c.resolution, type_=sa.Text)
    emptied = sa.select(jobs.c.id).select_from(jobs.outerjoin(reviews))
    emptied = emptied.where(jobs.c.kind == KIND, jobs.c.emptied_at.is_not(None))
    return tx.scalars(emptied.where(_has_a_clue(readings, letters))).all()


def _has_a_clue(text: sa.ColumnElement[str], letters: Sequence[Inquiry]) -> sa.ColumnElement[bool]:
    """A clue is the longest run of plain letters or digits in a name or reference: no encoding changes it."""
    clues = set()
    for letter in letters:
        for written in (letter.client_name, letter.client_reference, letter.creditor_reference):
            if runs := re.findall("[A-Za-z]+|[0-9]+", written):
                clues.add(max(runs, key=len))
    return text.regexp_match("|".join(sorted(clues)), flags="i") if clues else sa.false()


def _filed(tx: sa.Connection, client: str, ids: Collection[str]) -> Sequence[UUID]:
    everywhere = sa.union(
        sa.select(jobs.c.id).where(search.proposes_one_of(ids)),
        sa.select(reviews.c.job_id).where(search.names_one_of(ids, reviews.c.resolution)),
        sa.select(bookings.c.job_id).where(bookings.c.inquiry_id.in_(ids), bookings.c.job_id.is_not(None)),
        sa.select(task_rows.c.job_id).where(tasks.on(ids, client), task_rows.c.job_id.is_not(None)),
    )
    return tx.scalars(everywhere).all()


def _naming(tx: sa.Connection, letters: Sequence[Inquiry]) -> Sequence[UUID]:
    phrases = {text for one in letters for text in (one.client_reference, one.creditor_reference)}
    phrases |= {reference for one in letters for reference in mentions.references(one)}
    for name in {letter.client_name for letter in letters}:
        words = name.replace(",", " ").split()
        phrases |= {f"{one} {other}" for one in words for other in words if one < other}
    return tx.scalars(sa.select(replies.c.job_id).where(search.has_any(phrases))).all()
