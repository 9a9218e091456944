"""The rules' proposal: first whether the mail is a reply at all, then what it says of each account."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import groupby
from typing import NamedTuple

from app.formats.model import Mail
from app.reading.case import Case
from app.reading.doubts import Doubt
from app.reading.matching.match import Match
from app.reading.matching.signals import Signal
from app.reading.model import NOISE, SETTLEMENTS, Kind, ReadBy, Taught
from app.reading.opinion import Opinion
from app.reading.proposal import SURE, Proposal, ProposedClaim
from app.reading.readers.rules import (
    arithmetic,
    claims,
    figures,
    hints,
    invoices,
    noise,
    offers,
    running_balances,
    sections,
    statements,
    steps,
    totals,
)
from app.reading.readers.rules.cues import Cues
from app.reading.readers.rules.figures import Figure
from app.reading.readers.rules.labels import DEBT, UNNAMED
from app.reading.readers.rules.sections import Section
from app.reading.readers.rules.verdict import Verdict
from app.reading.text.letter import SUBJECT
from app.reading.text.tokens import AMOUNT, tokenise
from app.reading.vocabulary.senses import Cue, Grammar, Role

_QUOTED_CHARACTERS = 10_000
_COULD_BE_ANYONE = {Signal.SURNAME, Signal.CREDITOR_NAME, Signal.SENDER}
_COMMON_WORDS, _WORDS_PER_COMMON_WORD = 5, 8
_MORE_THAN_A_BALANCE = (
    Cue.NOTHING_OWED,
    Cue.SETTLED,
    Cue.GIVEN_UP,
    Cue.HANDED_OVER,
    Cue.CANNOT_FIND,
    Cue.ACCEPTED,
    Cue.DECLINED,
)


class Findings(NamedTuple):
    proposal: Proposal
    whole: Section  # Every amount in it has its role.
    cues: Cues


def examine(case: Case, opinion: Opinion | None = None) -> Findings:
    whole = Section(None, list(case.passages), list(_figures(case)))
    if opinion:
        hints.name_figures(opinion, whole.figures)
    cues = Cues(whole.passages)
    proposal = _propose(case, whole, cues, opinion)
    confidence = SURE * _is_sure(case, proposal, opinion)
    return Findings(replace(proposal, confidence=confidence, step=steps.find(case)), whole, cues)


def _is_sure(case: Case, proposal: Proposal, opinion: Opinion | None) -> bool:
    """Phrases alone are too often wrong. Headers, an e-invoice's XML or an opinion must bear them out."""
    if proposal.kind in NOISE:
        return noise.is_marked(case.mail)
    totals = sorted(claim.total.value if claim.total else Decimal(0) for claim in proposal.claims)
    is_confirmed = opinion and (opinion.kind, opinion.totals) == (proposal.kind, totals)
    return proposal.kind is Kind.BOUNCE or bool(case.payable or is_confirmed)


def _propose(case: Case, whole: Section, cues: Cues, opinion: Opinion | None) -> Proposal:
    mail = case.mail
    match = case.matcher.choose(answers_offer=bool(cues.all(Cue.ACCEPTED, Cue.DECLINED, Cue.COUNTER)))
    if noise.bounce(mail, whole, cues):
        about = tuple(ProposedClaim(Kind.BOUNCE, inquiry) for inquiry in match.chosen)
        return Proposal(ReadBy.RULES, Kind.BOUNCE, match, about, (Doubt.BOUNCE,))
    doubts = [Doubt.INSTRUCTION] if Cue.INSTRUCTION in cues else []
    names_a_case = any(fit.is_enough or fit.signals - _COULD_BE_ANYONE for fit in match.fits)
    verdict = noise.auto_reply(mail, whole, cues) or (
        None if names_a_case else noise.unrelated(mail, whole, cues)
    )
    if verdict:
        if noise.may_be_an_answer(case.echoed, case.candidates):
            doubts.append(Doubt.UNCLEAR_KIND)
        return Proposal(ReadBy.RULES, verdict.kind, match, doubts=tuple(doubts))
    if not (opinion or _is_in_a_known_language(whole)):
        doubts.append(Doubt.UNKNOWN_LANGUAGE)
    return _answer(case, whole, match, opinion, doubts)


def _figures(case: Case) -> Iterator[Figure]:
    printed = {at: figures.find(list(own)) for at, own in groupby(case.passages, lambda one: one.document)}
    for document in sorted({*printed, *case.payable} - {SUBJECT}):
        found = printed.get(document, [])
        running_balances.mark_history(found)
        yield from invoices.payable(case.payable[document], found) if document in case.payable else found


