"""`sortroom read`: the worker's reading, with no database and nothing stored."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.common import AsJson, out, plain, print_json
from app.errors import BadInput

if TYPE_CHECKING:
    from app.reading.model import Reading


def read(
    paths: Annotated[list[Path], typer.Argument(exists=True, help="Mails, letters, or folders of them.")],
    inquiries: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="The office's list: CSV, XLSX or JSON.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Read mails or letters, and print what would be booked and why."""
    from app.formats.files import open_file
    from app.ledger import inquiry_list
    from app.reading import reader
    from app.reading.index import InquiryIndex

    rows = []
    if inquiries:
        with inquiries.open("rb") as file:
            for row in inquiry_list.read(file):
                if isinstance(row, inquiry_list.Refusal):
                    raise BadInput(f"{inquiries}, row {row.row}: {row.reason}")
                rows.append(row)
    index = InquiryIndex(rows)
    for path in paths:
        for found in sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]:
            mail = open_file(found.read_bytes(), found.name)
            reading = reader.read(mail, index.candidates(mail)).model_copy(update={"file": str(found)})
            (print_json if as_json else _show)(reading)


def _show(reading: "Reading") -> None:
    out.print(plain(f"{reading.file}: {reading.decision}, {reading.kind}"), style="bold")
    for claim in reading.claims:
        out.print(plain(f"  {claim.inquiry_id or 'no inquiry'}: {claim.total} {claim.currency or ''}"))
    for reason in reading.reasons:
        out.print(f"  {reason}")
