"""What the parts of the list reader hand to each other, and the limits that they share."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, Field

from app.formats.tables.cells import Number
from app.reading.model import Inquiry

MOST_ROWS = 1_048_576  # as many as a sheet can have
MOST_COLUMNS = 500
ROW_CHARACTERS = 1_000_000
CELL_CHARACTERS = 500
METADATA_CHARACTERS = 4000


@dataclass(frozen=True)
class Options:
    """What the file cannot tell. `columns` gives the heading for each field that it names."""

    columns: Mapping[str, str] = field(default_factory=dict)
    decimal: Literal["comma", "point"] | None = None
    dates: Literal["day-first", "month-first"] | None = None
    encoding: str | None = None
    sheet: str | None = None


class Refusal(BaseModel):
    """`row` counts as a spreadsheet does; in JSON, it is the position in the list."""

    row: int
    reason: str


class ListedInquiry(Inquiry, frozen=True):
    """A row that has any of the further columns. A cell among those that cannot be read refuses no row."""

    more: dict[str, Any] = Field(exclude=True)
    faults: list[Refusal] = Field(exclude=True)

    def __hash__(self) -> int:
        return hash(self.id)


class Merged(NamedTuple):
    """A place in a workbook that a cell from a row above reaches into."""

    cell: "Cell"


class Unusable(NamedTuple):
    """A cell that holds neither text, a number nor a date."""

    why: str


class BadCell(ValueError):
    """Refuses the row. The message goes on from the field's name."""


Cell = str | Number | date | Unusable | Merged
Rows = Iterator[list[Cell]]


class Record(NamedTuple):
    """The cells of one row that are not empty, by field; or why they cannot be told apart."""

    row: int
    cells: dict[str, Cell]
    fault: str = ""


def quoted(text: str) -> str:
    return ascii(text[:40]) if not text.isprintable() else f'"{text[:40]}{"…" * (len(text) > 40)}"'
