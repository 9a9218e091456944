"""Read one mail against its candidate inquiries. Any doubt on the way makes it a review."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from app.formats.model import Mail
from app.reading.doubts import Doubt
from app.reading.matching import choosing
from app.reading.matching.choosing import Match
from app.reading.matching.signals import Signal
from app.reading.model import Attachment, Claim, Decision, Inquiry, Kind, Reading
from app.reading.opinion import Opinion, is_borne_out, name_figures
from app.reading.readers.rules import (
    claims,
    echo,
    figures,
    invoices,
    leaflets,
    noise,
    offers,
    running_balances,
    sections,
    statements,
    totals,
)
from app.reading.readers.rules.cues import Cues
from app.reading.readers.rules.labels import DEBT, UNNAMED
from app.reading.readers.rules.scans import Scans
from app.reading.readers.rules.sections import Section
from app.reading.readers.rules.verdict import Verdict
from app.reading.text import passages
from app.reading.text.tokens import AMOUNT, tokenise
from app.reading.vocabulary.senses import Cue, Grammar, Role

MOST_CHARACTERS = 300_000
MOST_FIGURES = 1_500
_SHOWN_CANDIDATES = 5
_QUOTED_CHARACTERS = 10_000
_COULD_BE_ANYONE = {Signal.SURNAME, Signal.CREDITOR_NAME, Signal.SENDER}
_COMMON_WORDS, _WORDS_PER_COMMON_WORD = 5, 8
_NOISE = (Kind.AUTO_REPLY, Kind.UNRELATED)
_MORE_THAN_A_BALANCE = (
    Cue.NOTHING_OWED,
    Cue.SETTLED,
    Cue.GIVEN_UP,
    Cue.HANDED_OVER,
    Cue.CANNOT_FIND,
    Cue.ACCEPTED,
    Cue.DECLINED,
)


@dataclass
class _Outcome:
    kind: Kind
    doubts: list[Doubt] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)
    match: Match | None = None


def read(
    mail: Mail,
    candidates: Sequence[Inquiry],
    passed: Callable[[str], None] = lambda stage: None,
    opinion: Opinion | None = None,
    tripped: Callable[[Exception], None] = lambda error: None,
) -> Reading:
    """Never raises: a reply that trips a rule must still reach a person.

    `passed` hears of each stage, and `tripped` of what such a rule raised.
    """
    try:
        outcome = understand(mail, candidates, passed, opinion)
    except Exception as error:
        tripped(error)
        outcome = _Outcome(Kind.QUESTION, [Doubt.UNREADABLE])
    doubts = list(dict.fromkeys(outcome.doubts))
    fits = outcome.match.fits if outcome.match else []
    return Reading(
        subject=mail.subject,
        sender=mail.sender,
        body=mail.body.text.strip(),
        attachments=[Attachment(name=document.name) for document in mail.attachments],
        kind=outcome.kind,
        decision=Decision.REVIEW if doubts else Decision.IGNORE if outcome.kind in _NOISE else Decision.BOOK,
        reasons=[doubt.value for doubt in doubts],
        doubts=[doubt.code for doubt in doubts],
        claims=outcome.claims,
        candidates=[fit.as_candidate() for fit in fits[:_SHOWN_CANDIDATES]],
        references=list(outcome.match.references) if outcome.match else [],
    )


def understand(
    mail: Mail, candidates: Sequence[Inquiry], passed: Callable[[str], None], opinion: Opinion | None = None
) -> _Outcome:
    whole = _contents(mail, candidates)
    if whole is None:
        return _Outcome(Kind.QUESTION, [Doubt.TOO_LARGE])
    if opinion:
        name_figures(opinion, whole.figures)
    cues = Cues(whole.passages)
    answers_offer = bool(cues.all(Cue.ACCEPTED, Cue.DECLINED, Cue.COUNTER))
    passed("extracted")
    match = choosing.match(mail, whole.passages, candidates, answers_offer)
    passed("matched")
    if noise.bounce(mail, whole, cues):
        return _Outcome(
            Kind.BOUNCE, [Doubt.BOUNCE], [Claim(inquiry_id=one.id) for one in match.chosen], match
        )
    doubts = list(_doubts_about_the_text(mail, cues))
    names_a_case = any(fit.is_enough or fit.signals - _COULD_BE_ANYONE for fit in match.fits)
    verdict = noise.auto_reply(mail, whole, cues) or (
        None if names_a_case else noise.unrelated(mail, whole, cues)
    )
    if verdict:
        if echo.may_be_an_answer(whole.echoed, candidates):
            doubts.append(Doubt.UNCLEAR_KIND)
        return _Outcome(verdict.kind, doubts, match=match)

    outcome = _answer(mail, whole, match, opinion)
    if not (opinion or _is_in_a_known_language(whole)):
        doubts.append(Doubt.UNKNOWN_LANGUAGE)
    outcome.doubts = [*doubts, *outcome.doubts, *([match.doubt] if match.doubt else [])]
    return outcome


def _contents(mail: Mail, candidates: Sequence[Inquiry]) -> Section | None:
    """Every passage and figure of the mail, unless there are too many."""
    documents = (mail.body, *mail.attachments)
    if sum(len(document.text) for document in documents) > MOST_CHARACTERS:
        return None
    whole = Section(None, [passages.of_text("subject", mail.subject)])
    for document in documents:
        own = passages.of_document(document, {inquiry.currency for inquiry in candidates})
        ours = echo.our_letter(own)
        whole.echoed += own[ours]
        del own[ours]
        if document is not mail.body and leaflets.is_one(document, own, mail, candidates):
            continue
        if len(whole.figures) + sum(passage.words.count(AMOUNT) for passage in own) > MOST_FIGURES:
            return None
        found = figures.find(own)
        running_balances.mark_history(found)
        if document.invoice:
            found = invoices.payable(document.invoice, document.name, found)
        whole.passages += own
        whole.figures += found
    return whole


def _answer(mail: Mail, whole: Section, match: Match, opinion: Opinion | None) -> _Outcome:
    if len(match.chosen) > 1:
        parts = sections.split(match.chosen, whole.passages, whole.figures)
    else:
        parts = [Section(next(iter(match.chosen), None), whole.passages, whole.figures)]
    is_from_creditor = bool(match.fits) and Signal.SENDER in match.fits[0].signals
    sent = mail.date.date() if mail.date else None
    seen = opinion.totals if opinion and opinion.saw_the_page else ()
    context = claims.Context(whole.passages, sent, Scans(mail.attachments, seen))
    outcome, found = _Outcome(Kind.QUESTION, match=match), []
    for section in parts:
        hint = section.inquiry.amount if section.inquiry else None
        total = totals.choose(section.figures, section.passages, sent, hint)
        if total.figure and not is_borne_out(total.figure, section.figures, hint):
            total = totals.Total(None, Doubt.NO_TOTAL)
        verdict = _verdict(mail, section, total, is_from_creditor)
        claim, doubts = claims.build(section, verdict, total.figure, context)
        found.append(verdict.kind)
        outcome.claims.append(claim)
        outcome.doubts += [verdict.doubt, *doubts] if verdict.doubt else doubts
        if Cues(section.shared).all(*_MORE_THAN_A_BALANCE):
            outcome.doubts.append(Doubt.UNCLEAR_KIND)
    says_several = any(Cue.SEVERAL_ACCOUNTS in passage.senses for passage in whole.passages)
    leaves_one_out = says_several and len(parts) == len(whole.figures) == 1
    sums_siblings = match.has_sibling and len({one.value for one in whole.figures if one.role in DEBT}) > 2
    if leaves_one_out or sums_siblings or (match.lists_other_accounts and _may_sum_accounts(whole)):
        outcome.doubts.append(Doubt.OTHER_ACCOUNT)
    # One account paid and another open is still a statement. Any other mixture has no one kind.
    outcome.kind = Kind.CLAIM_STATEMENT if Kind.CLAIM_STATEMENT in found else found[0]
    if len(set(found)) > 1 and set(found) != {Kind.CLAIM_STATEMENT, Kind.NO_CLAIM}:
        outcome.doubts.append(Doubt.UNCLEAR_KIND)
    return outcome


def _verdict(mail: Mail, section: Section, total: totals.Total, is_from_creditor: bool) -> Verdict:
    cues, inquiry = Cues(section.passages), section.inquiry
    statement = statements.verdict(cues, section.figures, total, is_from_creditor)
    if statement.kind is Kind.HANDED_OVER:
        return statement
    if inquiry and inquiry.letter == "settlement_offer":
        if answer := offers.answer(cues, section.figures, _quoted_amounts(mail)):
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


def _doubts_about_the_text(mail: Mail, cues: Cues) -> Iterator[Doubt]:
    for document in (mail.body, *mail.attachments):
        if document.unread and not document.decorative:
            yield Doubt[document.unread.name]
    if Cue.INSTRUCTION in cues:
        yield Doubt.INSTRUCTION


def _is_in_a_known_language(whole: Section) -> bool:
    letter = [passage for passage in whole.passages if passage.source != "subject"]
    words = sum(word.isalpha() for passage in letter for word in passage.words)
    common = {
        one.words[hit.start]
        for one in letter
        for hit in one.hits
        if hit.sense is Grammar.COMMON or isinstance(hit.sense, Role)
    }
    return len(common) >= min(_COMMON_WORDS, words // _WORDS_PER_COMMON_WORD)
