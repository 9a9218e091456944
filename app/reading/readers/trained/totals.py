"""The amounts that may be a claim's total, each with what speaks for it and against it."""

import math
from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from decimal import Decimal

from app.reading.readers.rules.arithmetic import DEMANDS
from app.reading.readers.rules.caveats import NOT_NOW
from app.reading.readers.rules.figures import Figure
from app.reading.readers.rules.sections import Section
from app.reading.readers.trained.measures import NEVER, by_the_rules, flags
from app.reading.readers.trained.models import Measures
from app.reading.readers.trained.scored import STOP, Scored
from app.reading.readers.trained.sums import NAMES, Sums, run_length
from app.reading.text.letter import BODY
from app.reading.text.tokens import AMOUNT
from app.reading.vocabulary.senses import Role

_NO_BALANCE = (*DEMANDS, *NOT_NOW, Role.PAYMENT, Role.ASIDE)
_MOST = 8  # Of the different amounts, and of the sightings of one.


def options(scored: Scored, section: Section, sums: Sums) -> dict[Figure, Measures]:
    """The different amounts that read most like a total, each under its best sighting."""
    figures, own = scored.whole.figures, set(section.figures)
    sightings: defaultdict[Decimal, list[Figure]] = defaultdict(list)
    for figure in sorted(figures, key=lambda one: -scored.amounts[one]["total"]):
        sightings[figure.value].append(figure)
    sightings.pop(Decimal(0), None)
    scores = {value: scored.amounts[seen[0]]["total"] for value, seen in sightings.items()}
    first, second, *_ = [scores[value] for value, seen in sightings.items() if own.intersection(seen)] + [
        NEVER
    ] * 2
    standing, by_size = _in_running_balances(figures), sorted(sightings, reverse=True)
    elsewhere = {one.value for one in figures if one not in own}
    tried = list(
        dict.fromkeys([*list(sightings)[:_MOST], *(one.value for one in standing if standing[one] > 0)])
    )
    tried = [value for value in tried[: 2 * _MOST] if value]
    made_of = {line.figure.value for value in tried if (found := sums.to(value)) for line in found.lines}
    measured = {}
    for value in tried:
        seen = sightings[value][:_MOST]
        best = next((one for one in seen if one in own), seen[0])
        measured[best] = {
            **_by_its_wording(scored, seen),
            **_by_others(scored, section, value),
            "lead": scores[value] - (second if scores[value] == first else first),
            "in its section": best in own,
            "larger ones": by_size.index(value),
            "later ones": len(figures) - max(map(figures.index, seen)),
            "others": len(sightings) - 1,
            "sum": made_up.log_odds if (made_up := sums.to(value)) else NEVER,
            "run": max(run_length(one, figures) for one in seen),
            "a line of another": value in made_of,
            "a sum of two": any(value - other in sightings for other in tried),
            "a sum of accounts": any(value - one.value in elsewhere for one in own if one.value),
            "latest row": max((standing[one] for one in seen if one in standing), default=0),
        }
    return measured


def _by_its_wording(scored: Scored, seen: Sequence[Figure]) -> Measures:
    return {
        **flags("role", (one.role.name for one in seen)),
        "named otherwise": all(one.role in _NO_BALANCE for one in seen),
        "score": scored.amounts[seen[0]]["total"],
        "worst score": scored.amounts[seen[-1]]["total"],
        "part score": max(scored.amounts[one][name] for one in seen for name in NAMES),
        "stop score": scored.sentences.get(seen[0].passage, {}).get(STOP, NEVER),
        "sightings": len(seen),
        "documents": len({one.passage.document for one in seen}),
        "in the body": any(one.passage.document == BODY for one in seen),
    }


def _by_others(scored: Scored, section: Section, value: Decimal) -> Measures:
    """What the rules and the office's last known amount say."""
    claim, rules = by_the_rules(scored, section.inquiry), scored.findings.proposal
    is_theirs = bool(claim and claim.total and claim.total.value == value)
    known = section.inquiry.amount if section.inquiry else None
    ratio = math.log(value / abs(known)) if known else None
    return {
        "accounts": len(rules.match.chosen),
        "rules' total": is_theirs,
        "rules' sum": bool(is_theirs and claim and claim.breakdown),
        "rules' doubts": len(rules.doubts),
        "over known": NEVER if ratio is None else ratio,
        "off known": NEVER if ratio is None else abs(ratio),
    }


def _in_running_balances(figures: Sequence[Figure]) -> dict[Figure, int]:
    """For the last amount of each dated row that has several: 1 in its table's latest row, else -1."""
    tables: defaultdict[tuple[int, int | None], dict[Figure, date]] = defaultdict(dict)
    for figure in figures:
        words = figure.passage.words
        is_last = AMOUNT in words[: figure.position] and AMOUNT not in words[figure.position + 1 :]
        if figure.passage.is_row and is_last and (day := figure.passage.tokens[0].day):
            tables[figure.passage.document, figure.table][figure] = day
    standing: dict[Figure, int] = {}
    for rows in (rows for rows in tables.values() if len(rows) > 1):
        first, *_, last = rows
        latest = first if rows[first] > rows[last] else last
        standing |= {figure: 1 if figure is latest else -1 for figure in rows}
    return standing
