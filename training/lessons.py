"""What a labelled mail, or a labelled sentence, teaches each of the reader's models."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from random import Random

from app.cli.scoring import Answer
from app.formats.model import Mail
from app.reading import claims
from app.reading.case import prepare
from app.reading.model import BOOKABLE, Claim, Decision, Inquiry, Kind
from app.reading.readers.rules import examine, sections
from app.reading.readers.rules.sections import Section
from app.reading.readers.trained import measures, totals, wording
from app.reading.readers.trained.drafting import Draft
from app.reading.readers.trained.scored import REASONS, SAYS, STOP, Scored, amount_features
from app.reading.readers.trained.sums import NAMES, Sums
from app.reading.text import passages
from app.reading.text.passages import Passage
from app.reading.text.words import WORD, fold
from training import writers
from training.learners import Measured, Text
from training.samples import Sample

STOP_WEIGHT = 3  # One from a whole mail teaches more than one that was written by itself.
_SHARE_OF_TRAPS = 0.4
_NO_REASON = dict.fromkeys((STOP, *REASONS), False)


def of_sentence(sort: str, text: str) -> Text:
    wanted = {output: output == sort for output in (*REASONS, *SAYS.values())}
    return Text(wording.of_sentence(passages.of_text(text)), wanted | {STOP: sort in REASONS})


class Lesson:
    def __init__(self, writer: str, sample: Sample, mail: Mail, candidates: Sequence[Inquiry]) -> None:
        self.writer, self.sample, self.case = writer, sample, prepare(mail, candidates)
        self.findings = examine(self.case)
        # All traps teach their wording. For the later stages, so many would make every short reply suspect.
        self._counts = writer not in writers.TRAPS or Random(sample.name).random() < _SHARE_OF_TRAPS

    def sentences(self) -> list[Text]:
        """A mail's label says which sentence stops it, and what none of its sentences can say."""
        label = self.sample.label
        kinds = {label.kind, *(claim.kind for claim in label.claims)}
        unsaid = {output: False for kind, output in SAYS.items() if kind not in kinds}
        if label.decision is not Decision.REVIEW:
            return [Text(wording.of_sentence(one), _NO_REASON | unsaid) for one in self.case.passages]
        stop, because = self.stop(), self.sample.because
        if not stop or because in ("", "context"):
            return []
        return [
            Text(wording.of_sentence(stop), {one: one == because for one in REASONS} | {STOP: True})
        ] * STOP_WEIGHT

    def stop(self) -> Passage | None:
        quoted = _pairs(self.sample.stop)
        best = max(self.case.passages, key=lambda one: len(quoted & _pairs(one.text)))
        return best if 2 * len(quoted & _pairs(best.text)) > len(quoted) else None

    def texts(self) -> list[Text]:
        label = self.sample.label
        bookable = {"bookable": label.decision is Decision.BOOK} if label.kind in BOOKABLE else {}
        return [Text(wording.of_text(one.passages), _one_of(kind) | bookable) for one, kind in self._kinds()]

    def amounts(self) -> list[Text]:
        """Labels give values, so each sighting of the total or of a part counts as one."""
        label, lines = self.sample.label, self.sample.lines
        owed = {claim.total for claim in label.claims if claim.total is not None}
        is_no_balance = (
            not owed and self.sample.because == "context" and len(self.findings.whole.figures) == 1
        )
        if not is_no_balance and (label.decision is not Decision.BOOK or not owed):
            return []
        rows = []
        for figure, features in amount_features(self.findings).items():
            wanted = {
                "total": figure.value in owed,
                "line": any(figure.value in one for one in lines.values()),
            }
            if lines or wanted["total"] or owed == {0}:
                wanted |= {name: figure.value in lines.get(name, ()) for name in NAMES}
            rows.append(Text(features, wanted))
        return rows

    def kinds(self, scored: Scored) -> list[Measured]:
        """Writers give nearly every reply its inquiry, while an office may not have imported it yet."""
        if not self._counts:
            return []
        rows = [Measured(measures.of_kind(scored, section), _one_of(kind)) for section, kind in self._kinds()]
        unmatched = rows[0]._replace(measures=rows[0].measures | {"fit": 0, "candidates": 0, "offer made": 0})
        return [*rows, unmatched] if self.sample.name.endswith(("0", "5")) else rows

    def totals(self, scored: Scored) -> list[Measured]:
        rows = []
        for section, claim in self._accounts if self.sample.label.decision is Decision.BOOK else ():
            if claim.total:
                options = totals.options(scored, section, Sums(section.figures, scored.amounts))
                rows += [Measured(own, {"total": one.value == claim.total}) for one, own in options.items()]
        return rows

    def confidence(self, drafted: Draft) -> list[Measured]:
        label, proposal = self.sample.label, drafted.proposal
        written = [claims.written_out(one, self.case.letter, None) for one in proposal.claims]
        got = Answer(kind=proposal.kind, decision=Decision.BOOK, claims=written)
        is_right = label.decision is Decision.BOOK and label.books_as(got)
        return (
            [Measured(drafted.measures, {"book": is_right})]
            if proposal.kind in BOOKABLE and self._counts
            else []
        )

    def _kinds(self) -> Iterator[tuple[Section, Kind]]:
        label = self.sample.label
        yield self.findings.whole, label.kind
        if len(self._accounts) > 1:
            yield from ((section, claim.kind or label.kind) for section, claim in self._accounts)

    @cached_property
    def _accounts(self) -> list[tuple[Section, Claim]]:
        """The sections of the inquiries that the matcher chose, as far as the label answers them."""
        whole, labelled = self.findings.whole, {claim.inquiry_id: claim for claim in self.sample.label.claims}
        found = sections.split(self.findings.proposal.match.chosen, whole.passages, whole.figures)
        return [
            (one, labelled[one.inquiry.id]) for one in found if one.inquiry and one.inquiry.id in labelled
        ]


def _one_of(kind: Kind) -> dict[str, bool]:
    return {other: other is kind for other in Kind}


def _pairs(text: str) -> set[tuple[str, str]]:
    words = WORD.findall(fold(text))
    return set(pairwise(words))
