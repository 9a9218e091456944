"""Whose a stored reply is, and whom it only mentions.

It is a client's by a booking, a task, a firm match or a person's word. A name in its text is never enough:
the clerk who signs it may share a client's.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from app.clients import mail_text, register
from app.errors import NotFound
from app.jobs.store.tables import jobs
from app.ledger import urgent_letters
from app.ledger.bookings import STANDS
from app.ledger.record_tables import linked_mail
from app.ledger.tables import bookings, inquiries, inquiry_keys, reviews, tasks
from app.reading.doubts import is_only_a_guess
from app.reading.matching import keys
from app.reading.matching.signals import Signal
from app.reading.model import Candidate, Inquiry, Reading
from app.reading.text.words import fold
from app.replies.accept import KIND

_TELLING_DIGITS, _TELLING_CHARACTERS = 8, 5
_UNWRITTEN = {Signal.THREAD, Signal.CODE, Signal.LEARNED_REFERENCE}
_NUMBERS = {Signal.CREDITOR_REFERENCE, Signal.CLIENT_REFERENCE}
_HINTS = {Signal.SURNAME, Signal.CLIENT_NAME, *_UNWRITTEN}


@dataclass(frozen=True)
class Concern:
    clients: set[str]
    perhaps: set[str]
    """Its text names them, or the matcher thought of them. Only a person can tell."""

    @property
    def anyone(self) -> set[str]:
        return self.clients | self.perhaps


@dataclass(frozen=True)
class Text:
    """What of a text could point to a client."""

    references: set[str]
    words: set[str]
    names: set[frozenset[str]]

    @classmethod
    def of(cls, text: str) -> "Text":
        words = keys.name_words(text)
        return cls(keys.references_in(fold(text)), set(words), set(map(frozenset, keys.neighbours(words))))

    def has_name(self, name: str) -> bool:
        *given, surname = keys.name_in_order(name) or [""]
        return bool(given) and frozenset((given[0], surname)) in self.names

    def references_of(self, inquiry: Inquiry) -> set[str]:
        """A short number may be a postcode or an amount, so it counts only beside the surname."""
        has_surname = not self.words.isdisjoint(keys.name_in_order(inquiry.client_name)[-1:])
        return {one for one in references(inquiry) & self.references if has_surname or _is_telling(one)}

    def mentions(self, identities: Iterable[Inquiry]) -> bool:
        return any(self.has_name(one.client_name) or self.references_of(one) for one in identities)


def references(inquiry: Inquiry) -> set[str]:
    return keys.reference_forms(inquiry.client_reference) | keys.reference_forms(inquiry.creditor_reference)


def _is_telling(reference: str) -> bool:
    return len(reference) >= (_TELLING_DIGITS if reference.isdigit() else _TELLING_CHARACTERS)


def owners(tx: sa.Connection, job_id: UUID) -> set[str]:
    return _owners(tx, job_id, reading_of(tx, job_id))


def concern(tx: sa.Connection, job_id: UUID) -> Concern:
    reading = reading_of(tx, job_id)
    clients, text = _owners(tx, job_id, reading), Text.of(mail_text.of(tx, job_id, reading))
    found = _by_client(tx, tx.scalars(_looked_up(text)))
    # A namesake, or the other of a couple who share an account, is mentioned only by the owner's own details.
    theirs = [one for client in clients for one in found.get(client, ())]
    names = [set(keys.name_in_order(one.client_name)) for one in theirs]
    numbers = set[str]().union(*map(references, theirs))

    def is_mentioned(one: Inquiry) -> bool:
        is_a_namesake = any(set(keys.name_in_order(one.client_name)) <= name for name in names)
        return (text.has_name(one.client_name) and not is_a_namesake) or bool(
            text.references_of(one) - numbers
        )

    perhaps = {client for client, own in found.items() if any(map(is_mentioned, own))}
    if reading and not clients:
        perhaps |= _by_client(
            tx, (one.inquiry_id for one in reading.candidates if _HINTS & _signals(one))
        ).keys()
    return Concern(clients, perhaps - clients)


def link(tx: sa.Connection, job_id: UUID, client: str) -> None:
    """A person's word that the mail is this client's."""
    register.person(tx, client)
    if not tx.scalar(sa.select(sa.exists().where(jobs.c.id == job_id, jobs.c.kind == KIND))):
        raise NotFound(f"Job {job_id} is not a reply.")
    tx.execute(insert(linked_mail).values(job_id=job_id, client=client).on_conflict_do_nothing())
    urgent_letters.link(tx, job_id, client)


def unlink(tx: sa.Connection, job_id: UUID, client: str | None = None) -> None:
    """From this client, or else from all."""
    links = linked_mail.delete().where(linked_mail.c.job_id == job_id).returning(linked_mail.c.client)
    for unlinked in tx.scalars(links.where(linked_mail.c.client == client) if client else links).all():
        urgent_letters.unlink(tx, job_id, unlinked)


def linked(tx: sa.Connection, job_id: UUID) -> set[str]:
    return set(tx.scalars(sa.select(linked_mail.c.client).where(linked_mail.c.job_id == job_id)))


def considered(tx: sa.Connection, job_id: UUID) -> set[str]:
    """The clients that a reply was proposed for or once booked on. A person's reason may name them."""
    reading = reading_of(tx, job_id)
    booked = tx.scalars(sa.select(bookings.c.inquiry_id).where(bookings.c.job_id == job_id)).all()
    return set(
        _by_client(tx, [*booked, *(one.inquiry_id for one in (reading.candidates if reading else ()))])
    )


