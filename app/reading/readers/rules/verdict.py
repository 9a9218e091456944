"""The kind that a rule sees in a mail."""

from typing import NamedTuple

from app.reading.doubts import Doubt
from app.reading.model import Kind
from app.reading.text.passages import Passage


class Verdict(NamedTuple):
    kind: Kind
    passage: Passage | None = None  # The words that say so.
    doubt: Doubt | None = None
