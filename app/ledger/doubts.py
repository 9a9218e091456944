"""Reasons for a review that the mail alone does not show."""

from enum import Enum

from app.reading.model import Decision, Reading


class Doubt(Enum):
    READ_DIFFERENTLY = (
        "Read again, the mail gives another result. What was booked stands until a person decides."
    )


def doubted(reading: Reading, doubt: Doubt) -> Reading:
    more = {"reasons": [*reading.reasons, doubt.value], "doubts": [*reading.doubts, doubt.name.lower()]}
    return reading.model_copy(update={"decision": Decision.REVIEW, **more})