def reading_of(tx: sa.Connection, job_id: UUID) -> Reading | None:
    """A person's, or else Sortroom's. None if the reply has not been read."""
    said = sa.select(sa.func.coalesce(reviews.c.resolution, jobs.c.result))
    found = tx.scalar(said.select_from(jobs.outerjoin(reviews)).where(jobs.c.id == job_id))
    return Reading(**found) if found and "decision" in found else None


def _owners(tx: sa.Connection, job_id: UUID, reading: Reading | None) -> set[str]:
    if reading is None:
        return linked(tx, job_id) | _matched_now(tx, job_id)
    named = sa.select(tasks.c.about_client).where(tasks.c.job_id == job_id, tasks.c.about_client.is_not(None))
    return {*linked(tx, job_id), *tx.scalars(named), *_by_client(tx, _filed_under(tx, job_id, reading))}


def _filed_under(tx: sa.Connection, job_id: UUID, reading: Reading) -> set[str]:
    booked = sa.select(bookings.c.inquiry_id).where(bookings.c.job_id == job_id, STANDS)
    opened = sa.select(sa.func.coalesce(tasks.c.inquiry_id, tasks.c.about_inquiry)).where(
        tasks.c.job_id == job_id
    )
    filed = set(filter(None, tx.scalars(booked.union(opened))))
    signals = {one.inquiry_id: _signals(one) for one in reading.candidates}
    if is_only_a_guess(reading):
        return filed
    if not reading.doubts or not signals:  # It is settled, or was emptied and has only its claims left.
        filed |= {claim.inquiry_id for claim in reading.claims if claim.inquiry_id}
    in_writing = {one for one, found in signals.items() if found & _NUMBERS and Signal.CLIENT_NAME in found}
    plainly = {
        one for one, found in signals.items() if found & _UNWRITTEN or (found & _NUMBERS and len(found) > 1)
    }
    return filed | in_writing or plainly


def _matched_now(tx: sa.Connection, job_id: UUID) -> set[str]:
    """An unread reply has no link yet. It takes a name and a reference together."""
    text = Text.of(mail_text.of(tx, job_id, None))
    found = _by_client(tx, tx.scalars(_looked_up(text))).items()
    return {
        client
        for client, own in found
        if any(text.has_name(one.client_name) and text.references_of(one) for one in own)
    }


def _signals(candidate: Candidate) -> set[Signal]:
    return set(map(Signal, candidate.signals))


def _looked_up(text: Text) -> sa.Select[str]:
    wanted = [f"ref:{reference}" for reference in text.references]
    wanted += [keys.name_key(min(pair), max(pair)) for pair in text.names]
    is_wanted = inquiry_keys.c.key == sa.any_(sa.literal(wanted, sa.ARRAY(sa.Text)))
    return sa.select(inquiry_keys.c.inquiry_id).where(is_wanted)


def _by_client(tx: sa.Connection, ids: Iterable[str]) -> dict[str, list[Inquiry]]:
    found = defaultdict(list)
    wanted = inquiries.c.id == sa.any_(sa.literal(list(ids), sa.ARRAY(sa.Text)))
    for row in tx.execute(inquiries.select().where(wanted)).mappings():
        found[row["client"]].append(Inquiry(**row))
    return found
