"""The reader of form letters. It takes the total from where people found it before."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

from app.reading.case import Case
from app.reading.doubts import Doubt
from app.reading.layouts.layout import NAME, STRANGE, Layout, Run, checksum, masked, pairs, places
from app.reading.model import SETTLEMENTS, Kind, ReadBy
from app.reading.proposal import SURE, Proposal, ProposedClaim, Term
from app.reading.readers.rules import Findings, claims
from app.reading.readers.rules.verdict import Verdict
from app.reading.text import outline
from app.reading.text.letter import SUBJECT, Sentence
from app.reading.text.words import WORD, fold

_ALIKE = 0.75  # The share of a form's words that a letter of its like has.
_LONGEST_FIELD = 10  # In words.


class _Comparison(NamedTuple):
    layout: Layout
    values: dict[int, Decimal]
    is_same: bool
    new_words: set[str]

    def first_new(self, case: Case) -> Sentence | None:
        own = (one for one in case.passages if one.document != SUBJECT)
        return next((one for one in own if self.new_words.intersection(one.words)), None)

    @property
    def totals(self) -> set[Decimal]:
        return {self.values[place] for place in self.layout.total}


def propose(case: Case, layouts: Sequence[Layout], findings: Findings, guess: Proposal) -> Proposal | None:
    """None for a letter of no known form. `guess` is another reader's, and gives the details."""
    written = outline.of(case.mail) if layouts else []
    names = {word for one in case.candidates for word in WORD.findall(fold(one.client_name))}
    alike = [found for one in layouts if (found := _compare(one, masked(written, one.words, names)))]
    if not alike:
        return None
    best = max(alike, key=lambda one: (one.is_same, bool(one.layout.id)))
    match = case.matcher.choose(answers_offer=best.layout.kind in SETTLEMENTS)
    claim = _claim(case, best, findings, guess)
    if not claim or len(match.chosen) > 1:
        return None
    readings = {(one.layout.kind, total) for one in alike if one.is_same for total in one.totals or [None]}
    claim = replace(claim, inquiry=next(iter(match.chosen), None))
    proposal = Proposal(ReadBy.LAYOUT, claim.kind, match, (claim,), step=guess.step, layout_id=best.layout.id)
    if proposal.entries == guess.entries:
        proposal = replace(proposal, confidence=guess.confidence)
    if not best.layout.id:
        return replace(proposal, doubts=(Doubt.FORM_CORRECTED,))
    if len(readings) != 1:
        return replace(proposal, doubts=(Doubt.FORM_CHANGED,), stopped_at=best.first_new(case))
    return replace(proposal, confidence=SURE)


def _compare(layout: Layout, runs: Sequence[Run]) -> _Comparison | None:
    new = [(one, other) for pair, one, other in pairs(runs) if pair not in layout.pairs]
    shared, values = layout.words.intersection(checksum(run.mark) for run in runs), places(runs)
    if len(shared) < _ALIKE * len(layout.words) or not layout.total <= values.keys():
        return None
    if not layout.total and len(new) > (1 - _ALIKE) * len(runs):  # It may only share the signature.
        return None
    strange = {fold(word) for run in runs if run.mark == STRANGE for word in run.words}
    # The examples may all have been signed by one clerk.
    is_another_signature = len(new) <= 2 and all(any(map(_is_a_full_name, both)) for both in new)
    fields_are_short = all(len(run.words) <= _LONGEST_FIELD for run in runs if run.mark == NAME)
    return _Comparison(layout, values, bool(layout.id) and is_another_signature and fields_are_short, strange)


def _is_a_full_name(run: Run) -> bool:
    return run.mark == NAME and len(run.words) == 2 and all(word.istitle() for word in run.words)


def _claim(case: Case, found: _Comparison, findings: Findings, guess: Proposal) -> ProposedClaim | None:
    kind, figures = found.layout.kind, findings.whole.figures
    if kind is not Kind.CLAIM_STATEMENT:
        if any(found.totals):  # The form that said "nothing owed" with a nought.
            return None
        said = (one.said_in for one in guess.claims if one.kind is kind and one.said_in)
        longest = max(case.passages, key=lambda one: (one.document != SUBJECT, len(one.text)))
        return ProposedClaim(kind, None, next(said, longest))
    total = next((one for one in reversed(figures) if one.value == max(found.totals)), None)
    if not total:
        return None
    guessed = (one for one in guess.claims if one.total and one.total.value == total.value)
    verdict = Verdict(kind if total.value else Kind.NO_CLAIM, total.passage)
    claim = next(guessed, None) or claims.build(findings.whole, verdict, total, case.letter, ())
    amounts = {one.value: one.amount for one in figures}
    lines = [
        (amounts.get(found.values.get(place, Decimal(0))), sign) for place, sign in found.layout.lines.items()
    ]
    breakdown = tuple(Term(amount, sign) for amount, sign in lines if amount)
    return replace(claim, kind=verdict.kind, breakdown=breakdown or claim.breakdown)
