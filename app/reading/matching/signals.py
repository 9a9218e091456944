"""What can tie a mail to an inquiry, what each tie weighs, and which of them together are enough."""

from dataclasses import dataclass
from enum import Enum

from app.reading.model import Candidate, Inquiry


class Signal(Enum):
    THREAD = "thread"
    CODE = "code"  # Of a letter that Sortroom wrote. It stands for the thread too.
    CREDITOR_REFERENCE = "creditor_reference"
    LEARNED_REFERENCE = "learned_reference"  # A person has tied it and this sender to the inquiry.
    SHORT_REFERENCE = "short_reference"  # So short that it may be a postcode or a year.
    MASKED_REFERENCE = "masked_reference"
    MISREAD_REFERENCE = "misread_reference"  # In a scan, and but for what OCR gets wrong.
    CLIENT_REFERENCE = "client_reference"
    CLIENT_NAME = "client_name"
    SURNAME = "surname"
    GIVEN_NAME = "given_name"  # As a private lender calls the client.
    SENDER = "sender"
    CREDITOR_NAME = "creditor_name"
    AGENT = "agent"  # The sender has answered for this creditor before, and may act for others too.


_WEIGHTS = {
    Signal.THREAD: 6,
    Signal.CODE: 6,
    Signal.CREDITOR_REFERENCE: 6,
    Signal.LEARNED_REFERENCE: 8,
    Signal.SHORT_REFERENCE: 3,
    Signal.MASKED_REFERENCE: 3,
    Signal.MISREAD_REFERENCE: 3,
    Signal.CLIENT_REFERENCE: 3,
    Signal.CLIENT_NAME: 3,
    Signal.SURNAME: 1,
    Signal.GIVEN_NAME: 1,
    Signal.SENDER: 3,
    Signal.CREDITOR_NAME: 2,
    Signal.AGENT: 1,
}
ANSWERED = {Signal.THREAD, Signal.CODE}
ACCOUNT = {
    Signal.CREDITOR_REFERENCE,
    Signal.SHORT_REFERENCE,
    Signal.MASKED_REFERENCE,
    Signal.MISREAD_REFERENCE,
}
_CLIENT = {Signal.CLIENT_REFERENCE, Signal.CLIENT_NAME}


@dataclass(frozen=True)
class Fit:
    inquiry: Inquiry
    signals: frozenset[Signal]
    in_own_words: bool  # Whether the creditor's reference stands in what the sender wrote.

    @property
    def score(self) -> int:
        return sum(_WEIGHTS[signal] for signal in self.signals)

    @property
    def is_answered(self) -> bool:
        """Whether the mail points to this very letter."""
        return not self.signals.isdisjoint(ANSWERED)

    @property
    def is_enough(self) -> bool:
        """Client and creditor must both be shown. A thread or a supported reference shows both."""
        signals = self.signals
        if signals & {*ANSWERED, Signal.LEARNED_REFERENCE}:
            return True
        if Signal.CREDITOR_REFERENCE in signals:
            return len(signals) > 1
        if Signal.SENDER in signals:
            return bool(signals & {*_CLIENT, *ACCOUNT, Signal.SURNAME, Signal.GIVEN_NAME})
        if signals >= {Signal.AGENT, Signal.SURNAME}:
            return bool(signals & {*ACCOUNT, Signal.CREDITOR_NAME})
        if signals & ACCOUNT:
            return bool(signals & _CLIENT)
        return Signal.CREDITOR_NAME in signals and bool(signals & _CLIENT)

    def as_candidate(self) -> Candidate:
        signals = [signal.value for signal in Signal if signal in self.signals]
        return Candidate(inquiry_id=self.inquiry.id, score=self.score, signals=signals)
