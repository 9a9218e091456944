"""Running balances, known by their arithmetic and not by their heading. Only the latest is owed."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from app.reading.readers.rules.figures import Figure
from app.reading.readers.rules.labels import DEBT, PARTS
from app.reading.vocabulary.senses import Role

_Row = list[Figure]


def mark_history(figures: Sequence[Figure]) -> None:
    tabled = (figure for figure in figures if figure.passage.is_row and figure.role is not Role.ASIDE)
    rows = [list(row) for _, row in groupby(tabled, lambda figure: figure.passage)]
    ledgers = list(_ledgers(rows)) or list(_ledgers(rows[::-1]))
    for *history, latest in ledgers:
        *entries, balance = latest
        parts = [entry for entry in entries if entry.role in PARTS][-len(PARTS) :]
        kept = parts if sum(part.value for part in parts) == balance.value else []
        for figure in (*(figure for row in history for figure in row), *entries):
            if figure not in kept:
                figure.role = Role.PAST
        for part in kept:
            part.is_sum = True
        if balance.role not in (*DEBT, Role.ARREARS, Role.SUBTOTAL):
            balance.role = Role.BALANCE
        balance.as_of = balance.as_of or balance.passage.tokens[0].day


def _ledgers(rows: Sequence[_Row]) -> Iterator[list[_Row]]:
    runs: list[list[_Row]] = []
    for row in rows:
        if runs and (_moves(runs[-1][-1], row) or _is_carried(runs[-1][-1], row)):
            runs[-1].append(row)
        else:
            runs.append([row])
    for run in runs:
        moves = sum(map(_moves, run, run[1:]))
        # One step could be chance, unless the column is headed as a balance.
        if moves > 1 or (moves and any(row[-1].column and row[-1].role in DEBT for row in run[1:])):
            yield run


def _moves(above: _Row, row: _Row) -> bool:
    *entries, balance = row
    change = abs(balance.value - above[-1].value)
    values = [entry.value for entry in entries]
    return bool(change) and change in (*values[:2], abs(values[0] - values[-1]) if values else 0)


def _is_carried(above: _Row, row: _Row) -> bool:
    return row[-1].value == above[-1].value and (len(row) > 1 or row[0].role in (Role.SUBTOTAL, Role.PAST))
