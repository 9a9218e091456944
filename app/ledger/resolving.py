"""A person's decision on a review."""

from decimal import Decimal
from functools import partial
from typing import Literal
from uuid import UUID

import sqlalchemy as sa
from pydantic import BaseModel, Field

from app.deliveries.outbox import Outbox
from app.errors import BadInput, Conflict
from app.ledger import announcing, bookings, inquiries, reviews
from app.ledger.bookings import BOOKABLE, SETTLEMENTS
from app.ledger.reviews import Review
from app.reading.model import Claim, Decision, Inquiry, Kind


class Resolution(BaseModel):
    """`kind` and `claims` default to the proposal's."""

    decision: Literal["book", "ignore"]
    kind: Kind | None = None
    claims: list[Claim] | None = Field(None, max_length=100)
    why: str | None = Field(None, max_length=1000)


def resolve(tx: sa.Connection, outbox: Outbox, review_id: UUID, resolution: Resolution, by: str) -> Review:
    review, origin = reviews.get(tx, review_id, lock=True)
    if review.resolved_at:
        raise Conflict(f"This review was resolved by {review.resolved_by}. Go on to the next one.")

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

    decided = {"decision": decision, "kind": kind, "claims": claims, "reasons": [], "doubts": []}
    return reviews.close(tx, review_id, review.reading.model_copy(update=decided), by)


def _checked(kind: Kind, claims: list[Claim], known: dict[str, Inquiry]) -> list[Claim]:
    if kind not in BOOKABLE:
        raise BadInput(f"kind: a {kind} books nothing. Choose one of {', '.join(BOOKABLE)}, or ignore it.")
    ids = {claim.inquiry_id or "" for claim in claims}
    if not claims or len(ids) < len(claims):
        raise BadInput("claims: give one claim for each inquiry that the mail answers.")
    if ids - known.keys():
        raise BadInput("claims.inquiry_id: there is no such inquiry. Import it first, or choose another.")
    return [_completed(kind, claim, known[str(claim.inquiry_id)]) for claim in claims]


def _completed(kind: Kind, claim: Claim, inquiry: Inquiry) -> Claim:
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
