"""Weigh a second reader's opinion against the rules' reading."""

from collections.abc import Sequence

from app.formats.model import Mail
from app.reading.doubts import Doubt, doubted
from app.reading.model import Decision, Inquiry, Kind, Reading, SecondOutcome
from app.reading.opinion import Opinion
from app.reading.reader import read

# The doubts that come of our own vocabulary or eyesight. All others are facts about the mail.
_LIFTABLE = {
    doubt.code for doubt in (Doubt.NO_TOTAL, Doubt.UNCLEAR_KIND, Doubt.UNKNOWN_LANGUAGE, Doubt.UNSURE_SCAN)
}


def weigh(
    first: Reading, opinion: Opinion, mail: Mail, candidates: Sequence[Inquiry]
) -> tuple[Reading, SecondOutcome]:
    if first.decision is Decision.BOOK:
        if _agree(first, opinion):
            return first, SecondOutcome.AGREED
        return doubted(first, Doubt.MODEL_DISAGREES), SecondOutcome.DISAGREED
    if _LIFTABLE.issuperset(first.doubts) and opinion.kind is Kind.CLAIM_STATEMENT:
        second = read(mail, candidates, opinion=opinion)
        if second.decision is Decision.BOOK and _agree(second, opinion):
            return second, SecondOutcome.LIFTED
    return first, SecondOutcome.UNCONFIRMED


def _agree(reading: Reading, opinion: Opinion) -> bool:
    if opinion.needs_person or opinion.kind is not reading.kind:
        return False
    totals = [claim.total for claim in reading.claims if claim.total is not None]
    if reading.kind is Kind.CLAIM_STATEMENT:
        return sorted(totals) == opinion.totals
    return reading.kind is not Kind.NO_CLAIM or not any(claim.total for claim in opinion.claims)
