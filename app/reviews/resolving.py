"""A person's decision on a review."""

from datetime import datetime
from functools import partial
from typing import Literal
from uuid import UUID

import sqlalchemy as sa
from pydantic import AwareDatetime, BaseModel, Field

from app.deliveries.outbox import Outbox
from app.errors import BadInput, Conflict
from app.jobs.store.tables import jobs
from app.ledger import announcing, bookings, inquiries, references, tables
from app.ledger.figures import completed, without_stale_parts
from app.reading.doubts import Doubt, about_whom
from app.reading.model import BOOKABLE, Claim, Decision, Inquiry, Kind, Reading
from app.reviews import indexing, reviews, teaching, trial
from app.reviews.reviews import Review
from app.translations import marked


class Resolution(BaseModel):
    """`kind` and `claims` default to the proposal's, and a claim's `kind` to the mail's."""

    decision: Literal["book", "ignore"]
    kind: Kind | None = None
    claims: list[Claim] | None = Field(None, max_length=100)
    why: str | None = Field(None, max_length=1000)
    withdraw: bool = Field(
        False, description="To ignore a spot check leaves its booking, unless this is set."
    )
    seen_at: AwareDatetime | None = Field(
        None, description="When the inquiries were looked at. One that is another client's by now is refused."
    )
    version: str | None = Field(None, description="That of the review as it was seen. Any other is refused.")


class Undoing(BaseModel):
    """The decision or postponement that is meant, by its time in the review. Any other is refused."""

    resolved_at: AwareDatetime | None = None
    postponed_until: AwareDatetime | None = None

    def means(self, review: Review) -> bool:
        if review.resolved_at or self.resolved_at:
            return self.resolved_at == review.resolved_at
        return self.postponed_until == review.postponed_until


def resolve(tx: sa.Connection, outbox: Outbox, review_id: UUID, resolution: Resolution, by: str) -> Review:
    review, origin = reviews.open_one(tx, review_id)
    refuse_if_changed(review, resolution.version)
    if review.is_spot_check and resolution.decision == "ignore" and not resolution.withdraw:
        reviews.withdraw(tx, review_id)
        return review
    decision, kind = Decision(resolution.decision), resolution.kind or review.reading.kind
    proposed = _with_kinds(resolution, review.reading)
    # A reply that was booked and then read differently: the decision takes the place of those entries.
    booked_on = {entry.inquiry_id for entry in bookings.for_job(tx, origin.job_id)}
    known = inquiries.lock(tx, {*booked_on, *(claim.inquiry_id or "" for claim in proposed)})
    earlier = {entry.inquiry_id: entry for entry in bookings.standing(bookings.for_job(tx, origin.job_id))}
    claims = _checked(proposed, known) if decision is Decision.BOOK else []
    claims = [_in_the_place_of(review.reading.claims, claim) for claim in claims]
    _refuse_if_reassigned(tx, review, claims, resolution.seen_at)

    add = partial(bookings.add, tx, origin, by=by, why=resolution.why or marked("decided in review"))
    confirmed = list(map(_figures, _checked(review.reading.claims, known))) if review.is_spot_check else []
    changed = [claim for claim in claims if _figures(claim) not in confirmed]
    withdrawn = sorted(earlier.keys() - {claim.inquiry_id for claim in claims})
    replaced = {inquiry_id: entry.id for inquiry_id, entry in earlier.items()}
    entries = [add(claim.kind, claim, replaces=replaced.get(str(claim.inquiry_id))) for claim in changed]
    entries += [add(None, Claim(inquiry_id=left), replaces=replaced[left]) for left in withdrawn]
    announcing.mirror(tx, outbox, entries)

    # A question or a bounce books nothing, but it still matters whom it is about.
    unbooked = [one for one in proposed if one.inquiry_id in known and not (claims and one.kind in BOOKABLE)]
    about = [*claims, *(Claim(inquiry_id=one.inquiry_id, kind=one.kind) for one in unbooked)]
    # To close a mail without naming an inquiry confirms no guess, which would put it in that client's file.
    doubts = [] if claims or resolution.claims else about_whom(review.reading)
    kind = kind if not proposed or kind in {one.kind for one in proposed} else proposed[0].kind or kind
    decided = {"decision": decision, "kind": kind, "claims": about, "reasons": [], "doubts": doubts}
    reading = review.reading.model_copy(update=decided)
    is_unchanged = trial.is_unchanged(review.reading, reading)
    passed_trial = is_unchanged if review.reading.doubts == [Doubt.TRIAL.code] else None
    was_right = is_unchanged if review.is_spot_check else None
    closed = reviews.close(tx, review_id, reading, by, passed_trial=passed_trial, was_right=was_right)
    teaching.decided(tx, review, claims, withdrawn)
    if len(claims) == len(about) == 1:
        inquiry = known[str(claims[0].inquiry_id)]
        references.keep(tx, inquiry, origin.job_id, reading.references)
        teaching.booked_on_one(tx, review, claims[0], inquiry, by, earlier.get(inquiry.id))
    indexing.follow(tx, review.job_id)
    return closed


