"""Find the table in a file, and give each of its rows as cells by field."""

import json
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import partial
from itertools import chain, islice
from typing import IO

from pydantic import BaseModel

from app.errors import BadInput, TooLarge
from app.formats.tables import delimited
from app.formats.tables.cells import Number, Workbook
from app.formats.tables.delimited import HEADER_WITHIN
from app.importing.inquiry_list import headings, text_files, workbooks
from app.importing.inquiry_list.model import (
    MOST_COLUMNS,
    MOST_ROWS,
    Cell,
    Merged,
    Options,
    Record,
    Rows,
    Unusable,
    quoted,
)

_TOTAL = re.compile(
    r"(?:(?:grand |sub-?)?totals?|sum|(?:gesamt|zwischen|end)?summe"
    r"|(?:ins)?gesamt(?:betrag|ergebnis)?|ergebnis)(?: ?\(.*\))?:?",
    re.IGNORECASE,
)


class Layout(BaseModel):
    """How the file was understood. `skipped_rows` held totals or the header again."""

    columns: dict[str, str] = {}
    ignored_columns: list[str] = []
    skipped_rows: list[int] = []

    def note(self, header: Sequence[Cell], positions: dict[str, int]) -> None:
        names = [_printable(cell) for cell in header]
        self.columns |= {field: names[position] for field, position in positions.items()}
        unused = (name for position, name in enumerate(names) if name and position not in positions.values())
        self.ignored_columns = list(dict.fromkeys([*self.ignored_columns, *unused]))[:MOST_COLUMNS]


def read(file: IO[bytes], options: Options, layout: Layout) -> Iterator[Record]:
    """Fills in `layout` on the way."""
    if workbooks.is_one(file):
        rows = _the_sheet(workbooks.opened(file), options)
        yield from _of_table(rows, options, layout, cells_can_slip=False)
        return
    with text_files.decoded(file, options.encoding) as text:
        start = text.read(text_files.START_CHARACTERS)
        text.seek(0)
        if start.startswith("\N{BOM}"):
            start = start[len(text.read(1)) :]
        text_files.check_kind(start)
        if text_files.is_json(start):
            yield from _of_json(text_files.json_items(text), options, layout)
        else:
            delimiter = delimited.delimiter(start, partial(_likeness, options=options))
            rows = text_files.csv_rows(text, delimiter)
            yield from _of_table(rows, options, layout, cells_can_slip=True)


def _likeness(row: Sequence[Cell], options: Options) -> int:
    return headings.likeness(row[:MOST_COLUMNS], options.columns)


def _the_sheet(book: Workbook, options: Options) -> Rows:
    chosen, seen = _likeliest(book, options) if options.sheet is None else options.sheet, []
    for name, rows in workbooks.sheets(book):
        if name == chosen:
            yield from rows
            return
        seen.append(name)
    raise BadInput(f"There is no sheet {quoted(chosen)}. Choose one of {', '.join(map(quoted, seen))}.")


def _likeliest(book: Workbook, options: Options) -> str:
    fields = {
        name: max((_likeness(row, options) for row in islice(rows, HEADER_WITHIN)), default=-1)
        for name, rows in workbooks.sheets(book)
    }
    if not fields:
        raise BadInput("The workbook has no visible sheet. Show the one that holds the list.")
    most = max(fields.values())
    best = [name for name in fields if fields[name] == most or fields[name] > max(most / 2, 2)]
    if len(best) > 1 and most > 1:
        names = ", ".join(map(quoted, best))
        raise BadInput(f"The sheets {names} each hold a list. Choose one with the option sheet.")
    return best[0]


