"""What the trees decide by: the scores of the wording, the rules' findings, and arithmetic."""

import math
from collections.abc import Iterable, Sequence
from decimal import Decimal

from app.reading import checks
from app.reading.matching import keys
from app.reading.matching.signals import Signal
from app.reading.model import Inquiry
from app.reading.proposal import Proposal, ProposedClaim
from app.reading.readers.rules.figures import Figure
from app.reading.readers.rules.labels import DEBT
from app.reading.readers.rules.sections import Section
from app.reading.readers.trained.models import Measures, chance
from app.reading.readers.trained.scored import REASONS, SAYS, STOP, Scored
from app.reading.readers.trained.sums import Sums, run_length
from app.reading.text.passages import Passage
from app.reading.text.tokens import AMOUNT, amounts_in
from app.reading.vocabulary.senses import Cue, Grammar

NEVER = -12.0  # As log-odds, for what is not there.
_MOST_SIGHTINGS = 8
_NAME, _HEAD = 6, 40  # In words, and in sentences.
# No mail in the corpus has been taught anything.
_TAUGHT = {
    Signal.CODE: Signal.THREAD,
    Signal.LEARNED_REFERENCE: Signal.CREDITOR_REFERENCE,
    Signal.AGENT: Signal.SENDER,
}
_QUOTED_CHARACTERS = 3_000


def of_kind(scored: Scored, section: Section) -> Measures:
    rules, mail = scored.findings.proposal, scored.case.mail
    claim, fits = by_the_rules(scored, section.inquiry), [fit for fit in rules.match.fits if fit.is_enough]
    totals = [scored.amounts[one]["total"] for one in section.figures if one.value]
    noughts = [scored.amounts[one]["total"] for one in section.figures if not one.value]
    return {
        **{f"text {kind}": score for kind, score in scored.of_section(section).items()},
        **_highest(scored, section.passages),
        **flags("rules", [claim.kind if claim else rules.kind, *(doubt.code for doubt in rules.doubts)]),
        **flags("cue", (cue.name for cue in scored.findings.cues)),
        "best total": max(totals, default=NEVER),
        "nought's lead": max(noughts) - max(totals, default=0) if noughts else 0,
        "best nought": max(noughts, default=NEVER),
        "amounts": math.log1p(len(section.figures)),
        "words": math.log1p(sum(len(one.words) for one in section.passages)),
        "attachments": any(not one.decorative for one in mail.attachments),
        "fit": bool(fits),
        "candidates": bool(rules.match.fits),
        "offer made": any(fit.inquiry.letter == "settlement_offer" for fit in fits),
        "one of several": section is not scored.whole and len(rules.match.chosen) > 1,
    }


def of_sum(scored: Scored, total: Figure, sums: Sums, *, is_made_up: bool) -> Measures:
    """Whether the letter seems to list what the total is made of, and that comes to something else."""
    figures, made_up = scored.whole.figures, sums.to(total.value)
    sightings = [one for one in figures if one.value == total.value][:_MOST_SIGHTINGS]
    others = [one for one in figures if one.value and one.value != total.value]
    wrong = [(one.log_odds, value) for value, one in sums.likeliest if value != total.value and one.lines[1:]]
    log_odds, value = max(wrong, default=(0.0, Decimal(0)))
    measures = {"other sum": log_odds - (made_up.log_odds if made_up else 0)}
    if is_made_up or any(run_length(one, figures) for one in sightings):
        return measures | {"adds up": 1}
    lines = sorted((chance(scored.amounts[one]["line"]) for one in others), reverse=True)
    tables = {one.table for one in sightings} - {None}
    return measures | {
        "loose lines": sum(lines),
        "second loose line": sum(lines[1:2]),
        "loose rows": sum(one.table in tables for one in others),
        "nearly adds up": float(min(value, total.value) / max(value, total.value)),
        "no sum": 1,
    }


def of_rival(total: Figure, rival: Figure, measured: Measures) -> Measures:
    """About the amount that is next most like the total."""
    return {
        **{f"rival's {name}": measured[name] for name in ("score", "sum", "run", "off known", "sightings")},
        "rival is larger": rival.value > total.value,
        "rival is near": float(min(rival.value, total.value) / max(rival.value, total.value)),
        "rival is elsewhere": rival.passage.document != total.passage.document,
        "rival is a balance": rival.role in DEBT,
        "rival's day": (1 if rival.as_of == total.as_of else -1) if rival.as_of and total.as_of else 0,
    }


