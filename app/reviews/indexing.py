"""Keep a reply's row in the mail search in step with the books: its outcome, kind, client and figures."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple
from uuid import UUID

import sqlalchemy as sa

from app.ledger import inquiries
from app.ledger.bookings import Booking
from app.reading.doubts import is_only_a_guess
from app.reading.model import Claim, Inquiry, Kind
from app.reviews import search_words, standing
from app.reviews.standing import Standing

_REFILE = sa.text("""
    UPDATE replies SET outcome = :outcome, kind = :kind, words = array_to_tsvector(
        ARRAY(SELECT word FROM unnest(tsvector_to_array(words)) AS word WHERE NOT starts_with(word, :mark))
        || CAST(:words AS text[])
    )
    WHERE job_id = :job_id
""")


class Filed(NamedTuple):
    outcome: str
    kind: str
    words: list[str]


def follow(tx: sa.Connection, job_id: UUID) -> None:
    """Call it once a person has changed what the reply comes to."""
    for now in standing.of_replies(tx, [job_id]).values():
        tx.execute(_REFILE, {"job_id": job_id, "mark": search_words.FILED, **filed(tx, now)._asdict()})


def filed(tx: sa.Connection, now: Standing) -> Filed:
    claims = now.reading.claims
    is_decided = now.outcome == "decided" and not is_only_a_guess(now.reading)
    # A proposal brings no names. They would outlive the erasure of a client whose mail it is not.
    sure = {claim.inquiry_id or "" for claim in claims} if is_decided else now.booked_on
    known = inquiries.by_id(tx, sure) if sure else {}
    texts = [claim.inquiry_id or "" for claim in claims]
    texts += [
        text for one in claims if one.inquiry_id in known for text in _texts(known[one.inquiry_id], one)
    ]
    return Filed(now.outcome, now.reading.kind.value, search_words.filed(texts))


def just_booked(kind: Kind, booked: Sequence[tuple[Inquiry, Booking]]) -> Filed:
    """As `filed`, without a query, for the path that most replies take."""
    return Filed("booked", kind.value, search_words.filed(text for one in booked for text in _texts(*one)))


def _texts(inquiry: Inquiry, said: Claim | Booking) -> Iterator[str]:
    yield from (inquiry.id, inquiry.client_name, inquiry.client_reference)
    yield from (inquiry.creditor_name, inquiry.creditor_reference)
    figures = (said.total, said.principal, said.interest, said.costs, said.payments)
    yield from (f"{figure:.2f}" for figure in figures if figure is not None)
