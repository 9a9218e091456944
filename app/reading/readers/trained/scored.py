"""A mail in which every sentence and every amount has been scored by its wording."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from app.reading.case import Case
from app.reading.doubts import Doubt
from app.reading.model import Kind
from app.reading.readers.rules import Findings
from app.reading.readers.rules.figures import Figure
from app.reading.readers.rules.sections import Section
from app.reading.readers.trained import wording
from app.reading.readers.trained.models import Linear, Scores
from app.reading.text.letter import SUBJECT
from app.reading.text.passages import Passage

STOP = "stop"  # The output for any reason why a person must look.
REASONS = {
    "part_of_the_debt": Doubt.TOTAL_INCOMPLETE,
    "estimate": Doubt.ESTIMATE,
    "other_person": Doubt.OTHER_PERSON,
    "conditional": Doubt.CONDITIONAL,
    "counter_offer": Doubt.COUNTER_OFFER,
    "credit_balance": Doubt.CREDIT_BALANCE,
    "legal_step": Doubt.LEGAL_STEP,
    "question": Doubt.QUESTION,
    "handed_over": Doubt.HANDED_OVER,
    "instruction": Doubt.INSTRUCTION,
}
SAYS = {  # The output for the sentence that shows a kind.
    Kind.NO_CLAIM: "nothing_owed",
    Kind.SETTLEMENT_ACCEPTED: "accepted",
    Kind.SETTLEMENT_DECLINED: "declined",
    Kind.AUTO_REPLY: "acknowledged",
    Kind.COUNTER_OFFER: "counter_offer",
    Kind.QUESTION: "question",
    Kind.HANDED_OVER: "handed_over",
}


class WordModels(NamedTuple):
    sentences: Linear  # `STOP`, `REASONS` and `SAYS`.
    texts: Linear  # The kinds, and "bookable".
    amounts: Linear  # "total", each part, and "line": in a full list of the parts.


class Scored:
    def __init__(self, case: Case, findings: Findings, models: WordModels) -> None:
        self.case, self.findings, self._models = case, findings, models
        self.whole = findings.whole

    @cached_property
    def sentences(self) -> dict[Passage, Scores]:
        scored = {one: self._models.sentences(wording.of_sentence(one)) for one in self.whole.passages}
        for scores in scored.values():  # Two opinions: of the output for any reason, and of those for each.
            scores[STOP] = (scores[STOP] + max(scores[reason] for reason in REASONS)) / 2
        return scored

    @cached_property
    def amounts(self) -> dict[Figure, Scores]:
        return {
            one: self._models.amounts(features) for one, features in amount_features(self.findings).items()
        }

    @cached_property
    def text(self) -> Scores:
        return self._models.texts(wording.of_text(self.whole.passages))

    def of_section(self, section: Section) -> Scores:
        return self.text if section is self.whole else self._models.texts(wording.of_text(section.passages))

    def ranked(self, output: str, passages: Sequence[Passage]) -> list[Passage]:
        """The highest first. The subject comes last, as it is mostly the office's own, sent back."""
        return sorted(passages, key=lambda one: (one.document == SUBJECT, -self.sentences[one][output]))


def amount_features(findings: Findings) -> dict[Figure, set[str]]:
    above = {passage: before for before, passage in pairwise(findings.whole.passages)}
    return {one: wording.of_amount(one, above.get(one.passage)) for one in findings.whole.figures}
