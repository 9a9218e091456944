"""The likeliest reading of a mail, with the measures from which its confidence is judged."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from app.reading.model import ANSWERS_TO_AN_OFFER, NOISE, Kind, ReadBy
from app.reading.proposal import Proposal, ProposedClaim
from app.reading.readers.rules import claims, sections
from app.reading.readers.rules.sections import Section
from app.reading.readers.rules.verdict import Verdict
from app.reading.readers.trained import measures, totals
from app.reading.readers.trained.measures import NEVER
from app.reading.readers.trained.models import Measures, Softmax, Trees, chance
from app.reading.readers.trained.scored import SAYS, Scored
from app.reading.readers.trained.sums import Sum, Sums

_RULED_OUT = -6.0  # As log-odds, for a kind.
_LEAST_TOTAL = -5.0  # As log-odds. No less likely amount is proposed.
_TELLING = (
    "score",
    "named otherwise",
    "sum",
    "sightings",
    "off known",
    "larger ones",
    "stop score",
    "rules' sum",
    "latest row",
    "a line of another",
    "a sum of accounts",
)


class Choosers(NamedTuple):
    kinds: Softmax
    each_kind: Mapping[str, Trees]  # A second opinion, which sees how the measures bear on each other.
    totals: Trees


class Draft(NamedTuple):
    proposal: Proposal
    measures: Measures


def draft(scored: Scored, choosers: Choosers) -> Draft:
    kind, sureness = _kind(scored, scored.whole, choosers)
    match = scored.case.matcher.choose(answers_offer=kind in ANSWERS_TO_AN_OFFER)
    accounts = (
        [] if kind in NOISE else sections.split(match.chosen, scored.whole.passages, scored.whole.figures)
    )
    proposed, weakest = [], dict(sureness)
    for section in accounts:
        own, own_sureness = _kind(scored, section, choosers) if len(accounts) > 1 else (kind, {})
        claim, about_the_total = _claim(scored, section, own, choosers.totals)
        proposed.append(claim)
        for name, value in (own_sureness | about_the_total).items():
            weakest[name] = min(value, weakest.get(name, value))
    kinds = [claim.kind for claim in proposed] or [kind]
    kind = next(one for one in (Kind.CLAIM_STATEMENT, kind, kinds[0]) if one in kinds)
    proposal = Proposal(ReadBy.TRAINED, kind, match, tuple(proposed))
    return Draft(proposal, measures.of_proposal(scored, proposal) | weakest)


def _kind(scored: Scored, section: Section, choosers: Choosers) -> tuple[Kind, Measures]:
    measured = measures.of_kind(scored, section)
    first = choosers.kinds(measured)
    scores = {
        kind: (score + choosers.each_kind[kind](measured)) / 2 if score > _RULED_OUT else score
        for kind, score in first.items()
    }
    best, second, *_ = sorted(scores, key=lambda kind: -scores[kind])
    sureness = {"kind": scores[best], "kind's lead": scores[best] - scores[second]}
    alike = NOISE if best in NOISE else [best]
    share = sum(chance(scores[kind]) for kind in alike) / sum(map(chance, scores.values()))
    return Kind(best), sureness | {"text": measured[f"text {best}"], "kind's chance": share}


def _claim(scored: Scored, section: Section, kind: Kind, model: Trees) -> tuple[ProposedClaim, Measures]:
    if kind is Kind.CLAIM_STATEMENT:
        return _statement(scored, section, model)
    said_in = next(iter(scored.ranked(SAYS[kind], section.passages)), None) if kind in SAYS else None
    noughts = [one for one in section.figures if not one.value and kind is Kind.NO_CLAIM]
    nought = max(noughts, key=lambda one: scored.amounts[one]["total"], default=None)
    if nought and scored.amounts[nought]["total"] > 0:
        said_in = nought.passage
    else:
        nought = None
    owed = max((scored.amounts[one]["total"] for one in section.figures if one.value), default=NEVER)
    sureness = {"no balance": -owed, "nought": bool(nought)}
    if said_in:
        sureness |= measures.of_saying(scored, section, said_in, SAYS[kind])
    return claims.build(section, Verdict(kind, said_in), nought, scored.case.letter, ()), sureness


def _statement(scored: Scored, section: Section, model: Trees) -> tuple[ProposedClaim, Measures]:
    sums = Sums(section.figures, scored.amounts)
    options = totals.options(scored, section, sums)
    scores = {figure: model(measured) for figure, measured in options.items()}
    ranked = sorted(scores, key=lambda figure: -scores[figure])
    if not ranked or scores[ranked[0]] < _LEAST_TOTAL:
        return ProposedClaim(Kind.CLAIM_STATEMENT, section.inquiry), {"total": NEVER}
    total = ranked[0]
    own = section if total in section.figures else replace(section, figures=[total])
    claim = claims.build(own, Verdict(Kind.CLAIM_STATEMENT, total.passage), total, scored.case.letter, ())
    made_up = sums.to(total.value)
    sureness = {
        "total": scores[total],
        "no rival": -max((scores[one] for one in ranked[1:]), default=NEVER),
        "no rival's wording": -max((options[one]["score"] for one in ranked[1:]), default=NEVER),
        **measures.of_sum(scored, total, sums, is_made_up=bool(made_up or claim.breakdown)),
        **(measures.of_rival(total, ranked[1], options[ranked[1]]) if ranked[1:] else {}),
        **measures.of_names(scored, section.inquiry, total.passage.document),
        **{f"total's {name}": options[total][name] for name in _TELLING},
    }
    complete = made_up if made_up and not sums.leaves_a_part_out(made_up) else None
    return _with_parts(claim, complete, scored), sureness


def _with_parts(claim: ProposedClaim, made_up: Sum | None, scored: Scored) -> ProposedClaim:
    """The rules' parts stand if they come to the total. Without any sum, the wording must bear each out."""
    stated = [(-1 if name == "payments" else 1) * lines[0].value for name, lines in claim.parts]
    if claim.total and stated[1:] and sum(stated) == claim.total.value:
        return replace(claim, breakdown=claim.breakdown or (made_up.terms if made_up else ()))
    if made_up:
        return replace(claim, parts=tuple(made_up.parts(scored.amounts)), breakdown=made_up.terms)
    scores = {figure.amount: own for figure, own in scored.amounts.items()}
    borne_out = (
        part
        for part in claim.parts
        if {one.value for one, own in scores.items() if own[part.name] > 0} == {part.lines[0].amount.value}
    )
    return replace(claim, parts=tuple(borne_out))
