"""Weigh what ties a mail to each candidate, and choose only with enough evidence and a clear margin."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from itertools import chain
from uuid import UUID

from app.formats.model import Mail
from app.reading.doubts import Doubt
from app.reading.matching import keys
from app.reading.matching.clues import Clues
from app.reading.matching.match import Match
from app.reading.matching.signals import Fit, Signal
from app.reading.model import Inquiry, Taught
from app.reading.text.passages import Passage
from app.reading.text.words import WORD, fold

_MARGIN = 2


class Matcher:
    def __init__(self, mail: Mail, passages: Sequence[Passage], candidates: Sequence[Inquiry]) -> None:
        self._clues = Clues(mail, passages)
        fits = (fit for inquiry in candidates if (fit := self._clues.fit(inquiry)).signals)
        self.fits = sorted(fits, key=lambda fit: (-fit.score, fit.inquiry.id))

    def choose(self, *, answers_offer: bool) -> Match:
        fits = _beside_the_coded(self.fits, answers_offer)
        fits = _one_per_debt(_beside_the_offers(fits) if answers_offer else fits, answers_offer)
        match = _choose(self._clues, _one_per_filed_debt(fits, answers_offer))
        return replace(match, references=self._clues.references)


def _choose(clues: Clues, fits: list[Fit]) -> Match:
    enough = [fit for fit in fits if fit.is_enough]
    if not enough:
        is_alone = len(fits) == 1 or (len(fits) > 1 and fits[0].score > fits[1].score)
        return Match(
            fits, [fits[0].inquiry] if is_alone else [], Doubt.WEAK_MATCH if fits else Doubt.NO_INQUIRY
        )
    coded = [fit for fit in enough if Signal.CODE in fit.signals]
    if coded and all(map(clues.name_other_person, coded)):
        return Match(fits, [coded[0].inquiry], Doubt.OTHER_PERSON)
    named = [fit for fit in enough if fit.in_own_words]
    if len(named) > 1 and len({keys.compact(fit.inquiry.creditor_reference) for fit in named}) == len(named):
        return Match(fits, [fit.inquiry for fit in named])
    # Our letter about several accounts is quoted with them all, and the sender's own words tell which.
    rivals = named if len(coded) > 1 and len(named) == 1 and named[0] in coded else enough
    best = rivals[0]
    level = [fit for fit in rivals if best.score - fit.score < _MARGIN]
    if len(level) > 1 and _are_different_clients(level, clues):
        return Match(fits, [fit.inquiry for fit in level])
    if len(level) > 1:
        return Match(fits, [], Doubt.SEVERAL_INQUIRIES, told_apart=_told_apart(level, clues))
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
        any(_is_sibling(fit, best) for fit in enough),
    )


def _told_apart(fits: Sequence[Fit], clues: Clues) -> list[Inquiry]:
    """A reference may be a description, such as "car loan", or be given only in part."""
    words = {fit.inquiry: set(WORD.findall(fold(fit.inquiry.creditor_reference))) for fit in fits}
    telling = {
        word for word, count in Counter(chain(*words.values())).items() if count == 1 and len(word) > 2
    }
    in_the_mail = telling.intersection(WORD.findall(clues.own.folded))
    return [inquiry for inquiry, own in words.items() if own & in_the_mail]


def _is_sibling(other: Fit, best: Fit) -> bool:
    ours, theirs = best.inquiry, other.inquiry
    return other is not best and (ours.client_name, ours.creditor_name) == (
        theirs.client_name,
        theirs.creditor_name,
    )


def _are_different_clients(fits: Sequence[Fit], clues: Clues) -> bool:
    """Whether a creditor answers for several clients, each by name."""
    are_named = all(Signal.SENDER in fit.signals and clues.own.has_name(fit.inquiry) for fit in fits)
    return are_named and len({tuple(keys.name_in_order(fit.inquiry.client_name)) for fit in fits}) == len(
        fits
    )


def _beside_the_coded(fits: list[Fit], answers_offer: bool) -> list[Fit]:
    """Once a code shows which letter is answered, the other letters about its debts are no rivals.

    But a balance cannot be booked on an offer about several debts, and so must find its own.
    """
    coded = (_debts_of(fit.inquiry) for fit in fits if Signal.CODE in fit.signals)
    covered = {debt for debts in coded if answers_offer or len(debts) == 1 for debt in debts}
    return [fit for fit in fits if Signal.CODE in fit.signals or covered.isdisjoint(_debts_of(fit.inquiry))]


def _beside_the_offers(fits: list[Fit]) -> list[Fit]:
    """An offer about several debts has no reference, and would lose to the request about one of them."""
    offers = [fit for fit in fits if fit.is_enough and len(_debts_of(fit.inquiry)) > 1]
    covered = {debt for fit in offers for debt in _debts_of(fit.inquiry)}
    return [
        fit
        for fit in fits
        if fit.inquiry.letter == "settlement_offer" or covered.isdisjoint(_debts_of(fit.inquiry))
    ]


def _debts_of(inquiry: Inquiry) -> frozenset[UUID]:
    if not isinstance(inquiry, Taught):
        return frozenset()
    return (
        frozenset([inquiry.debt])
        if inquiry.debt
        else inquiry.offer.debt_ids
        if inquiry.offer
        else frozenset()
    )


def _one_per_debt(fits: list[Fit], answers_offer: bool) -> list[Fit]:
    """Where a debt has both a request and an offer, the answer or the thread tells which is meant."""

    def debt(fit: Fit) -> tuple[str, ...]:
        inquiry = fit.inquiry
        return inquiry.client_name, inquiry.creditor_name, keys.compact(inquiry.creditor_reference)

    def rank(fit: Fit) -> tuple[bool, bool]:
        is_offer = fit.inquiry.letter == "settlement_offer"
        return answers_offer and is_offer, fit.is_answered

    def order(fit: Fit) -> tuple[bool, ...]:
        return *rank(fit), fit.inquiry.letter == "claim_request"

    best: dict[tuple[str, ...], tuple[bool, ...]] = {}
    for fit in fits:
        best[debt(fit)] = max(best.get(debt(fit), ()), order(fit))
    return [fit for fit in fits if order(fit) == best[debt(fit)]]


def _one_per_filed_debt(fits: list[Fit], answers_offer: bool) -> list[Fit]:
    """Letters that are filed under one debt are no rivals, however their names and references differ."""

    def order(fit: Fit) -> tuple[object, ...]:
        is_offer = fit.inquiry.letter == "settlement_offer"
        is_meant = fit.is_enough, answers_offer and is_offer, fit.is_answered
        return *is_meant, fit.score, not is_offer, fit.inquiry.sent_at or date.min

    def debt(fit: Fit) -> object:
        return (isinstance(fit.inquiry, Taught) and fit.inquiry.debt) or fit.inquiry.id

    best = {debt(fit): fit for fit in sorted(fits, key=order)}
    return [fit for fit in fits if best[debt(fit)] is fit]


def _contradicts(other: Fit, best: Fit, clues: Clues) -> bool:
    only_other = other.signals - best.signals
    if (other.is_answered and not best.is_answered) or (
        other.in_own_words and not best.in_own_words and other.is_enough
    ):
        return True
    if Signal.CLIENT_REFERENCE in only_other and Signal.CLIENT_NAME not in best.signals:
        return True
    return (
        clues.own.has_name(other.inquiry)
        and not clues.own.has_name(best.inquiry)
        and other.inquiry.client_name != best.inquiry.client_name
    )