def refuse_if_changed(review: Review, seen: str | None) -> None:
    if seen not in (None, review.version):
        raise BadInput(
            "This reply has been corrected or read again since you opened it. Load the page again."
        )


def undo(tx: sa.Connection, outbox: Outbox, review_id: UUID, by: str, only: Undoing | None = None) -> Review:
    """Open the review again, as if it had been neither resolved nor postponed."""
    review, _ = reviews.get(tx, review_id, lock=True)
    if only and only.model_fields_set and not only.means(review):
        raise Conflict("Nothing was undone: someone has undone that decision already, or made another.")
    if review.resolved_at:
        entries = bookings.made_with_decision(tx, review.job_id, review.resolved_at)
        inquiries.lock(tx, [entry.inquiry_id for entry in entries])
        if any(bookings.is_replaced(tx, entry) for entry in entries):
            raise Conflict("What this decision booked has been corrected since. Correct that entry instead.")
        undone = [
            bookings.reverse(tx, one, by, bookings.DECISION_UNDONE, back_to=one.replaces) for one in entries
        ]
        announcing.mirror(tx, outbox, undone)
        teaching.undone(tx, review_id)
    elif not review.postponed_until:
        raise Conflict("This review is open, so there is nothing to undo.")
    reopened = reviews.reopen(tx, review_id)
    indexing.follow(tx, review.job_id)
    return reopened


def _in_the_place_of(proposed: list[Claim], claim: Claim) -> Claim:
    stated = (
        proposed if len(proposed) == 1 else [one for one in proposed if one.inquiry_id == claim.inquiry_id]
    )
    return without_stale_parts(claim, stated[0]) if stated and stated[0].total is not None else claim


def _refuse_if_reassigned(
    tx: sa.Connection, review: Review, claims: list[Claim], seen_at: datetime | None
) -> None:
    """Without `seen_at`, only the proposal's inquiries are checked, as of the reply's last reading."""
    row, ids = tables.inquiries.c, {claim.inquiry_id for claim in claims}
    read_at = sa.select(jobs.c.started_at).where(jobs.c.id == review.job_id, jobs.c.status != "processing")
    if not seen_at:
        ids &= {claim.inquiry_id for claim in review.reading.claims}
    since = seen_at or sa.func.coalesce(read_at.scalar_subquery(), review.created_at)
    if tx.scalar(sa.select(sa.exists().where(row.id.in_(ids), row.reassigned_at > since))):
        raise BadInput("An import has just given this inquiry to another client. Load the review again.")


def _figures(claim: Claim) -> dict[str, object]:
    return claim.model_dump(exclude={"evidence"}, exclude_none=True)


def _with_kinds(resolution: Resolution, proposal: Reading) -> list[Claim]:
    """A new kind for the mail also holds for claims that only repeat the proposal's."""
    claims = proposal.claims if resolution.claims is None else resolution.claims
    kind, own = resolution.kind or proposal.kind, {claim.kind for claim in claims}
    is_overruled = kind not in {*own, proposal.kind} and own <= {claim.kind for claim in proposal.claims}
    return [one.model_copy(update={"kind": kind if is_overruled else one.kind or kind}) for one in claims]


def _checked(proposed: list[Claim], known: dict[str, Inquiry]) -> list[Claim]:
    """Those that are booked. Beside them, a mail may ask or counter for another inquiry."""
    if not proposed:
        raise BadInput("claims: give one claim for each inquiry that the mail answers.")
    claims = [(at, one.kind, one) for at, one in enumerate(proposed) if one.kind and one.kind in BOOKABLE]
    if not claims:
        kind = proposed[0].kind
        raise BadInput(f"kind: a {kind} books nothing. Choose one of {', '.join(BOOKABLE)}, or ignore it.")
    ids = {claim.inquiry_id or "" for _, _, claim in claims}
    if len(ids) < len(claims):
        raise BadInput("claims: an inquiry is chosen twice. Choose another, or remove that account.")
    if ids - known.keys():
        raise BadInput("claims.inquiry_id: there is no such inquiry. Import it first, or choose another.")
    path = "claims.{}." if len(proposed) > 1 else "claims."
    return [completed(kind, one, known[str(one.inquiry_id)], at=path.format(at)) for at, kind, one in claims]
