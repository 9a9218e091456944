"""Find the likeliest naming of a letter's amounts under which they add up to a total."""

from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from heapq import nlargest
from itertools import groupby, takewhile
from typing import NamedTuple, get_args

from app.reading.proposal import Part, PartName, Term
from app.reading.readers.rules.arithmetic import demands
from app.reading.readers.rules.figures import Figure
from app.reading.readers.trained.models import Scores

NAMES: tuple[PartName, ...] = get_args(PartName)
_LEAST_ODDS = -4.0  # Any less likely line is not tried: among many, some would add up by chance.
_PLAIN = -1.0  # As log-odds: a line may be this unlikely, and another part's line this likely.
_BEAM, _MOST_LINES = 128, 24
_LONGEST_RUN, _FREE_SIGNS = 20, 5


class Line(NamedTuple):
    figure: Figure
    name: PartName
    log_odds: float

    @property
    def term(self) -> Term:
        return Term(self.figure.amount, -1 if self.name == "payments" else 1)


class Sum(NamedTuple):
    log_odds: float = 0
    lines: tuple[Line, ...] = ()

    @property
    def terms(self) -> tuple[Term, ...]:
        return tuple(line.term for line in self.lines)

    def parts(self, scores: Mapping[Figure, Scores]) -> Iterator[Part]:
        """Only those of which it is plain, for every line, whether it belongs to them."""
        # Lines that are all of one part may well be unknown ones, which pass for the principal.
        least = _PLAIN if len({line.name for line in self.lines}) > 1 else 0
        for name in NAMES:
            own = [line.figure for line in self.lines if line.name == name]
            margins = ((1 if one.name == name else -1) * scores[one.figure][name] for one in self.lines)
            rows = [figure.passage for figure in own if figure.passage.is_row]
            if own and min(margins) > least and len(set(rows)) == len(rows):  # Columns are different parts.
                yield Part(name, tuple(Term(figure.amount) for figure in own))


class Sums:
    """What the amounts of each document, or of all together, may add up to."""

    def __init__(self, figures: Sequence[Figure], scores: Mapping[Figure, Scores]) -> None:
        no_lines = set(demands(figures))
        lines = (_as_line(one, scores[one]) for one in figures if one.value and one not in no_lines)
        self.lines = [line for line in lines if line.log_odds > _LEAST_ODDS]
        groups = [list(own) for _, own in groupby(self.lines, lambda line: line.figure.passage.document)]
        if len(groups) > 1:
            groups.append(list({(line.name, line.figure.value): line for line in self.lines}.values()))
        self._reached = list(map(_reachable, groups))

    def to(self, total: Decimal) -> Sum | None:
        found = (reached[total] for reached in self._reached if total in reached)
        return max((one for one in found if len(one.lines) > 1), key=_odds, default=None)

    def leaves_a_part_out(self, found: Sum) -> bool:
        """Whether its documents plainly state a part of which it has no line."""
        documents, names = (
            {one.figure.passage.document for one in found.lines},
            {one.name for one in found.lines},
        )
        return any(
            one.name not in names and one.log_odds > 0 and one.figure.passage.document in documents
            for one in self.lines
        )

    @property
    def likeliest(self) -> list[tuple[Decimal, Sum]]:
        """For each document, whatever it comes to."""
        return [max(reached.items(), key=lambda item: item[1].log_odds) for reached in self._reached]


def run_length(total: Figure, figures: Sequence[Figure]) -> int:
    """How many neighbours, before or after it and whatever their names, add up to it. If none do, 0."""
    at = figures.index(total)
    for neighbours in (
        figures[max(at - _LONGEST_RUN, 0) : at][::-1],
        figures[at + 1 : at + 1 + _LONGEST_RUN],
    ):
        sums = {Decimal(0)}
        for length, one in enumerate(takewhile(lambda one: one.value != total.value, neighbours), 1):
            signs = (1, -1) if length <= _FREE_SIGNS else (one.sign,)
            sums = {so_far + sign * one.value for so_far in sums for sign in signs}
            if total.value in sums:
                return length
    return 0


def _as_line(figure: Figure, scores: Scores) -> Line:
    name: PartName = max(NAMES, key=scores.__getitem__)
    return Line(figure, name, scores[name])


def _reachable(lines: Sequence[Line]) -> dict[Decimal, Sum]:
    """A beam search, which takes or leaves each line in turn, the surest first."""
    beam = {Decimal(0): Sum()}
    for line in nlargest(_MOST_LINES, lines, key=_odds):
        value = line.term.value
        for reached, so_far in list(beam.items()):
            log_odds, rival = so_far.log_odds + line.log_odds, beam.get(reached + value)
            if rival is None or len(rival.lines) < 2 or rival.log_odds < log_odds:
                beam[reached + value] = Sum(log_odds, (*so_far.lines, line))
        if len(beam) > _BEAM:
            beam = dict(nlargest(_BEAM, beam.items(), key=lambda item: item[1].log_odds))
    return beam


def _odds(one: Line | Sum) -> float:
    return one.log_odds
