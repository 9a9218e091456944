"""Compare an acceptance with what Sortroom offered. A yes to other figures is a counter-offer."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import ROUND_DOWN, ROUND_HALF_UP, Decimal

from app.reading.case import Case
from app.reading.doubts import Doubt
from app.reading.matching.signals import Signal
from app.reading.model import SETTLEMENTS, Kind, Offer, Taught
from app.reading.proposal import Proposal, ProposedClaim
from app.reading.text.letter import SUBJECT, Sentence
from app.reading.text.passages import Passage
from app.reading.vocabulary.senses import Cue, Role

_MONTHS = re.compile(r"\b(\d{1,3})[ -](?:monat|month|raten\b|instal)", re.I)
_PERCENT = re.compile(r"(?<![\d.,])(\d{1,3}(?:[.,]\d{1,4})?) ?(?:%|prozent|per ?cent)", re.I)
_BESIDE_THE_POINT = {Role.ASIDE, Cue.SMALL_PRINT}
_INTEREST_SINCE = Decimal("0.1")  # By how much a claim that the creditor restates may differ.


def compared(proposal: Proposal, case: Case) -> Proposal:
    offers = {
        at: one.inquiry.offer for at, one in enumerate(proposal.claims) if isinstance(one.inquiry, Taught)
    }
    claims, doubts, stopped_at = list(proposal.claims), list(proposal.doubts), proposal.stopped_at
    sentences = [one for one in case.passages if one.document != SUBJECT]
    for at, offer in offers.items():
        if offer is None or claims[at].kind not in SETTLEMENTS:
            continue
        if _may_answer_an_earlier_one(claims[at], proposal, case):
            doubts.append(Doubt.OLDER_THAN_THE_OFFER)
        if claims[at].kind is Kind.SETTLEMENT_DECLINED:
            continue
        # One mail may accept for several creditors, each with its own figures.
        if sentence := next(_with_other_figures(sentences, list(filter(None, offers.values()))), None):
            claims[at], stopped_at = replace(claims[at], kind=Kind.COUNTER_OFFER), sentence
            doubts.append(Doubt.NOT_AS_OFFERED)
        elif _names_no_payment_of_ours(claims[at].said_in, offer, case):
            doubts.append(Doubt.UNCLEAR_ANSWER)
    kinds = {one.kind for one in claims}
    kind = Kind.COUNTER_OFFER if kinds == {Kind.COUNTER_OFFER} else proposal.kind
    return replace(proposal, kind=kind, claims=tuple(claims), doubts=tuple(doubts), stopped_at=stopped_at)


def _may_answer_an_earlier_one(claim: ProposedClaim, proposal: Proposal, case: Case) -> bool:
    has_code = any(fit.inquiry == claim.inquiry and Signal.CODE in fit.signals for fit in proposal.match.fits)
    written = case.date_of(claim.said_in) if claim.said_in else case.sent
    sent = claim.inquiry and claim.inquiry.sent_at
    return not has_code and bool(written and sent and written < sent)


def _with_other_figures(sentences: Sequence[Passage], offers: Sequence[Offer]) -> Iterator[Passage]:
    known = {amount for one in offers for amount in (*one.payments, *one.other_amounts)}
    claims = [claim for one in offers for claim in one.claims]
    percentages = [percentage for one in offers for percentage in one.percentages]
    terms = {str(one.months) for one in offers}
    for sentence in sentences:
        amounts = {one.value for one in sentence.amounts.values() if one.currency} - known
        is_restated = (
            any(abs(one - claim) <= claim * _INTEREST_SINCE for claim in claims) for one in amounts
        )
        rates = [] if Role.INTEREST in sentence.senses else _PERCENT.findall(sentence.text)
        if sentence.senses.isdisjoint(_BESIDE_THE_POINT) and not (
            all(is_restated)
            and terms.issuperset(_MONTHS.findall(sentence.text))
            and all(_is_one_of(Decimal(rate.replace(",", ".")), percentages) for rate in rates)
        ):
            yield sentence


def _is_one_of(written: Decimal, percentages: Sequence[Decimal]) -> bool:
    """To as many places as it has."""
    return any(
        one.quantize(written, way) == written for one in percentages for way in (ROUND_HALF_UP, ROUND_DOWN)
    )


def _names_no_payment_of_ours(said_in: Sentence | None, offer: Offer, case: Case) -> bool:
    """As in "we accept 1,250.40", where that is the whole claim, or what all the creditors get together."""
    has_an_amount = any(one.sentence is said_in and one.currency for one in case.letter.amounts)
    return (
        has_an_amount
        and bool(offer.payments)
        and offer.payments.isdisjoint(one.value for one in case.letter.amounts)
    )
