"""Read the office's list of inquiries from JSON, CSV or XLSX. Each row is an inquiry or a refusal."""

import csv
import io
import json
from collections.abc import Iterator
from decimal import Decimal
from typing import IO

from pydantic import BaseModel, ValidationError

from app.errors import BadInput, explain
from app.reading.model import Inquiry


class Refusal(BaseModel):
    row: int
    reason: str


def read(file: IO[bytes]) -> Iterator[Inquiry | Refusal]:
    for number, cells in _rows(file):
        try:
            yield Inquiry.model_validate(cells)
        except ValidationError as error:
            yield Refusal(row=number, reason=explain(error.errors()))


def _rows(file: IO[bytes]) -> Iterator[tuple[int, object]]:
    data = file.read()
    try:
        if data.lstrip().startswith((b"[", b"{")):
            parsed = json.loads(data, parse_float=Decimal)
            return enumerate(parsed if isinstance(parsed, list) else [parsed], 1)
        if data.startswith(b"PK"):
            from python_calamine import CalamineWorkbook

            table = CalamineWorkbook.from_filelike(io.BytesIO(data)).get_sheet_by_index(0).to_python()
            heading, *rows = [[str(cell) for cell in row] for row in table]
        else:
            heading, *rows = csv.reader(io.StringIO(data.decode("utf-8-sig"), newline=""))
    except Exception:
        raise BadInput("The list cannot be read. Send JSON, XLSX, or CSV in UTF-8 with commas.") from None
    return enumerate(
        ({name: cell for name, cell in zip(heading, row, strict=False) if cell} for row in rows), 2
    )