def _answer(
    case: Case, whole: Section, match: Match, opinion: Opinion | None, doubts: list[Doubt]
) -> Proposal:
    parts = sections.split(match.chosen, whole.passages, whole.figures)
    is_from_creditor = bool(match.fits) and Signal.SENDER in match.fits[0].signals
    seen = opinion.totals if opinion and opinion.saw_the_page else ()
    proposed, stopped_at = [], None
    for section in parts:
        hint = section.inquiry.amount if section.inquiry else None
        total = totals.choose(section.figures, section.passages, case.sent, hint)
        if total.figure and not hints.is_corroborated(total.figure, section.figures, hint):
            total = totals.Total(None, Doubt.NO_TOTAL)
        verdict = _verdict(case.mail, section, total, is_from_creditor)
        proposed.append(claims.build(section, verdict, total.figure, case.letter, seen))
        if verdict.doubt:
            doubts.append(verdict.doubt)
            stopped_at = stopped_at or verdict.passage
        if Cues(section.shared).all(*_MORE_THAN_A_BALANCE):
            doubts.append(Doubt.UNCLEAR_KIND)
    if _may_cover_other_accounts(whole, parts, match):
        doubts.append(Doubt.OTHER_ACCOUNT)
    # One account may be paid and another open, or one offer taken and another not. Any other mixture is odd.
    kinds = [claim.kind for claim in proposed]
    if len(set(kinds)) > 1 and set(kinds) not in ({Kind.CLAIM_STATEMENT, Kind.NO_CLAIM}, set(SETTLEMENTS)):
        doubts.append(Doubt.UNCLEAR_KIND)
    kind = Kind.CLAIM_STATEMENT if Kind.CLAIM_STATEMENT in kinds else kinds[0]
    demands = frozenset(one.amount for one in arithmetic.demands(whole.figures))
    return Proposal(ReadBy.RULES, kind, match, tuple(proposed), tuple(doubts), stopped_at, demands=demands)


def _may_cover_other_accounts(whole: Section, parts: Sequence[Section], match: Match) -> bool:
    says_several = any(Cue.SEVERAL_ACCOUNTS in passage.senses for passage in whole.passages)
    leaves_one_out = says_several and len(parts) == len(whole.figures) == 1
    sums_siblings = match.has_sibling and len({one.value for one in whole.figures if one.role in DEBT}) > 2
    return leaves_one_out or sums_siblings or (match.lists_other_accounts and _may_sum_accounts(whole))


def _verdict(mail: Mail, section: Section, total: totals.Total, is_from_creditor: bool) -> Verdict:
    cues, inquiry = Cues(section.passages), section.inquiry
    statement = statements.verdict(cues, section.figures, total, is_from_creditor)
    if statement.kind is Kind.HANDED_OVER:
        return statement
    if inquiry and inquiry.letter == "settlement_offer":
        ours = inquiry.offer.payments if isinstance(inquiry, Taught) and inquiry.offer else frozenset()
        if answer := offers.answer(cues, section.figures, _quoted_amounts(mail) | ours):
            return answer
        is_evasive = statement.kind is Kind.CLAIM_STATEMENT or bool(section.figures)
        return statement._replace(doubt=statement.doubt or Doubt.UNCLEAR_ANSWER) if is_evasive else statement
    if statement.doubt in (Doubt.NO_TOTAL, Doubt.UNCLEAR_KIND) and (
        answer := offers.answer(cues, section.figures, set())
    ):
        return answer._replace(doubt=answer.doubt or (Doubt.NO_OFFER_MADE if inquiry else None))
    may_be_an_echo = cues.all(Cue.OUR_LETTER, Cue.AWAY) or (
        cues.all(Cue.OPENING)[1:] and len(section.figures) == 1
    )
    if may_be_an_echo and inquiry and total.figure and total.figure.value == inquiry.amount:
        return statement._replace(doubt=statement.doubt or Doubt.OUR_OWN_FIGURE)
    return statement


def _may_sum_accounts(whole: Section) -> bool:
    balances = (*DEBT, *UNNAMED, Role.ARREARS, Role.SUBTOTAL)
    return len({figure.value for figure in whole.figures if figure.role in balances}) > 1


def _quoted_amounts(mail: Mail) -> set[Decimal]:
    tokens = tokenise(mail.quoted[:_QUOTED_CHARACTERS])
    return {token.amount.value for token in tokens if token.amount and token.word == AMOUNT}


def _is_in_a_known_language(whole: Section) -> bool:
    letter = [passage for passage in whole.passages if passage.document != SUBJECT]
    words = sum(word.isalpha() for passage in letter for word in passage.words)
    common = {
        one.words[hit.start]
        for one in letter
        for hit in one.hits
        if hit.sense is Grammar.COMMON or isinstance(hit.sense, Role)
    }
    return len(common) >= min(_COMMON_WORDS, words // _WORDS_PER_COMMON_WORD)
