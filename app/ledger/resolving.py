"""A person's decision on a review."""

from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from functools import partial
from typing import Literal
from uuid import UUID

import sqlalchemy as sa
from pydantic import BaseModel, Field

from app.deliveries.outbox import Outbox
from app.errors import BadInput, Conflict
from app.ledger import announcing, bookings, inquiries, learning, rematching, reviews, trial
from app.ledger.bookings import BOOKABLE, SETTLEMENTS
from app.ledger.reviews import Review
from app.reading.doubts import Doubt
from app.reading.model import Claim, Decision, Inquiry, Kind

_EARLIEST, _FURTHEST_AHEAD = date(1980, 1, 1), timedelta(days=92)


class Resolution(BaseModel):
    """`kind` and `claims` default to the proposal's."""

    decision: Literal["book", "ignore"]
    kind: Kind | None = None
    claims: list[Claim] | None = Field(None, max_length=100)
    why: str | None = Field(None, max_length=1000)


def resolve(tx: sa.Connection, outbox: Outbox, review_id: UUID, resolution: Resolution, by: str) -> Review:
    review, origin = reviews.open_one(tx, review_id)
    decision, kind = Decision(resolution.decision), resolution.kind or review.reading.kind
    proposed = review.reading.claims if resolution.claims is None else resolution.claims
    # A reply that was booked and then read differently: the decision takes the place of those entries.
    earlier = {entry.inquiry_id: entry.id for entry in bookings.standing_for_job(tx, origin.job_id)}
    known = inquiries.lock(tx, {*earlier, *(claim.inquiry_id or "" for claim in proposed)})
    claims = _checked(kind, proposed, known) if decision is Decision.BOOK else []

    add = partial(bookings.add, tx, origin, by=by, why=resolution.why or "decided in review")
    entries = [add(kind, claim, replaces=earlier.pop(str(claim.inquiry_id), None)) for claim in claims]
    entries += [add(None, Claim(inquiry_id=left), replaces=entry_id) for left, entry_id in earlier.items()]
    announcing.mirror(tx, outbox, entries)

    # A question or a bounce books nothing, but it still matters whom it is about.
    about = [Claim(inquiry_id=claim.inquiry_id) for claim in proposed if claim.inquiry_id in known]
    decided = {"decision": decision, "kind": kind, "claims": claims or about, "reasons": [], "doubts": []}
    reading = review.reading.model_copy(update=decided)
    was_on_trial = review.reading.doubts == [Doubt.TRIAL.code]
    passed_trial = trial.is_unchanged(review.reading, reading) if was_on_trial else None
    closed = reviews.close(tx, review_id, reading, by, passed_trial)
    if len(claims) == 1:
        learning.learn(tx, review_id, review.reading, known[str(claims[0].inquiry_id)], by)
        rematching.queue_alike(tx, review.reading)
    return closed


def undo(tx: sa.Connection, outbox: Outbox, review_id: UUID, by: str) -> Review:
    """Open the review again, as if it had been neither resolved nor postponed."""
    review, _ = reviews.get(tx, review_id, lock=True)
    if review.resolved_at:
        entries = bookings.made_with_decision(tx, review.job_id, review.resolved_at)
        inquiries.lock(tx, [entry.inquiry_id for entry in entries])
        if any(bookings.is_replaced(tx, entry) for entry in entries):
            raise Conflict("What this decision booked has been corrected since. Correct that entry instead.")
        announcing.mirror(
            tx, outbox, [bookings.reverse(tx, entry, by, "decision undone") for entry in entries]
        )
        learning.forget(tx, review_id)
    elif not review.postponed_until:
        raise Conflict("This review is open, so there is nothing to undo.")
    return reviews.reopen(tx, review_id)


def _checked(kind: Kind, claims: list[Claim], known: dict[str, Inquiry]) -> list[Claim]:
    if kind not in BOOKABLE:
        raise BadInput(f"kind: a {kind} books nothing. Choose one of {', '.join(BOOKABLE)}, or ignore it.")
    ids = {claim.inquiry_id or "" for claim in claims}
    if not claims:
        raise BadInput("claims: give one claim for each inquiry that the mail answers.")
    if len(ids) < len(claims):
        raise BadInput("claims: an inquiry is chosen twice. Choose another, or remove that account.")
    if ids - known.keys():
        raise BadInput("claims.inquiry_id: there is no such inquiry. Import it first, or choose another.")
    return [_completed(kind, claim, known[str(claim.inquiry_id)]) for claim in claims]


def _completed(kind: Kind, claim: Claim, inquiry: Inquiry) -> Claim:
    claim = claim.model_copy(update={"iban": _valid_iban(claim.iban) if claim.iban else None})
    # The latest date wins, so a mistyped year would freeze the balance.
    if claim.as_of and not _EARLIEST <= claim.as_of <= datetime.now(UTC).date() + _FURTHEST_AHEAD:
        raise BadInput("claims.as_of: it is before 1980 or over three months ahead. Check the year.")
    if kind in SETTLEMENTS:
        return claim.model_copy(update={"total": None, "currency": None})
    if kind is Kind.NO_CLAIM and claim.total:
        raise BadInput("claims.total: with no_claim nothing is owed. Give 0.00, or choose claim_statement.")
    total = Decimal("0.00") if kind is Kind.NO_CLAIM else claim.total
    if total is None or total < 0:
        raise BadInput("claims.total: give the whole balance now owed, 0.00 or more.")
    currency = (claim.currency or inquiry.currency).upper()
    if not (len(currency) == 3 and currency.isascii() and currency.isalpha()):
        raise BadInput("claims.currency: give its three letters, such as EUR.")
    return claim.model_copy(update={"total": total, "currency": currency})


def _valid_iban(written: str) -> str:
    from schwifty import IBAN  # its tables of banks are too large to load for nothing

    try:
        return str(IBAN(written))
    except ValueError:
        raise BadInput("claims.iban: it fails its check digits. Correct it, or leave it out.") from None
