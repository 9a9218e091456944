"""Find every amount in a document, with the role that its label, row and column give it.

Which of them is the total is decided in `totals`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal

from app.formats.model import Cell
from app.reading.readers.rules import labels
from app.reading.readers.rules.labels import DEBT, PARTS, UNNAMED, Label
from app.reading.text.letter import BODY, Amount
from app.reading.text.passages import Passage, of_text
from app.reading.text.tokens import AMOUNT, tokenise
from app.reading.vocabulary.senses import Grammar, Role

_Columns = list[tuple[Cell, Label]]


@dataclass(eq=False)
class Figure:
    amount: Amount
    role: Role
    is_sum: bool
    passage: Passage
    position: int  # Among the passage's words.
    table: int | None  # Rows that follow each other share a number.
    column: Cell | None = None
    as_of: date | None = None
    is_vague: bool = False
    is_suggested: bool = False  # It has its role from an opinion.
    value: Decimal = field(init=False)  # The amount's, which is looked up all the time.

    def __post_init__(self) -> None:
        self.value = self.amount.value

    @property
    def sign(self) -> int:
        return -1 if self.amount.negative or self.role is Role.PAYMENT else 1

    @property
    def signed(self) -> Decimal:
        return self.sign * self.value

    def follows(self, sense: Grammar) -> bool:
        """Whether a word of this sense stands before it in its passage."""
        return self.passage.says(sense, 0, self.position)


def find(passages: Sequence[Passage]) -> list[Figure]:
    figures: list[Figure] = []
    columns: _Columns = []
    table, lines_of_prose, topic = 0, 0, None
    for above, passage in zip([None, *passages], passages, strict=False):
        if passage.is_row and AMOUNT in passage.words:
            lines_of_prose = 0
        elif heading := _columns(passage):
            columns, table, lines_of_prose = heading, table + 1, 0
        elif passage.words:
            lines_of_prose += 1
            if AMOUNT in passage.words or lines_of_prose > 1:  # One may be a label that was wrapped.
                columns, table = [], table + 1
        found = list(_in_passage(passage, table if passage.is_row else None, columns))
        if above and above.text.endswith(":"):
            topic = _topic(above)
        elif not passage.is_row:
            topic = None
        if topic and len(found) == 1 and found[0].role in UNNAMED and found[0].as_of:
            found[0].role = topic  # A list of dates and amounts, under "the arrears have been:".
        if found and found[0].role in UNNAMED:
            is_bare_answer = passage.words == [AMOUNT] and not columns
            if above and (passage.says(Grammar.PRONOUN, 0, 1) or (is_bare_answer and "?" in above.words)):
                found[0].role = _topic(above) or found[0].role
            elif is_bare_answer and passage.document == BODY:
                found[0].role = Role.RESULT
        figures += found
    return figures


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
        if amount := passage.amounts.get(position):
            if amount.negative and passage.is_row and label.role is Role.ASIDE:
                label = Label(Role.PAYMENT)  # Whatever it is called, it has been taken off.
            as_of = stated_date(passage) if only_one else stated_date(passage, start, position)
            as_of = as_of or (_heading_date(column) if column else None)
            yield Figure(
                amount, label.role, label.is_sum, passage, position, table, column, as_of, label.is_vague
            )
        start = position


def _columns(passage: Passage) -> _Columns:
    """The headings of a table, if this row has them."""
    if not passage.cells or AMOUNT in passage.words or not {":", "%"}.isdisjoint(passage.words[:-1]):
        return []
    headings = {cell: of_text(cell.text) for cell in dict.fromkeys(passage.cells)}
    columns = [(cell, labels.of_heading(words, 0, len(words.words))) for cell, words in headings.items()]
    columns = [
        (cell, Label(Role.BALANCE) if _says_only_now(headings[cell]) else label) for cell, label in columns
    ]
    if len(columns) > 2 and Grammar.AGEING in passage.senses:
        return [(cell, label if label.noun is Role.TOTAL else Label(Role.ASIDE)) for cell, label in columns]
    return columns if len(columns) > 1 and any(label.noun is not Role.UNKNOWN for _, label in columns) else []


def _says_only_now(heading: Passage) -> bool:
    return len(heading.words) == 1 and Grammar.NOW in heading.senses


def _heading_date(column: Cell) -> date | None:
    return next((token.day for token in tokenise(column.text) if token.day), None)


def _column_of(passage: Passage, position: int, columns: _Columns) -> tuple[Cell | None, Label | None]:
    if not columns or not passage.cells:
        return None, None
    cell, row = passage.cells[position], list(dict.fromkeys(passage.cells))
    if len(row) == len(columns):
        return columns[row.index(cell)]
    # A row of sums often merges its first cells, and still ends with the last column.
    amounts = [one for one, word in zip(passage.cells, passage.words, strict=True) if word == AMOUNT]
    if len(amounts) > 2 and row[-len(amounts) :] == amounts and len(row) < len(columns):
        return columns[row.index(cell) - len(row)]
    return max(columns, key=lambda column: min(column[0].right, cell.right) - max(column[0].left, cell.left))


def _under_heading(row: Label, heading: Label, only_amount: bool) -> Label:
    """Join what the row and the column say."""
    sums_up = row.noun in DEBT and row.caveat is None
    if heading.noun in (*DEBT, Role.OPEN):
        if row.noun is Role.SUBTOTAL:
            return row
        if sums_up:
            return replace(row, is_sum=True, caveat=heading.caveat)
        is_plain_column = only_amount and row.noun not in (Role.UNKNOWN, Role.ITEM)
        noun = Role.BALANCE if heading.noun is Role.OPEN else heading.noun
        return row if is_plain_column else Label(noun, caveat=heading.caveat)
    if heading.noun in (Role.UNKNOWN, Role.ITEM):
        return row if only_amount or not sums_up else Label(Role.SUBTOTAL)
    if only_amount and row.noun in (*DEBT, *PARTS, Role.PAYMENT, Role.ASIDE):
        return row
    return Label(heading.noun, sums_up, heading.caveat or row.caveat)


def _topic(passage: Passage) -> Role | None:
    """What a sentence without an amount is about, if it is about one thing only."""
    roles = {sense for sense in passage.senses if isinstance(sense, Role)} - {Role.OPEN, Role.RESULT}
    return roles.pop() if len(roles) == 1 and AMOUNT not in passage.words else None
