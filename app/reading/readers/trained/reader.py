"""Score the wording, draft the likeliest reading, and judge how sure that is."""

from collections.abc import Sequence
from dataclasses import replace

from app.reading.case import Case
from app.reading.doubts import Doubt
from app.reading.layouts.layout import Outline
from app.reading.model import BOOKABLE, NOISE, Kind
from app.reading.proposal import SURE, Proposal
from app.reading.readers.rules import Findings
from app.reading.readers.trained import additions, steps
from app.reading.readers.trained.drafting import Draft, draft
from app.reading.readers.trained.models import Trees, chance
from app.reading.readers.trained.scored import REASONS, STOP, Scored
from app.reading.readers.trained.weights import shipped
from app.reading.text.letter import Sentence

_SAYS_SO, _MAY_SAY_SO, _IF_ADDED = 0.3, -0.5, -2.0  # As log-odds, for a sentence.
_DISPUTED = 0.5  # The most confidence in a booking that something plainly speaks against.
_OFFICES_OWN_BILL = 0.92  # How sure that must be, as a client's inquiry may not have been imported yet.
# The corpus has too few of these to learn from, so the rules' word holds.
_BEYOND_TRAINING = (Doubt.UNKNOWN_LANGUAGE, Doubt.OUR_OWN_FIGURE)
_A_REPLY = (Doubt.PORTAL, Doubt.QUESTION, Doubt.HANDED_OVER, Doubt.BOUNCE, Doubt.UNKNOWN_LANGUAGE)
_CONFUSION = (Doubt.NO_TOTAL, Doubt.UNCLEAR_KIND)


def propose(case: Case, findings: Findings, earlier: Sequence[Outline]) -> Proposal:
    weights = shipped()
    scored = Scored(case, findings, weights.words)
    proposal = judged(scored, draft(scored, weights.choosers), weights.confidence)
    proposal = replace(proposal, step=steps.find(case, weights.steps, weights.urgency))
    added = scored.ranked(STOP, additions.find(case, earlier)) if proposal.kind in BOOKABLE else []
    if added and scored.sentences[added[0]][STOP] > _IF_ADDED:
        return replace(
            proposal,
            confidence=min(proposal.confidence, _DISPUTED),
            suspicions=proposal.suspicions or (Doubt.FORM_CHANGED,),
            stopped_at=proposal.stopped_at or added[0],
        )
    return proposal


def judged(scored: Scored, drafted: Draft, models: Sequence[Trees]) -> Proposal:
    measures, rules = drafted.measures, scored.findings.proposal
    proposal = replace(drafted.proposal, confidence=measures["kind's chance"])
    if proposal.kind in NOISE:
        return _as_noise(scored, proposal)
    doubts = [doubt for doubt in rules.doubts if doubt in _BEYOND_TRAINING]
    doubts += [Doubt.INSTRUCTION] if measures["says instruction"] > _SAYS_SO else []
    if proposal.kind not in BOOKABLE:
        return replace(proposal, doubts=tuple(doubts), stopped_at=proposal.claims[0].said_in)
    confidence = chance(sum(model(measures) for model in models))
    if (
        confidence < _DISPUTED and rules.kind is Kind.HANDED_OVER
    ):  # That opens a task to write to the new holder.
        return rules
    if Doubt.PORTAL in rules.doubts and not scored.whole.figures:
        doubts.append(Doubt.PORTAL)
    confidence = min(confidence, _DISPUTED) if measures["rules book another"] else confidence
    proposal = replace(proposal, doubts=tuple(doubts), confidence=confidence)
    if stop := _stop(scored, _SAYS_SO):
        return replace(proposal, suspicions=(stop[0],), stopped_at=stop[1])
    suspicions = tuple(doubt for doubt in rules.doubts if doubt not in _CONFUSION)
    return replace(proposal, suspicions=suspicions, stopped_at=rules.stopped_at if suspicions else None)


def _stop(scored: Scored, least: float) -> tuple[Doubt, Sentence] | None:
    sentence = scored.ranked(STOP, scored.whole.passages)[0]
    scores = scored.sentences[sentence]
    return (REASONS[max(REASONS, key=scores.__getitem__)], sentence) if scores[STOP] > least else None


def _as_noise(scored: Scored, proposal: Proposal) -> Proposal:
    """To ignore is to lose for good, so the rules are heard both for it and against it."""
    rules = scored.findings.proposal
    if rules.kind in NOISE and not rules.doubts:
        return replace(proposal, confidence=max(proposal.confidence, SURE))
    doubts = [doubt for doubt in rules.doubts if doubt in _A_REPLY]
    # Of a mail about a client, the rules' objection is set aside only where some amount may have caused it.
    says_more = any(fit.is_enough for fit in rules.match.fits) and not scored.whole.figures
    is_a_balance = not rules.doubts and proposal.confidence < _OFFICES_OWN_BILL
    if is_a_balance or says_more or _stop(scored, _MAY_SAY_SO):
        doubts = doubts or [Doubt.UNCLEAR_KIND]
    return replace(proposal, doubts=tuple(doubts))
