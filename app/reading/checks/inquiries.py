"""Whether the matcher has positive evidence for the inquiries that a reader chose."""

from collections.abc import Iterator

from app.reading.doubts import Doubt
from app.reading.model import SETTLEMENTS
from app.reading.proposal import Proposal


def doubts(proposal: Proposal) -> Iterator[Doubt]:
    match, named = proposal.match, [claim.inquiry for claim in proposal.claims if claim.inquiry]
    is_named = bool(named) and len(named) == len(proposal.claims)
    if match.doubt:
        if not (is_named and all(inquiry in match.told_apart for inquiry in named)):
            yield match.doubt
    elif not is_named:
        yield Doubt.WEAK_MATCH
    elif not any(inquiry in match.chosen for inquiry in named):
        yield Doubt.EVIDENCE_DISAGREES
    if len({inquiry.id for inquiry in named}) < len(named):
        yield Doubt.SEVERAL_TOTALS
    for claim in () if proposal.doubts else proposal.claims:
        if claim.inquiry and claim.kind in SETTLEMENTS and claim.inquiry.letter != "settlement_offer":
            yield Doubt.NO_OFFER_MADE
