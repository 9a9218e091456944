"""Compare an acceptance with what Sortroom offered. A yes to other figures is a counter-offer."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import ROUND_DOWN, ROUND_HALF_UP, Decimal

from app.reading.case import Case
from app.reading.doubts import Doubt
from app.reading.matching.signals import Signal
from app.reading.model import SETTLEMENTS, Kind, Offer, ReadBy, Taught
from app.reading.proposal import SURE, Proposal, ProposedClaim
from app.reading.text import message
from app.reading.text.passages import Passage
from app.reading.vocabulary.senses import Cue, Role

_NUMBERS = {
    word: value
    for words in (
        "two three four five six seven eight nine ten",
        "zwei drei vier fünf sechs sieben acht neun zehn",
    )
    for value, word in enumerate(words.split(), 2)
} | {"twelve": 12, "zwölf": 12}
_COUNT = rf"(?<![\w.,-])(\d{{1,3}}|{'|'.join(_NUMBERS)})"
_TERM = re.compile(rf"{_COUNT}[ -]?(?:(jahr|year)|monat(?!lich\b)|month|raten\b|instal|[x×] ?\W?\d)", re.I)
_WHOLE_AMOUNT = re.compile(rf"{_COUNT}(?:,-| (?:euro|pounds|quid|(?:a|per|pro|im) mon|monatlich\b))", re.I)
_PERCENT = re.compile(r"(?<![\d.,])(\d{1,3}(?:[.,]\d{1,4})?) ?(?:%|prozent|per ?cent|v\. ?h\.)", re.I)
_FRACTION = re.compile(r"\b(?:half|hälfte|drittel|viertel|(?:a|one|two)[ -](?:third|quarter)s? of)\b", re.I)
_WAIVING = re.compile(r"verzicht|erlass|rest|verbleib|ausb|writ|waive|remain|releas|left", re.I)
_CREDIT_FILE = re.compile(r"credit (?:file|report|record)|schufa", re.I)  # An entry stays there for years.
_INTEREST_SINCE = Decimal("0.1")  # By how much a claim that the creditor restates may differ.
_LIKELY = 0.5


def compared(proposals: Sequence[Proposal], case: Case) -> list[Proposal]:
    """The best comes first. It is sure if every reader hears a plain yes, and that names our own figure."""
    # A no ends the attempt, so it takes the model's word, or every reader's.
    is_a_plain_no = proposals[0].read_by is ReadBy.MODEL or len({one.kind for one in proposals}) == 1
    best, *others = [_compared(one, case, is_a_plain_no) for one in proposals]
    are_agreed = all(not one.doubts and one.entries == best.entries for one in (best, *others))
    if (
        are_agreed
        and best.confidence >= _LIKELY
        and best.claims
        and all(map(_repeats_our_payment, best.claims))
    ):
        best = replace(best, confidence=max(best.confidence, SURE))
    return [best, *others]


def _compared(proposal: Proposal, case: Case, is_a_plain_no: bool) -> Proposal:
    # One mail may accept for several creditors, each with its own figures.
    offers = [offer for claim in proposal.claims if (offer := _offer_of(claim))]
    if not offers:
        return proposal
    said = list(message.of(case.passages))
    claims, doubts, stopped_at = list(proposal.claims), list(proposal.doubts), proposal.stopped_at
    for at, claim in enumerate(claims):
        if claim.kind not in SETTLEMENTS or not (offer := _offer_of(claim)):
            continue
        if offer.is_superseded:
            doubts.append(Doubt.EARLIER_VERSION)
        if _may_answer_an_earlier_one(claim, proposal, case):
            doubts.append(Doubt.OLDER_THAN_THE_OFFER)
        if claim.kind is Kind.SETTLEMENT_DECLINED:
            doubts += [] if is_a_plain_no else [Doubt.UNCLEAR_ANSWER]
        elif sentence := next((one for one in said if _has_other_figures(one, offers)), None):
            claims[at], stopped_at = replace(claim, kind=Kind.COUNTER_OFFER), sentence
            doubts.append(Doubt.NOT_AS_OFFERED)
        elif offer.payments and _amounts_accepted(claim) and offer.payments.isdisjoint(_amounts_in(*said)):
            # As in "we accept 1,250.40", where that is the whole claim, or what all the creditors get.
            doubts.append(Doubt.UNCLEAR_ANSWER)
    kind = Kind.COUNTER_OFFER if {one.kind for one in claims} == {Kind.COUNTER_OFFER} else proposal.kind
    return replace(proposal, kind=kind, claims=tuple(claims), doubts=tuple(doubts), stopped_at=stopped_at)


def _offer_of(claim: ProposedClaim) -> Offer | None:
    return claim.inquiry.offer if isinstance(claim.inquiry, Taught) else None


def _repeats_our_payment(claim: ProposedClaim) -> bool:
    offer = _offer_of(claim) if claim.kind is Kind.SETTLEMENT_ACCEPTED else None
    return offer is not None and not offer.payments.isdisjoint(_amounts_accepted(claim))


def _amounts_accepted(claim: ProposedClaim) -> set[Decimal]:
    return _amounts_in(claim.said_in) if isinstance(claim.said_in, Passage) else set()


def _may_answer_an_earlier_one(claim: ProposedClaim, proposal: Proposal, case: Case) -> bool:
    has_code = any(fit.inquiry == claim.inquiry and Signal.CODE in fit.signals for fit in proposal.match.fits)
    written = case.date_of(claim.said_in) if claim.said_in else case.sent
    sent = claim.inquiry and claim.inquiry.sent_at
    return not has_code and bool(written and sent and written < sent)


def _has_other_figures(sentence: Passage, offers: Sequence[Offer]) -> bool:
    if (
        Role.ASIDE in sentence.senses
        and Cue.ACCEPTED not in sentence.senses
        and not _PERCENT.search(sentence.text)
    ):
        return False
    amounts, claims = _amounts_in(sentence), {claim for one in offers for claim in one.claims}
    known = {amount for one in offers for amount in (*one.payments, *one.other_amounts)}
    if _WAIVING.search(sentence.text):
        known |= {claim - paid for one in offers for claim in one.claims for paid in one.payments}
    for claim in claims:  # The claim as it now stands, and the fee or interest by which it has changed.
        restated = {one for one in amounts if abs(one - claim) <= claim * _INTEREST_SINCE}
        known |= restated | {abs(one - claim) for one in restated}
    percentages = [percentage for one in offers for percentage in one.percentages]
    rates = [] if Role.INTEREST in sentence.senses else _PERCENT.findall(sentence.text)
    return bool(
        amounts - known
        or set(_terms_in(sentence)) - {one.months for one in offers}
        or not all(_is_one_of(Decimal(rate.replace(",", ".")), percentages) for rate in rates)
        or _FRACTION.search(sentence.text)
    )


def _amounts_in(*sentences: Passage) -> set[Decimal]:
    whole = {Decimal(_count(one)) for sentence in sentences for one in _WHOLE_AMOUNT.findall(sentence.text)}
    return whole | {
        one.value
        for sentence in sentences
        for one in sentence.amounts.values()
        if one.currency or one.value % 1
    }


def _terms_in(sentence: Passage) -> Iterator[int]:
    """In months. The two after which an offer lets a creditor end the plan are no term."""
    months = (_count(count) * (12 if years else 1) for count, years in _TERM.findall(sentence.text))
    return (one for one in months if one > 2 and not _CREDIT_FILE.search(sentence.text))


def _count(written: str) -> int:
    return int(written) if written.isdigit() else _NUMBERS[written.lower()]


def _is_one_of(written: Decimal, percentages: Sequence[Decimal]) -> bool:
    """To as many places as it has."""
    return any(
        one.quantize(written, way) == written for one in percentages for way in (ROUND_HALF_UP, ROUND_DOWN)
    )
