"""Find every amount in a document, with the role that its label, row and column give it.

Which of them is the total is decided in `totals`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from itertools import groupby

from app.formats.model import Cell
from app.reading import labels
from app.reading.labels import DEBT, PARTS, Label
from app.reading.passages import Passage
from app.reading.senses import Grammar, Role
from app.reading.tokens import AMOUNT, DATE

_Columns = list[tuple[Cell, Label]]


@dataclass(eq=False)
class Figure:
    value: Decimal
    currency: str | None
    negative: bool
    role: Role
    is_sum: bool
    passage: Passage
    position: int  # Among the passage's words.
    table: int | None  # Rows that follow each other share a number.
    column: Cell | None = None
    as_of: date | None = None

    @property
    def signed(self) -> Decimal:
        return -self.value if self.negative or self.role is Role.PAYMENT else self.value

    def follows(self, sense: Grammar) -> bool:
        """Whether a word of this sense stands before it in its passage."""
        return self.passage.says(sense, 0, self.position)


def find(passages: Sequence[Passage]) -> list[Figure]:
    figures: list[Figure] = []
    columns: _Columns = []
    table, lines_of_prose = 0, 0
    for passage in passages:
        if passage.is_row and AMOUNT in passage.words:
            lines_of_prose = 0
        elif heading := _columns(passage):
            columns, table, lines_of_prose = heading, table + 1, 0
        elif passage.words:
            lines_of_prose += 1
            if AMOUNT in passage.words or lines_of_prose > 1:  # One may be a label that was wrapped.
                columns, table = [], table + 1
        figures += _in_passage(passage, table if passage.is_row else None, columns)
    return _with_running_balances(figures)


def stated_date(passage: Passage, start: int = 0, end: int | None = None) -> date | None:
    """The day that the passage says a balance holds for."""
    phrases = (hit for hit in passage.within(start, end or len(passage.words)) if hit.sense is Grammar.AS_OF)
    return next(
        (token.day for hit in phrases for token in passage.tokens[hit.start : hit.end] if token.day), None
    )


def _in_passage(passage: Passage, table: int | None, columns: _Columns) -> Iterator[Figure]:
    start, only_one = 0, passage.words.count(AMOUNT) == 1
    for position, label in labels.of_amounts(passage):
        column, heading = _column_of(passage, position, columns)
        if heading:
            label = _under_heading(
                labels.of_heading(passage, 0, passage.words.index(AMOUNT)), heading, only_one
            )
        if amount := passage.tokens[position].amount:
            as_of = stated_date(passage) if only_one else stated_date(passage, start, position)
            yield Figure(*amount, label.role, label.is_sum, passage, position, table, column, as_of)
        start = position


def _columns(passage: Passage) -> _Columns:
    """The headings of a table, if this row has them."""
    if not passage.cells or AMOUNT in passage.words or ":" in passage.words:
        return []
    columns, start = [], 0
    for cell, tokens in groupby(passage.cells):
        end = start + len(list(tokens))
        columns.append((cell, labels.of_heading(passage, start, end)))
        start = end
    return columns if len(columns) > 1 and any(label.noun is not Role.UNKNOWN for _, label in columns) else []


def _column_of(passage: Passage, position: int, columns: _Columns) -> tuple[Cell | None, Label | None]:
    if not columns or not passage.cells:
        return None, None
    cell, row = passage.cells[position], list(dict.fromkeys(passage.cells))
    if len(row) == len(columns):
        return columns[row.index(cell)]
    return max(columns, key=lambda column: min(column[0].right, cell.right) - max(column[0].left, cell.left))


def _under_heading(row: Label, heading: Label, only_amount: bool) -> Label:
    """Join what the row and the column say."""
    sums_up = row.noun in DEBT and row.caveat is None
    if heading.noun in (*DEBT, Role.OPEN):
        if sums_up:
            return replace(row, is_sum=True, caveat=heading.caveat)
        is_plain_column = only_amount and row.noun not in (Role.UNKNOWN, Role.ITEM)
        noun = Role.BALANCE if heading.noun is Role.OPEN else heading.noun
        return row if is_plain_column else Label(noun, caveat=heading.caveat)
    if heading.noun in (Role.UNKNOWN, Role.ITEM):
        return row if only_amount or not sums_up else Label(Role.SUBTOTAL)
    if only_amount and sums_up:
        return row
    is_entry = heading.noun in PARTS and row.noun is Role.PAYMENT
    return row if is_entry else Label(heading.noun, sums_up, heading.caveat or row.caveat)


def _with_running_balances(figures: list[Figure]) -> list[Figure]:
    """In a column where each balance is the one before plus the row's entry, only the latest is owed."""
    balances = [figure for figure in figures if figure.column and figure.role in DEBT and not figure.is_sum]
    for _, group in groupby(balances, lambda figure: figure.column and figure.column.text):
        column = list(group)
        entries = {
            balance: [other for other in figures if other.passage is balance.passage and other is not balance]
            for balance in column
        }
        for ordered in (column, column[::-1]):
            steps = zip(ordered, ordered[1:], strict=False)  # noqa: RUF007
            if len(column) > 1 and all(_moves(old, new, entries[new]) for old, new in steps):
                for figure in (*ordered[:-1], *(entry for row in entries.values() for entry in row)):
                    figure.role = Role.PAST
                latest = ordered[-1].passage
                ordered[-1].as_of = latest.tokens[0].day if latest.words[0] == DATE else None
                break
    return figures


def _moves(old: Figure, new: Figure, entries: Sequence[Figure]) -> bool:
    change = abs(new.signed - old.signed)
    values = [entry.value for entry in entries]
    return change in (sum(values), abs(sum(entry.signed for entry in entries)))
