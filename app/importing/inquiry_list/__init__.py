"""Read the office's list of inquiries, however it was saved. Each row is an inquiry or a refusal.

The file is surveyed to its end before any row is given out. So a column's last cell can tell how its first
is meant, and a file that is broken half-way imports nothing. The rows wait on disk meanwhile.
"""

import os
import pickle
import shutil
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from tempfile import SpooledTemporaryFile
from typing import IO

from app.importing.inquiry_list import amounts, dates, records, texts, workbooks
from app.importing.inquiry_list.fields import Converter
from app.importing.inquiry_list.headings import mapping
from app.importing.inquiry_list.ids import Ids
from app.importing.inquiry_list.model import BadCell, Cell, ListedInquiry, Options, Record, Refusal
from app.importing.inquiry_list.records import Layout
from app.reading.model import Inquiry

__all__ = ["InquiryList", "Layout", "ListedInquiry", "Options", "Refusal", "mapping", "opened"]

_IN_MEMORY = 2**20
_large_list = threading.RLock()


class _Convention:
    """How a column is written, as far as those of its cells tell that can be read in only one way."""

    def __init__(self, readings: Callable[[Cell], Mapping[str, object]]) -> None:
        self._readings = readings
        self._seen: set[str] = set()

    def see(self, cell: Cell | None) -> None:
        with suppress(BadCell):
            if isinstance(cell, str) and len(possible := self._readings(cell)) == 1:
                self._seen.update(possible)

    def agreed(self) -> str | None:
        return next(iter(self._seen)) if len(self._seen) == 1 else None


class InquiryList:
    def __init__(self, file: IO[bytes], options: Options, spool: IO[bytes], ids: Ids) -> None:
        self.layout = Layout()
        self._spool, self._count, self._ids = spool, 0, ids
        decimal, order = _Convention(amounts.readings), _Convention(dates.readings)
        for record in records.read(file, options, self.layout):
            decimal.see(record.cells.get("amount"))
            order.see(record.cells.get("sent_at"))
            self._see_id(record)
            pickle.dump(record, spool)
            self._count += 1
        currency = amounts.currency_in(self.layout.columns.get("amount", ""))
        self._convert = Converter(
            options.decimal or decimal.agreed(), options.dates or order.agreed(), currency
        )

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Inquiry | Refusal]:
        self._spool.seek(0)
        for _ in range(self._count):
            record: Record = pickle.load(self._spool)
            row = Refusal(row=record.row, reason=record.fault) if record.fault else self._convert(record)
            if isinstance(row, Inquiry) and (reason := self._duplicate(row.id, record.row)):
                row = Refusal(row=record.row, reason=reason)
            yield row

    def row_of(self, inquiry_id: str) -> int:
        return self._ids.rows(inquiry_id)[0]

    def _see_id(self, record: Record) -> None:
        with suppress(BadCell):
            key, content = texts.reference(record.cells.get("id", "")), hash(frozenset(record.cells.items()))
            self._ids.see(key, record.row, content)

    def _duplicate(self, inquiry_id: str, row: int) -> str | None:
        """Of rows that differ under one id, none is taken: nothing tells which is right."""
        first, rival = self._ids.rows(inquiry_id)
        if rival:
            return f"id is also that of row {rival if row == first else first}. Give each inquiry its own."
        return None if row == first else f"The row repeats row {first}, id and all. Delete it."


@contextmanager
def opened(file: IO[bytes], options: Options | None = None) -> Iterator[InquiryList]:
    """Raises `BadInput` if the file as a whole cannot be used. Large lists take turns, to spare memory."""
    with ExitStack() as stack:
        if not file.seekable():
            pipe, file = file, stack.enter_context(SpooledTemporaryFile(_IN_MEMORY))
            shutil.copyfileobj(pipe, file)
            file.seek(0)
        is_large = workbooks.is_one(file) or file.seek(0, os.SEEK_END) > _IN_MEMORY
        file.seek(0)
        if is_large:
            stack.enter_context(_large_list)
        spool, ids = (
            stack.enter_context(SpooledTemporaryFile(_IN_MEMORY)),
            stack.enter_context(closing(Ids())),
        )
        yield InquiryList(file, options or Options(), spool, ids)