def of_names(scored: Scored, inquiry: Inquiry | None, document: int) -> Measures:
    """Whether the document is about someone, and that someone is the client."""
    passages = [one for one in scored.whole.passages if one.document == document]
    *given, surname = keys.name_in_order(inquiry.client_name if inquiry else "") or [""]
    labelled = [
        set(keys.name_words(" ".join(one.words[hit.end : hit.end + _NAME])))
        for one in passages
        for hit in one.hits
        if hit.sense is Grammar.CLIENT and ":" in one.words[hit.end - 1 : hit.end + 1]
    ]
    words = set(keys.name_words(" ".join(one.text for one in passages[:_HEAD])))
    return {
        "surname": surname in words,
        "only strangers": surname not in words
        and any(Grammar.TITLE in one.senses and Cue.OPENING not in one.senses for one in passages),
        "given name": not words.isdisjoint(given),
        "another's name": any(len(name) > 1 and name.isdisjoint(given) for name in labelled),
    }


def of_saying(scored: Scored, section: Section, sentence: Passage, output: str) -> Measures:
    """About the sentence that says "nothing owed", yes or no."""
    quoted = {amount.value for _, amount in amounts_in(scored.case.mail.quoted[:_QUOTED_CHARACTERS])}
    known = {*quoted, section.inquiry.amount if section.inquiry else None}
    return {
        "saying": scored.sentences[sentence][output],
        "saying's condition": Grammar.CONDITION in sentence.senses,
        "saying's amounts": sentence.words.count(AMOUNT),
        "saying's stop": scored.sentences[sentence][STOP],
        "sayings": sum(chance(scored.sentences[one][output]) for one in section.passages),
        "new amounts": len({one.value for one in section.figures if one.value} - known),
        "offer not repeated": bool(quoted and section.figures)
        and quoted.isdisjoint(one.value for one in section.figures),
        **of_names(scored, section.inquiry, sentence.document),
    }


def of_proposal(scored: Scored, proposal: Proposal) -> Measures:
    rules, signals = scored.findings.proposal, proposal.match.fits[0].signals if proposal.match.fits else ()
    once = {passage.text: scores[STOP] for passage, scores in scored.sentences.items()}  # Footers repeat.
    stops = sorted(once.values(), reverse=True) + [NEVER] * 2
    return {
        **_highest(scored, scored.whole.passages),
        **flags("kind", [proposal.kind]),
        **flags("rules", (doubt.code for doubt in rules.doubts)),
        **flags("check", (doubt.code for doubt in checks.failed(proposal, scored.case.letter))),
        **flags("signal", (_TAUGHT.get(signal, signal).value for signal in signals)),
        "second stop": stops[1],
        "stops": sum(map(chance, stops)),
        "reads as bookable": scored.text["bookable"],
        "rules agree": rules.kind is proposal.kind and rules.entries == proposal.entries,
        "rules book it": not rules.doubts and rules.entries == proposal.entries,
        "rules book another": not rules.doubts and rules.entries != proposal.entries,
        "rules' doubts": len(rules.doubts),
        "claims": len(proposal.claims),
        "sibling": proposal.match.has_sibling,
        "other accounts": proposal.match.lists_other_accounts,
        "sentences": len(scored.sentences),
        "amounts": len(scored.whole.figures),
    }


def by_the_rules(scored: Scored, inquiry: Inquiry | None) -> ProposedClaim | None:
    claims = scored.findings.proposal.claims
    return claims[0] if len(claims) == 1 else next((one for one in claims if one.inquiry == inquiry), None)


def _highest(scored: Scored, passages: Sequence[Passage]) -> Measures:
    scores = [scored.sentences[one] for one in passages]
    outputs = {STOP, *REASONS, *SAYS.values()}
    return {f"says {name}": max((one[name] for one in scores), default=NEVER) for name in outputs}


def flags(group: str, names: Iterable[str]) -> Measures:
    return {f"{group} {name}": 1 for name in names}