def _of_table(rows: Rows, options: Options, layout: Layout, *, cells_can_slip: bool) -> Iterator[Record]:
    top = list(islice(rows, HEADER_WITHIN))
    if not any(map(any, top)):
        if any(map(any, rows)):
            raise BadInput(f"The list starts below row {HEADER_WITHIN}. Delete the empty rows above it.")
        raise BadInput("The list is empty. Send JSON, CSV or XLSX with a header and a row for each inquiry.")
    header = max(top, key=lambda row: (_likeness(row, options), any(row)))
    if len(header) > MOST_COLUMNS:
        raise TooLarge(f"The list has more than {MOST_COLUMNS} columns. Delete those that are not needed.")
    positions, first = headings.positions(header, options.columns), top.index(header) + 1
    if lacking := headings.missing(positions, options.columns):
        seen = ", ".join(quoted(name) for cell in header[:20] if (name := _printable(cell)))
        raise BadInput(
            f"The list has no column for {' or '.join(lacking)}. Row {first} has the headings {seen}. Send "
            f"JSON, CSV or XLSX with a header, or name it with the option column: {lacking[0]}=HEADING."
        )
    layout.note(header, positions)

    for number, row in enumerate(chain(top[first:], rows), first + 1):
        _check_count(number)
        cells = _by_field(row, positions)
        if cells_can_slip and any(map(_is_filled, row[len(header) :])):
            fault = (
                "The row has more cells than the header. Put quotes around a cell that holds the separator."
            )
            yield Record(number, {}, fault)
        elif row == header or (cells and _is_a_total(cells)):
            layout.skipped_rows.append(number)
        elif cells.keys() - headings.FURTHER.keys():
            yield Record(number, cells | _merged_into(row, positions))


def _of_json(items: Iterator[object], options: Options, layout: Layout) -> Iterator[Record]:
    header: list[str] = []
    positions: dict[str, int] = {}
    for number, item in enumerate(items, 1):
        _check_count(number)
        if not isinstance(item, dict) or len(item) > MOST_COLUMNS:
            yield Record(number, {}, "The item is not an inquiry. Send an object with id and client_name.")
            continue
        if list(item) != header:
            header = list(item)
            positions = headings.positions(header, options.columns)
            layout.note(header, positions)
        as_text = {
            positions[field] for field in ("metadata", "is_related", "is_disputed") if field in positions
        }
        cells = [_json_cell(value, is_any=at in as_text) for at, value in enumerate(item.values())]
        yield Record(number, _by_field(cells, positions))
    for field, heading in options.columns.items():
        if header and heading and field not in layout.columns:
            raise BadInput(f"No item has the key {quoted(heading)}. Correct the option column for {field}.")


def _json_cell(value: object, *, is_any: bool) -> Cell:
    if is_any and isinstance(value, dict | bool):
        return json.dumps(
            value, default=lambda number: int(number) if number == int(number) else float(number)
        )
    if value is None or isinstance(value, str):
        return value or ""
    return Number(value) if isinstance(value, Decimal) else Unusable("is neither text nor a number")


def _check_count(number: int) -> None:
    if number > MOST_ROWS:
        raise TooLarge(f"The list has more than {MOST_ROWS:,} rows. Split it.")


def _by_field(row: Sequence[Cell], positions: dict[str, int]) -> dict[str, Cell]:
    return {field: row[at] for field, at in positions.items() if at < len(row) and _is_filled(row[at])}


def _merged_into(row: Sequence[Cell], positions: dict[str, int]) -> dict[str, Cell]:
    """A merged cell counts for each of its rows, but no two rows can share an id."""
    cells = ((field, row[at]) for field, at in positions.items() if at < len(row))
    return {field: one if field == "id" else one.cell for field, one in cells if isinstance(one, Merged)}


def _is_filled(cell: Cell) -> bool:
    if isinstance(cell, Merged):
        return False
    return not isinstance(cell, str) or bool(cell.strip(" \t\r\n\xa0\x1a"))  # DOS ends a file with 1A.


def _is_a_total(cells: dict[str, Cell]) -> bool:
    """A row with nothing but a sum and its label. One with an id and a name is a client, even Mr Total."""
    if "id" in cells and ("client_name" in cells or "last_name" in cells):
        return False
    others = [cell for field, cell in cells.items() if field not in ("amount", "currency", *headings.FURTHER)]
    words = [cell.strip() for cell in others if isinstance(cell, str) and any(map(str.isalpha, cell))]
    return len(words) == 1 and bool(_TOTAL.fullmatch(words[0])) if others else "amount" in cells


def _printable(heading: Cell) -> str:
    if isinstance(heading, Merged):
        return ""
    text = str(heading.value if isinstance(heading, Number) else heading)[:100]
    return "".join(filter(str.isprintable, " ".join(text.split())))
