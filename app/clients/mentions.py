"""Whom a stored reply concerns: the clients that it was filed under, and any others that its text names."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from uuid import UUID

import sqlalchemy as sa

from app.clients import mail_text
from app.jobs.store.tables import jobs
from app.ledger.bookings import STANDS
from app.ledger.tables import bookings, inquiries, inquiry_keys, reviews, tasks
from app.reading.doubts import is_only_a_guess
from app.reading.matching import keys
from app.reading.matching.signals import Signal
from app.reading.model import Inquiry, Reading
from app.reading.text.words import fold

_TELLING_DIGITS, _TELLING_CHARACTERS = 8, 5
_UNWRITTEN = {Signal.THREAD.value, Signal.LEARNED_REFERENCE.value}
_HINTS = {Signal.SURNAME.value, Signal.CLIENT_NAME.value, *_UNWRITTEN}


@dataclass(frozen=True)
class Concern:
    clients: set[str]
    perhaps: set[str]
    """It may be about them, but has no more than a surname, a name that several clients have, or a guess."""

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


def references(inquiry: Inquiry) -> set[str]:
    return keys.reference_forms(inquiry.client_reference) | keys.reference_forms(inquiry.creditor_reference)


def _is_telling(reference: str) -> bool:
    return len(reference) >= (_TELLING_DIGITS if reference.isdigit() else _TELLING_CHARACTERS)


def concern(tx: sa.Connection, job_id: UUID) -> Concern:
    reading = reading_of(tx, job_id)
    text, filed = Text.of(mail_text.of(tx, job_id, reading)), _filed_under(tx, job_id, reading)
    found = _by_client(tx, {*filed, *tx.scalars(_looked_up(text))})
    tied = {client for client, own in found.items() if any(one.id in filed for one in own)}
    numbers = {client: set[str]().union(*map(text.references_of, own)) for client, own in found.items()}
    # A couple may share an account, and a letter about it is then about the one that it was filed under.
    explained = set[str]().union(*(numbers[client] for client in tied))
    clients = tied | {client for client in found if numbers[client] - explained}

    named = {
        client: frozenset(keys.name_in_order(one.client_name))
        for client, own in found.items()
        for one in own
        if text.has_name(one.client_name)
    }
    only_named = {
        client: name
        for client, name in named.items()
        if not any(name <= named[other] for other in clients & named.keys())
    }
    names = list(only_named.values())
    namesakes = {client for client, name in only_named.items() if names.count(name) > 1}
    clients |= only_named.keys() - namesakes
    if reading and not clients:
        hinted = (one.inquiry_id for one in reading.candidates if _HINTS & set(one.signals))
        return Concern(clients, perhaps=namesakes | _by_client(tx, hinted).keys())
    return Concern(clients, perhaps=namesakes)


def considered(tx: sa.Connection, job_id: UUID) -> set[str]:
    """The clients that a reply was proposed for or once booked on. A person's reason may name them."""
    reading = reading_of(tx, job_id)
    booked = tx.scalars(sa.select(bookings.c.inquiry_id).where(bookings.c.job_id == job_id)).all()
    return set(
        _by_client(tx, [*booked, *(one.inquiry_id for one in (reading.candidates if reading else ()))])
    )


def reading_of(tx: sa.Connection, job_id: UUID) -> Reading | None:
    """A person's, or else Sortroom's. None if the reply has not been read."""
    said = sa.select(sa.func.coalesce(reviews.c.resolution, reviews.c.reading, jobs.c.result))
    found = tx.scalar(said.select_from(jobs.outerjoin(reviews)).where(jobs.c.id == job_id))
    return Reading(**found) if found and "decision" in found else None


def _filed_under(tx: sa.Connection, job_id: UUID, reading: Reading | None) -> set[str]:
    booked = sa.select(bookings.c.inquiry_id).where(bookings.c.job_id == job_id, STANDS)
    filed = set(tx.scalars(booked.union(sa.select(tasks.c.inquiry_id).where(tasks.c.job_id == job_id))))
    if reading is None or is_only_a_guess(reading):
        return filed
    filed |= {claim.inquiry_id for claim in reading.claims if claim.inquiry_id}
    return filed or {one.inquiry_id for one in reading.candidates if _UNWRITTEN & set(one.signals)}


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
