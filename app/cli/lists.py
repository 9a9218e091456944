"""The options and the warnings of every command that opens an inquiry list."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.cli.common import err, plain

if TYPE_CHECKING:
    from app.importing.inquiry_list import Layout, Options, Refusal
    from app.reading.model import Inquiry

_PANEL = "The inquiry list"
_SHOWN = 20

Columns = Annotated[
    list[str] | None,
    typer.Option(metavar="FIELD=HEADING", help="Name a field's column. Repeatable.", rich_help_panel=_PANEL),
]
DecimalMark = Annotated[
    Literal["comma", "point"] | None, typer.Option(help="Settles 1.234.", rich_help_panel=_PANEL)
]
DateOrder = Annotated[
    Literal["day-first", "month-first"] | None,
    typer.Option(help="Settles 01/02/2026.", rich_help_panel=_PANEL),
]
Encoding = Annotated[str | None, typer.Option(help="Such as cp850 or mac-roman.", rich_help_panel=_PANEL)]
Sheet = Annotated[str | None, typer.Option(help="The workbook's sheet.", rich_help_panel=_PANEL)]


def options(
    column: Columns, decimal: DecimalMark, dates: DateOrder, encoding: Encoding, sheet: Sheet
) -> "Options":
    from app.importing import inquiry_list

    return inquiry_list.Options(inquiry_list.mapping(column or ()), decimal, dates, encoding, sheet)


def load(path: Path, options: "Options") -> "tuple[list[Inquiry], list[Refusal]]":
    """The whole list. What was left out of it is also said on standard error."""
    from app.importing.inquiry_list import Refusal, opened

    with path.open("rb") as file, opened(file, options) as listed:
        rows = list(listed)
    refused = [row for row in rows if isinstance(row, Refusal)]
    warn(listed.layout, refused)
    return [row for row in rows if not isinstance(row, Refusal)], refused


def warn(layout: "Layout", refused: "Sequence[Refusal]") -> None:
    lines = [f"Row {refusal.row} is refused: {refusal.reason}" for refusal in refused[:_SHOWN]]
    if refused[_SHOWN:]:
        lines.append("More rows are refused. `sortroom import --dry-run --json` lists them.")
    if layout.ignored_columns:
        lines.append(f"Ignored columns: {', '.join(layout.ignored_columns)}.")
    if skipped := layout.skipped_rows:
        numbers = ", ".join(map(str, skipped[:_SHOWN])) + " and more" * (len(skipped) > _SHOWN)
        lines.append(f"Rows skipped as totals or headings: {numbers}.")
    for line in lines:
        err.print(plain(line), soft_wrap=True, style="yellow")
