"""Look in a mail for each signal of a candidate, and for signs that someone else is meant."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import takewhile
from string import ascii_lowercase

from rapidfuzz.distance import Hamming

from app.formats.model import Mail
from app.reading.matching import codes, keys, references, spelling, strangers
from app.reading.matching.signals import ACCOUNT, ANSWERED, Fit, Signal
from app.reading.model import Inquiry, Taught
from app.reading.text.letter import SUBJECT
from app.reading.text.passages import Passage
from app.reading.text.words import fold
from app.reading.vocabulary.senses import Cue, Grammar

_TELLING_LENGTH = 6
_GREETING = 7  # In words.
_LONG_REFERENCE = 8  # From here on, one misread character does not make it another.
_MORE_THAN_A_NAME = {
    *ANSWERED,
    Signal.LEARNED_REFERENCE,
    Signal.CLIENT_REFERENCE,
    Signal.GIVEN_NAME,
    *ACCOUNT,
}
_LEGAL_FORM = re.compile(
    r"\b(?:gmbh|mbh|ag|kg|kgaa|ohg|gbr|ug|se|eg|ev|e v|co|und"
    r"|ltd|limited|plc|llc|llp|inc|dac|corp|the|and)\b"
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
        return any(
            spelling.is_alike(near, other) for one, other in pairs for near in self._beside.get(one, ())
        )

    def has_given_name(self, inquiry: Inquiry) -> bool:
        """Without a slip, as one letter is all that parts a son's name from a daughter's."""
        return not self.words.isdisjoint(keys.name_in_order(inquiry.client_name)[:-1])


class Clues:
    def __init__(self, mail: Mail, passages: Sequence[Passage]) -> None:
        self._passages = passages
        self.own = _Text(keys.own_text(mail))
        self._quoted = _Text(mail.quoted[:20_000])
        self._thread = {keys.thread_id(one) for one in mail.thread_ids}
        self._codes, self._scanned_codes = keys.mail_codes(mail), codes.found_in(keys.scanned_text(mail))
        self.references = references.find_in(passages)
        self._sender = mail.sender
        self._scanned = keys.scanned_references(mail)
        self._tails = keys.masked_tails(self.own.folded)
        self._account_text = fold(
            "\n".join(one.text for one in passages if Grammar.BANK_DETAILS not in one.senses)
        )
        self._firms = _firm(f"{mail.sender_name} {self.own.folded}")

    def fit(self, inquiry: Inquiry) -> Fit:
        texts, reference = (self.own, self._quoted), inquiry.creditor_reference
        has_reference = any(text.has(reference) for text in texts)
        is_telling = len(keys.compact(reference)) >= _TELLING_LENGTH
        has_name = any(text.has_name(inquiry) for text in texts)
        is_masked = not has_reference and bool(reference) and keys.tail(reference) in self._tails
        is_misread = not has_reference and is_telling and self._is_misread(reference)
        firm = _firm(inquiry.creditor_name).split()[:3]
        *given, surname = keys.name_in_order(inquiry.client_name) or [""]
        is_sender = self._is_from(inquiry)
        code = codes.of(inquiry.message_id)
        found = {
            Signal.THREAD: not code and keys.thread_id(inquiry.message_id) in self._thread,
            Signal.CODE: bool(code) and self._has_code(code),
            Signal.CREDITOR_REFERENCE: has_reference and is_telling,
            Signal.LEARNED_REFERENCE: self._has_learned_reference(inquiry),
            Signal.AGENT: isinstance(inquiry, Taught) and inquiry.sender_is_agent and not is_sender,
            Signal.SHORT_REFERENCE: has_reference and not is_telling,
            Signal.MASKED_REFERENCE: is_masked,
            Signal.MISREAD_REFERENCE: is_misread,
            Signal.CLIENT_REFERENCE: any(text.has(inquiry.client_reference) for text in texts),
            Signal.CLIENT_NAME: has_name,
            Signal.SURNAME: not has_name and surname in self.own.words,
            Signal.GIVEN_NAME: not has_name
            and is_sender
            and _is_private(inquiry)
            and not self.own.words.isdisjoint(given),
            Signal.SENDER: is_sender,
            Signal.CREDITOR_NAME: bool(firm) and f" {' '.join(firm)} " in self._firms,
        }
        signals = frozenset(signal for signal, is_found in found.items() if is_found)
        # The subject of an answer to our own letter is ours.
        own = self._without_the_subject if Signal.CODE in signals else self.own
        return Fit(inquiry, signals, is_masked or own.has(reference))

    @cached_property
    def _without_the_subject(self) -> _Text:
        return _Text("\n\n".join(one.text for one in self._passages if one.document != SUBJECT))

    def _has_code(self, code: str) -> bool:
        return code in self._codes or any(spelling.is_misread_as(code, one) for one in self._scanned_codes)

    def _has_learned_reference(self, inquiry: Inquiry) -> bool:
        """Not if another of the same form stands there too: one customer number may cover two files."""
        learned = inquiry.senders_references if isinstance(inquiry, Taught) else frozenset()
        shapes = set(map(references.shape, learned))
        others = set(map(keys.compact, self.references)) - learned
        return bool(learned & self.own.references) and shapes.isdisjoint(map(references.shape, others))

    def _is_from(self, inquiry: Inquiry) -> bool:
        address = inquiry.creditor_email.strip().lower()
        if not address or _is_private(inquiry):
            return bool(address) and address == self._sender
        return keys.organisation(address) == keys.organisation(self._sender)

    def _is_misread(self, reference: str) -> bool:
        wanted = keys.lookalike(keys.compact(reference))
        slips = int(len(wanted) >= _LONG_REFERENCE)
        return any(
            len(seen) == len(wanted) and Hamming.distance(seen, wanted) <= slips for seen in self._scanned
        )

    def name_other_person(self, fit: Fit) -> bool:
        """Whether the mail labels someone else as the debtor, or may mean a relative of the same surname."""
        names = keys.name_in_order(fit.inquiry.client_name)
        if not names:
            return False
        if Signal.CODE in fit.signals and strangers.are_named(self._passages, fit.inquiry):
            return True
        rests_on_the_name = fit.signals.isdisjoint(_MORE_THAN_A_NAME)
        if Signal.CLIENT_NAME in fit.signals:
            is_exact = any(text.has_given_name(fit.inquiry) for text in (self.own, self._quoted))
            return rests_on_the_name and not is_exact
        if fit.signals & _MORE_THAN_A_NAME == {Signal.LEARNED_REFERENCE}:
            return self._names_someone_else(names)
        if rests_on_the_name:
            return not any(_addresses(words, names) for words in self._words_after(Grammar.TITLE))
        labelled = [keys.name_words(" ".join(words)) for words in self._words_after(Grammar.CLIENT)]
        labelled = [words for words in labelled if len(words) > 1]
        return bool(labelled) and not any(
            spelling.is_alike(word, name) for word in self.own.words for name in names
        )

    def _names_someone_else(self, names: Sequence[str]) -> bool:
        """What was learned may be wrong, and so gives way to any name but that of whom the letter greets."""
        about = [one for one in self._passages if Cue.OPENING not in one.senses or len(one.words) > _GREETING]
        named = (*self._words_after(Grammar.TITLE, about), *self._words_after(Grammar.CLIENT, about))
        return not all(_addresses(words, names) for words in named)

    def _words_after(self, sense: Grammar, passages: Sequence[Passage] | None = None) -> list[list[str]]:
        return [
            one.words[hit.end : hit.end + 3]
            for one in (self._passages if passages is None else passages)
            for hit in one.hits
            if hit.sense is sense and "".join(one.words[hit.end : hit.end + 1]).isalpha()
        ]

    def name_other_account(self, fit: Fit) -> bool:
        """Whether a reference of the same form as the inquiry's, but not the same, stands in the mail."""
        written, compact = fold(fit.inquiry.creditor_reference), keys.compact(fit.inquiry.creditor_reference)
        if len(compact) < _TELLING_LENGTH or Signal.LEARNED_REFERENCE in fit.signals:
            return False
        form = "|".join(re.sub(r"\d", r"\\d", re.escape(spelling)) for spelling in (written, compact))
        alike = re.findall(rf"(?<![\w+/-])(?<!\d )(?:{form})(?![\w/-]| \d+\b(?![.,]))", self._account_text)
        others = set(map(keys.compact, alike)) - {compact}
        is_misread = Signal.MISREAD_REFERENCE in fit.signals
        return bool(self._tails - {keys.tail(compact)}) or len(others) > is_misread


def _is_private(inquiry: Inquiry) -> bool:
    """Whether the creditor's name stands before the @ and not behind it, so that others share the domain."""
    mailbox, _, domain = fold(inquiry.creditor_email).partition("@")
    words = [word[:5] for word in _firm(inquiry.creditor_name).split() if len(word) > 2]
    is_firm = bool(_LEGAL_FORM.search(fold(inquiry.creditor_name)))
    return (
        not is_firm and any(word in mailbox for word in words) and not any(word in domain for word in words)
    )


def _firm(text: str) -> str:
    return f" {' '.join(_LEGAL_FORM.sub('', ' '.join(re.findall('[a-z0-9]+', fold(text)))).split())} "


def _addresses(words: Sequence[str], names: Sequence[str]) -> bool:
    """Whether the words after a title are the surname, with the right initial or none."""
    initials = list(takewhile(lambda word: len(word) == 1 and word in ascii_lowercase, words))
    fits = not initials or keys.name_words(f"{initials[0]}a")[0][0] == names[0][0]
    return fits and keys.name_words(" ".join(words))[:1] == [names[-1]]
