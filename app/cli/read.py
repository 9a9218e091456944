"""`sortroom read`: the worker's reading, with no database and nothing stored."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from app.cli import lists
from app.cli.common import AsJson, WithModel, err, out, print_json
from app.errors import BadInput


def read(
    paths: Annotated[
        list[Path], typer.Argument(exists=True, readable=False, help="Mails, letters, or folders of them.")
    ],
    inquiries: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="The list: CSV, XLSX, XLS, ODS or JSON.")
    ] = None,
    column: lists.Columns = None,
    decimal: lists.DecimalMark = None,
    dates: lists.DateOrder = None,
    encoding: lists.Encoding = None,
    sheet: lists.Sheet = None,
    as_json: AsJson = False,
    with_model: WithModel = False,
) -> None:
    """Read mails or letters, and print what would be booked and why."""
    from app.cli import explaining, readers

    files = list(readers.files_in(paths))
    if not files:
        raise BadInput("There is nothing to read: the folder is empty, but for hidden files. Name another.")
    options = lists.options(column, decimal, dates, encoding, sheet)
    known, refused = lists.load(inquiries, options) if inquiries else ([], [])
    by_id = {inquiry.id: inquiry for inquiry in known}
    decisions: Counter[str] = Counter()
    model = readers.configured_model() if with_model else None
    for reading in readers.read_all(files, known, model):
        decisions[reading.decision] += 1
        if as_json:
            print_json(reading)
        else:
            out.print(explaining.explain(reading, by_id), "", width=explaining.WIDTH)
    if model:
        (err if as_json else out).print(str(model.meter.used))
    if as_json:
        return
    out.print(explaining.summary(decisions))
    if refused:
        out.print(f"Refused rows of the inquiry list, which no mail could match: {len(refused)}.")
    if not inquiries:
        out.print("Nothing can be booked without the office's list: give it with --inquiries.")
