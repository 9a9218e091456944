"""What the matcher found."""

from collections.abc import Sequence
from dataclasses import dataclass

from app.reading.doubts import Doubt
from app.reading.matching.signals import Fit
from app.reading.model import Inquiry


@dataclass(frozen=True)
class Match:
    fits: list[Fit]  # The best first.
    chosen: list[Inquiry]  # Several where the mail names several accounts. With a doubt, only a proposal.
    doubt: Doubt | None = None
    lists_other_accounts: bool = False  # Numbers like the inquiry's stand beside it.
    has_sibling: bool = False  # The client has another debt with this creditor.
    told_apart: Sequence[
        Inquiry
    ] = ()  # Of those that fit equally, each that has words of its own in the mail.
    references: Sequence[str] = ()
