"""Trial mode: every reply goes to a person, so that an office sees the accuracy on its own mail first."""

import sqlalchemy as sa
from pydantic import BaseModel, Field

from app.ledger.tables import reviews
from app.reading.doubts import Doubt, doubted
from app.reading.model import NOISE, Decision, Reading


class TrialReport(BaseModel):
    decided: int = Field(description="Replies that Sortroom would have booked or ignored by itself.")
    unchanged: int = Field(description="Of those, how many a person accepted as proposed.")


def held(reading: Reading) -> Reading:
    return reading if reading.decision is Decision.REVIEW else doubted(reading, Doubt.TRIAL)


def is_unchanged(proposal: Reading, resolution: Reading) -> bool:
    if resolution.decision is Decision.IGNORE:
        return proposal.kind in NOISE
    before, after = (
        {
            (claim.inquiry_id, one.kind_of(claim), claim.total, claim.total and claim.currency)
            for claim in one.claims
        }
        for one in (proposal, resolution)
    )
    return before == after


def report(tx: sa.Connection) -> TrialReport:
    counts = sa.select(sa.func.count(), sa.func.count().filter(reviews.c.passed_trial))
    decided, unchanged = tx.execute(counts.where(reviews.c.passed_trial.is_not(None))).one()
    return TrialReport(decided=decided, unchanged=unchanged)
