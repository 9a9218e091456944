"""Whether a claim is of a kind that is booked, and rests on the sender's own words."""

from collections.abc import Iterator

from app.reading.doubts import Doubt
from app.reading.model import BOOKABLE, Kind
from app.reading.proposal import ProposedClaim

_NEVER_BOOKED = {
    Kind.COUNTER_OFFER: Doubt.COUNTER_OFFER,
    Kind.QUESTION: Doubt.QUESTION,
    Kind.HANDED_OVER: Doubt.HANDED_OVER,
    Kind.BOUNCE: Doubt.BOUNCE,
}


def doubts(claim: ProposedClaim, *, is_explained: bool) -> Iterator[Doubt]:
    """With `is_explained`, the reader has given its own reason, which says more than these would."""
    if is_explained:
        return
    if claim.kind not in BOOKABLE:
        yield _NEVER_BOOKED.get(claim.kind, Doubt.UNCLEAR_KIND)
    elif claim.kind is Kind.CLAIM_STATEMENT:
        if not claim.total:
            yield Doubt.NO_TOTAL
    elif not claim.said_in or claim.said_in.is_ours:
        yield Doubt.UNCLEAR_KIND
