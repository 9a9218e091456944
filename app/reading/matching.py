"""Weigh what ties a mail to each candidate, and choose only with enough evidence and a clear margin."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import takewhile

from rapidfuzz.distance import DamerauLevenshtein

from app.formats.model import Mail
from app.reading import keys
from app.reading.doubts import Doubt
from app.reading.model import Candidate, Inquiry
from app.reading.passages import Passage
from app.reading.senses import Grammar
from app.reading.words import fold


class Signal(Enum):
    THREAD = "thread"
    CREDITOR_REFERENCE = "creditor_reference"
    SHORT_REFERENCE = "short_reference"  # So short that it may be a postcode or a year.
    MASKED_REFERENCE = "masked_reference"
    CLIENT_REFERENCE = "client_reference"
    CLIENT_NAME = "client_name"
    SURNAME = "surname"
    SENDER = "sender"
    CREDITOR_NAME = "creditor_name"


_WEIGHTS = {
    Signal.THREAD: 6,
    Signal.CREDITOR_REFERENCE: 6,
    Signal.SHORT_REFERENCE: 3,
    Signal.MASKED_REFERENCE: 3,
    Signal.CLIENT_REFERENCE: 3,
    Signal.CLIENT_NAME: 3,
    Signal.SURNAME: 1,
    Signal.SENDER: 3,
    Signal.CREDITOR_NAME: 2,
}
_MARGIN = 2
_TELLING_LENGTH = 6
_ACCOUNT = {Signal.CREDITOR_REFERENCE, Signal.SHORT_REFERENCE, Signal.MASKED_REFERENCE}
_CLIENT = {Signal.CLIENT_REFERENCE, Signal.CLIENT_NAME}
_CREDITOR = {Signal.SENDER, Signal.CREDITOR_NAME}
_LEGAL_FORM = re.compile(
    r"\b(?:gmbh|mbh|ag|kg|kgaa|ohg|gbr|ug|se|eg|ev|e v|co|und"
    r"|ltd|limited|plc|llc|llp|inc|dac|corp|the|and)\b"
)


@dataclass(frozen=True)
class Fit:
    inquiry: Inquiry
    signals: frozenset[Signal]
    in_own_words: bool  # Whether the creditor's reference stands in what the sender wrote.

    @property
    def score(self) -> int:
        return sum(_WEIGHTS[signal] for signal in self.signals)

    @property
    def is_enough(self) -> bool:
        """Client and creditor must both be shown. A thread or a supported reference shows both."""
        signals = self.signals
        if Signal.THREAD in signals:
            return True
        if Signal.CREDITOR_REFERENCE in signals:
            return len(signals) > 1
        if Signal.SENDER in signals:
            return bool(signals & {*_CLIENT, *_ACCOUNT, Signal.SURNAME})
        if signals & _ACCOUNT:
            return bool(signals & _CLIENT)
        return signals >= {Signal.CLIENT_REFERENCE, Signal.CREDITOR_NAME}

    def as_candidate(self) -> Candidate:
        signals = [signal.value for signal in Signal if signal in self.signals]
        return Candidate(inquiry_id=self.inquiry.id, score=self.score, signals=signals)


@dataclass(frozen=True)
class Match:
    fits: list[Fit]  # The best first.
    chosen: list[Inquiry]  # Several where the mail names several accounts. With a doubt, only a proposal.
    doubt: Doubt | None = None
    lists_other_accounts: bool = False  # Numbers like the inquiry's stand beside it.


def match(
    mail: Mail, passages: Sequence[Passage], candidates: Sequence[Inquiry], answers_offer: bool
) -> Match:
    clues = _Clues(mail, passages)
    fits = [fit for inquiry in candidates if (fit := clues.fit(inquiry)).signals]
    fits = _one_per_debt(sorted(fits, key=lambda fit: (-fit.score, fit.inquiry.id)), answers_offer)
    enough = [fit for fit in fits if fit.is_enough]
    if not enough:
        is_alone = len(fits) == 1 or (len(fits) > 1 and fits[0].score > fits[1].score)
        return Match(
            fits, [fits[0].inquiry] if is_alone else [], Doubt.WEAK_MATCH if fits else Doubt.NO_INQUIRY
        )
    named = [fit for fit in enough if fit.in_own_words]
    if len(named) > 1 and len({keys.compact(fit.inquiry.creditor_reference) for fit in named}) == len(named):
        return Match(fits, [fit.inquiry for fit in named])
    best, *rivals = enough
    if rivals and best.score - rivals[0].score < _MARGIN:
        return Match(fits, [], Doubt.SEVERAL_INQUIRIES)
    if any(_contradicts(other, best, clues) for other in fits if other is not best):
        return Match(fits, [best.inquiry], Doubt.EVIDENCE_DISAGREES)
    if clues.name_other_person(best):
        return Match(fits, [best.inquiry], Doubt.OTHER_PERSON)
    has_others = clues.name_other_account(best)
    return Match(
        fits,
        [best.inquiry],
        Doubt.OTHER_ACCOUNT if has_others and not best.in_own_words else None,
        has_others,
    )


def _one_per_debt(fits: list[Fit], answers_offer: bool) -> list[Fit]:
    """Where a debt has both a request and an offer, the answer or the thread tells which is meant."""

    def debt(fit: Fit) -> tuple[str, ...]:
        inquiry = fit.inquiry
        return inquiry.client_name, inquiry.creditor_name, keys.compact(inquiry.creditor_reference)

    def rank(fit: Fit) -> tuple[bool, bool]:
        is_offer = fit.inquiry.letter == "settlement_offer"
        return answers_offer and is_offer, Signal.THREAD in fit.signals

    def order(fit: Fit) -> tuple[bool, ...]:
        return *rank(fit), fit.inquiry.letter == "claim_request"

    best: dict[tuple[str, ...], tuple[bool, ...]] = {}
    for fit in fits:
        best[debt(fit)] = max(best.get(debt(fit), ()), order(fit))
    return [fit for fit in fits if order(fit) == best[debt(fit)]]


def _contradicts(other: Fit, best: Fit, clues: "_Clues") -> bool:
    only_other = other.signals - best.signals
    if Signal.THREAD in only_other or (other.in_own_words and not best.in_own_words and other.is_enough):
        return True
    if Signal.CLIENT_REFERENCE in only_other and Signal.CLIENT_NAME not in best.signals:
        return True
    return (
        clues.own.has_name(other.inquiry)
        and not clues.own.has_name(best.inquiry)
        and other.inquiry.client_name != best.inquiry.client_name
    )


class _Text:
    def __init__(self, text: str) -> None:
        self.folded = fold(text)
        self.references = keys.references_in(self.folded)
        words = keys.name_words(self.folded)
        self.words = set(words)
        self._beside: dict[str, set[str]] = {}
        for one, other in keys.neighbours(words):
            self._beside.setdefault(one, set()).add(other)
            self._beside.setdefault(other, set()).add(one)

    def has(self, reference: str) -> bool:
        return not self.references.isdisjoint(keys.reference_forms(reference))

    def has_name(self, inquiry: Inquiry) -> bool:
        """The surname and a given name together, in either order, with one slip of the pen at most."""
        *given, surname = keys.name_in_order(inquiry.client_name) or [""]
        pairs = [pair for name in given for pair in ((name, surname), (surname, name))]
        return any(_is_alike(near, other) for one, other in pairs for near in self._beside.get(one, ()))


def _is_alike(one: str, other: str) -> bool:
    return one == other or (len(other) > 4 and DamerauLevenshtein.distance(one, other, score_cutoff=1) <= 1)


class _Clues:
    def __init__(self, mail: Mail, passages: Sequence[Passage]) -> None:
        self._passages = passages
        self.own = _Text(keys.own_text(mail))
        self._quoted = _Text(mail.quoted[:20_000])
        self._thread = {keys.thread_id(one) for one in mail.thread_ids}
        self._party = keys.organisation(mail.sender)
        self._tails = keys.masked_tails(self.own.folded)
        self._firms = _firm(f"{mail.sender_name} {self.own.folded}")

    def fit(self, inquiry: Inquiry) -> Fit:
        texts, reference = (self.own, self._quoted), inquiry.creditor_reference
        has_reference = any(text.has(reference) for text in texts)
        is_telling = len(keys.compact(reference)) >= _TELLING_LENGTH
        has_name = any(text.has_name(inquiry) for text in texts)
        is_masked = not has_reference and bool(reference) and keys.tail(reference) in self._tails
        firm = _firm(inquiry.creditor_name).split()[:3]
        found = {
            Signal.THREAD: keys.thread_id(inquiry.message_id) in self._thread,
            Signal.CREDITOR_REFERENCE: has_reference and is_telling,
            Signal.SHORT_REFERENCE: has_reference and not is_telling,
            Signal.MASKED_REFERENCE: is_masked,
            Signal.CLIENT_REFERENCE: any(text.has(inquiry.client_reference) for text in texts),
            Signal.CLIENT_NAME: has_name,
            Signal.SURNAME: not has_name
            and not self.own.words.isdisjoint(keys.name_in_order(inquiry.client_name)[-1:]),
            Signal.SENDER: bool(self._party) and self._party == keys.organisation(inquiry.creditor_email),
            Signal.CREDITOR_NAME: bool(firm) and f" {' '.join(firm)} " in self._firms,
        }
        signals = frozenset(signal for signal, is_found in found.items() if is_found)
        return Fit(inquiry, signals, is_masked or self.own.has(reference))

    def name_other_person(self, fit: Fit) -> bool:
        """Whether the mail labels someone else as the debtor, or may mean a relative of the same surname."""
        names = keys.name_in_order(fit.inquiry.client_name)
        if Signal.CLIENT_NAME in fit.signals or not names:
            return False
        if not fit.signals & {Signal.THREAD, Signal.CLIENT_REFERENCE, *_ACCOUNT}:
            return not any(_addresses(words, names) for words in self._words_after(Grammar.TITLE))
        labelled = [keys.name_words(" ".join(words)) for words in self._words_after(Grammar.CLIENT)]
        labelled = [words for words in labelled if len(words) > 1]
        return bool(labelled) and not any(_is_alike(word, name) for word in self.own.words for name in names)

    def _words_after(self, sense: Grammar) -> list[list[str]]:
        return [
            one.words[hit.end : hit.end + 3]
            for one in self._passages
            for hit in one.hits
            if hit.sense is sense
        ]

    def name_other_account(self, fit: Fit) -> bool:
        """Whether a reference of the same form as the inquiry's, but not the same, stands in the mail."""
        written, compact = fold(fit.inquiry.creditor_reference), keys.compact(fit.inquiry.creditor_reference)
        if len(compact) < _TELLING_LENGTH:
            return False
        form = "|".join(re.sub(r"\d", r"\\d", re.escape(spelling)) for spelling in (written, compact))
        alike = re.findall(rf"(?<![\w+/-])(?<!\d )(?:{form})(?![\w/-]| \d+\b(?![.,]))", self.own.folded)
        return bool(self._tails - {keys.tail(compact)} or set(map(keys.compact, alike)) - {compact})


def _firm(text: str) -> str:
    return f" {' '.join(_LEGAL_FORM.sub('', ' '.join(re.findall('[a-z0-9]+', fold(text)))).split())} "


def _addresses(words: Sequence[str], names: Sequence[str]) -> bool:
    """Whether the words after a title are the surname, with the right initial or none."""
    initials = list(takewhile(lambda word: len(word) == 1, words))
    return initials[:1] in ([], [names[0][0]]) and keys.name_words(" ".join(words))[:1] == [names[-1]]
