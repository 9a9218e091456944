"""Compare a letter with what is booked already: it may be a copy, or too old to replace the balance."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from uuid import UUID

import sqlalchemy as sa

from app.formats.mail.forwards import is_from_the_office
from app.formats.mail.quoting import states_an_amount
from app.formats.model import Mail
from app.jobs.store.tables import job_files
from app.ledger import bookings
from app.ledger.bookings import Earlier, Origin
from app.reading.doubts import Doubt
from app.reading.model import Claim, Reading
from app.reading.text.words import WORD, fold
from app.replies import facsimile
from app.replies.facsimile import Facsimile

_SAME_WORDS, _SAME_NUMBERS = 0.85, 0.9  # Shares, which leave room for OCR and for a gateway's footer.
_MOST_COMPARED = 20


@dataclass(frozen=True)
class Arrival:
    mail: Mail
    is_a_ticket: bool

    @property
    def is_bare(self) -> bool:
        """Uploaded, or sent on by the office's scanner, so that its arrival says nothing of its age."""
        has_own_words = self.mail.sender and states_an_amount(self.mail.body.text)
        return is_from_the_office(self.mail) and not (self.is_a_ticket or has_own_words)


def compare(
    tx: sa.Connection,
    origin: Origin,
    arrival: Arrival,
    reading: Reading,
    claim: Claim,
    earlier: Sequence[Earlier],
) -> UUID | Doubt | None:
    """The job that this is a copy of, or why a person must look. `earlier` is the debt's, latest first."""
    said, words = bookings.gist(reading.kind_of(claim), claim.total), _words_behind(claim, arrival.mail)
    has_own_date = bool(claim.as_of or reading.dated)
    is_from_the_future = origin.dated > origin.received_at.date()  # It then holds for the day that it came.
    standing = bookings.standing(earlier)
    cut_anew = {one.job_id for one in earlier if one.why == bookings.REGROUPED}
    own = [one for one in earlier if one.inquiry_id == claim.inquiry_id and one.job_id not in cut_anew]
    is_same_text = cache(partial(_is_same_text, tx, words))

    doubt = None
    for entry in [one for one in own if one.job_id][:_MOST_COMPARED]:
        assert entry.job_id
        day = bookings.as_of(
            claim, replace(origin, received_at=entry.received_at) if is_from_the_future else origin
        )
        says_the_same = bool(entry.kind) and bookings.gist(entry.kind, entry.total) == said
        # Another route may give a mail another date, or none.
        is_no_newer = not has_own_date and (arrival.is_bare or not arrival.mail.date or day < entry.as_of)
        if says_the_same and (day == entry.as_of or is_no_newer):
            # Two mails with ids of their own were both sent, and no route has changed either's words.
            is_another_mail = "" != origin.message_id != entry.message_id != "" and _attachment(claim) is None
            is_a_twin = "" != origin.message_id == entry.message_id
            if is_a_twin or is_same_text(entry.job_id, is_exact=is_another_mail):
                return entry.job_id
        is_overruled = entry not in standing if says_the_same else bool(entry.booked_by and entry.kind)
        may_be_as_old = day == entry.as_of or not has_own_date
        if (
            is_overruled
            and may_be_as_old
            and ((says_the_same and day == entry.as_of) or is_same_text(entry.job_id))
        ):
            doubt = Doubt.MAY_BE_A_COPY

    balance = next((one.total for one in standing if one.total is not None), None)
    if balance is not None and claim.total not in (None, balance):
        return doubt or (Doubt.UNDATED if arrival.is_bare and not has_own_date else None)
    return doubt if claim.total is None or balance is None else None


def _attachment(claim: Claim) -> int | None:
    return next((one.attachment for one in reversed(claim.evidence) if one.field in ("total", "kind")), None)


def _words_behind(claim: Claim, mail: Mail) -> set[str]:
    at = _attachment(claim)
    return set(WORD.findall(fold((mail.body if at is None else mail.attachments[at]).text)))


def _is_same_text(tx: sa.Connection, words: set[str], job_id: UUID, *, is_exact: bool = False) -> bool:
    """As a part of that reply, or if its text is no longer stored."""
    chunks = sa.select(job_files.c.chunk).where(
        job_files.c.job_id == job_id, job_files.c.name == facsimile.FILE
    )
    if not (stored := b"".join(tx.scalars(chunks.order_by(job_files.c.position)))):
        return True
    parts = (set(WORD.findall(fold(part.text))) for part in Facsimile.model_validate_json(stored).parts)
    if is_exact:
        return words in parts
    return any(
        _overlap(words, other) >= _SAME_WORDS and _overlap(_numbers(words), _numbers(other)) >= _SAME_NUMBERS
        for other in parts
    )


def _overlap(one: set[str], other: set[str]) -> float:
    """The share of the smaller that the larger has, unless that is more than twice its size."""
    fewer, more = sorted((len(one), len(other)))
    return len(one & other) / max(fewer, more / 2) if more else 1


def _numbers(words: Iterable[str]) -> set[str]:
    return {word for word in words if word.isdigit()}
