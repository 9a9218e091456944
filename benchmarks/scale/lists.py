"""Import and export through a real server, with a short list and a long one."""

import csv
import io
import time
from collections.abc import Sequence
from itertools import islice, pairwise
from zipfile import ZipFile

from xlsxwriter import Workbook

from app import db
from app.reading.model import Inquiry
from benchmarks.deployment import deployment
from benchmarks.queue.figures import Figures
from benchmarks.queue.stage import Spoilt, Stage
from benchmarks.scale import seed

SIZES = (10_000, 100_000)
FORMATS = ("csv", "xlsx")
_PATIENCE_SECONDS = 900

_BOOK_ALL = """
    INSERT INTO bookings (inquiry_id, kind, total, currency, as_of, evidence, message_id, received_at)
    SELECT id, 'claim_statement', 1250.40, currency, now(), '[]', '', now() FROM inquiries
"""


def _file(inquiries: Sequence[Inquiry], form: str) -> bytes:
    rows = [
        list(Inquiry.model_fields),
        *([str(cell or "") for cell in vars(one).values()] for one in inquiries),
    ]
    if form == "csv":
        csv.writer(text := io.StringIO()).writerows(rows)
        return text.getvalue().encode()
    with Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for y, row in enumerate(rows):
            sheet.write_row(y, 0, row)
    return file.getvalue()


def trial(servers: Stage, form: str, size: int) -> Figures:
    """Seconds. The statistics are as the import has left them, which is the harder case."""
    inquiries = list(islice(seed.inquiries(), size))
    file, seconds = _file(inquiries, form), {}
    with servers.fresh() as stage, deployment(stage.database_url, stage.redis_url, stage.folder) as processes:
        db.migrate(stage.database_url)
        _, office = processes.web()

        def timed(name: str, method: str, path: str, **arguments: object) -> bytes:
            began = time.perf_counter()
            answer = office.request(method, path, timeout=_PATIENCE_SECONDS, **arguments).raise_for_status()
            seconds[name] = time.perf_counter() - began
            return bytes(answer.content)

        timed("import", "POST", "/inquiries", content=file)
        exports = [timed("export of reminders", "GET", "/reminders", params={"format": form, "days": 0})]
        stage.sql(_BOOK_ALL)
        exports += [timed("export of claims", "GET", "/claims", params={"format": form})]
        [(stored,)] = stage.sql("SELECT count(*) FROM inquiries")
    # An inquiry whose reminder has gone out needs no other.
    reminded = sum(
        one.creditor_reference == later.creditor_reference and one.sent_at != later.sent_at
        for one, later in pairwise(inquiries)
    )
    if (counts := [stored, *(_rows(one, form) for one in exports)]) != [size, size - reminded, size]:
        raise Spoilt(f"Of {size} rows, the import and the two exports have {counts}.")
    return seconds


def _rows(file: bytes, form: str) -> int:
    if form == "csv":
        return file.count(b"\n") - 1
    with ZipFile(io.BytesIO(file)) as book:
        return book.read("xl/worksheets/sheet1.xml").count(b"<row ") - 1
