"""Read one mail against its candidate inquiries. Any doubt on the way makes it a review."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from app.formats.model import Mail
from app.reading import claims, figures, kinds, matching, passages, sections, totals
from app.reading.cues import Cues
from app.reading.doubts import Doubt
from app.reading.kinds import Verdict
from app.reading.matching import Match, Signal
from app.reading.model import Attachment, Claim, Decision, Inquiry, Kind, Reading
from app.reading.sections import Section
from app.reading.senses import Cue, Grammar

MOST_CHARACTERS = 300_000
MOST_FIGURES = 1_500
_SHOWN_CANDIDATES = 5
_COMMON_WORD_SHARE = 0.02
_NOISE = (Kind.AUTO_REPLY, Kind.UNRELATED)


@dataclass
class _Outcome:
    kind: Kind
    doubts: list[Doubt] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)
    match: Match | None = None


def read(mail: Mail, candidates: Sequence[Inquiry]) -> Reading:
    """Never raises: a reply that trips a rule must still reach a person."""
    try:
        outcome = understand(mail, candidates)
    except Exception:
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
    )


def understand(mail: Mail, candidates: Sequence[Inquiry]) -> _Outcome:
    documents = (mail.body, *mail.attachments)
    if sum(len(document.text) for document in documents) > MOST_CHARACTERS:
        return _Outcome(Kind.QUESTION, [Doubt.TOO_LARGE])
    whole = Section(None, [passages.of_text("subject", mail.subject)])
    for document in documents:
        own = passages.of_document(document)
        if sum(token.amount is not None for passage in own for token in passage.tokens) > MOST_FIGURES:
            return _Outcome(Kind.CLAIM_STATEMENT, [Doubt.TOO_LARGE])
        whole.passages += own
        whole.figures += figures.find(own)

    cues = Cues(whole.passages)
    match = matching.match(
        mail, candidates, answers_offer=bool(cues.all(Cue.ACCEPTED, Cue.DECLINED, Cue.COUNTER))
    )
    if bounce := kinds.bounce(mail, cues, whole.figures):
        named = [Claim(inquiry_id=inquiry.id) for inquiry in match.chosen]
        return _Outcome(bounce.kind, [Doubt.BOUNCE], named, match)
    doubts = list(_doubts_about_the_text(mail, whole, cues))
    names_a_case = any(
        fit.signals - {Signal.SURNAME, Signal.CREDITOR_NAME, Signal.SENDER} or fit.is_enough
        for fit in match.fits
    )
    if noise := kinds.noise(mail, whole.passages, cues, whole.figures, names_a_case):
        return _Outcome(noise.kind, doubts, match=match)

    outcome = _answer(mail, whole, match)
    outcome.doubts = [*doubts, *outcome.doubts, *([match.doubt] if match.doubt else [])]
    if outcome.doubts == [] and not _is_in_a_known_language(whole):
        outcome.doubts.append(Doubt.UNKNOWN_LANGUAGE)
    return outcome


def _answer(mail: Mail, whole: Section, match: Match) -> _Outcome:
    if len(match.chosen) > 1:
        parts = sections.split(match.chosen, whole.passages, whole.figures)
    else:
        parts = [Section(next(iter(match.chosen), None), whole.passages, whole.figures)]
    is_from_creditor = bool(match.fits) and Signal.SENDER in match.fits[0].signals
    sent = mail.date.date() if mail.date else None
    outcome, found = _Outcome(Kind.QUESTION, match=match), []
    for section in parts:
        total = totals.choose(section.figures, section.passages, sent)
        verdict = _verdict(section, total, is_from_creditor)
        claim, doubts = claims.build(section, verdict, total.figure, whole.passages, sent)
        found.append(verdict.kind)
        outcome.claims.append(claim)
        outcome.doubts += [verdict.doubt, *doubts] if verdict.doubt else doubts
    # One account paid and another open is still a statement. Any other mixture has no one kind.
    outcome.kind = Kind.CLAIM_STATEMENT if Kind.CLAIM_STATEMENT in found else found[0]
    if len(set(found)) > 1 and set(found) != {Kind.CLAIM_STATEMENT, Kind.NO_CLAIM}:
        outcome.doubts.append(Doubt.UNCLEAR_KIND)
    return outcome


def _verdict(section: Section, total: totals.Total, is_from_creditor: bool) -> Verdict:
    cues = Cues(section.passages)
    statement = kinds.statement(cues, section.figures, total, is_from_creditor)
    answer = kinds.answer_to_offer(cues, section.figures)
    if statement.kind is Kind.HANDED_OVER:
        return statement
    if section.inquiry and section.inquiry.letter == "settlement_offer":
        if answer is None and statement.kind is Kind.CLAIM_STATEMENT:
            return statement._replace(doubt=Doubt.UNCLEAR_ANSWER)
        return answer or statement
    if answer and statement.doubt in (Doubt.NO_TOTAL, Doubt.UNCLEAR_KIND):
        return answer._replace(doubt=answer.doubt or (Doubt.NO_OFFER_MADE if section.inquiry else None))
    return statement


def _doubts_about_the_text(mail: Mail, whole: Section, cues: Cues) -> Iterator[Doubt]:
    for document in (mail.body, *mail.attachments):
        if document.unread and not document.decorative:
            yield Doubt[document.unread.name]
    if Cue.INSTRUCTION in cues:
        yield Doubt.INSTRUCTION


def _is_in_a_known_language(whole: Section) -> bool:
    words = sum(len(passage.words) for passage in whole.passages)
    common = sum(hit.sense is Grammar.COMMON for passage in whole.passages for hit in passage.hits)
    return common >= int(words * _COMMON_WORD_SHARE)
