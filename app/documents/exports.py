"""Records as JSON Lines, CSV or XLSX.

Where a document was not read in full, each of its records says so in one more field, the last. A line of
its own would be taken for a record by the programs that read these files.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import islice
from uuid import UUID

from app.api.paging import MAX_PAGE_SIZE
from app.db import Database
from app.documents import records, summary
from app.documents.records import Record, Which
from app.documents.schemas import RecordSchema
from app.documents.summary import Coverage, Gap
from app.jobs.states import Status
from app.spreadsheets import Format, Language, Sheet, workbook
from app.translations import catalogue, marked

_MOST_NAMED = 5  # gaps, since every record repeats them
# Excel rounds a number to 15 digits, and knows no day before 1900.
_EXCELS_NUMBERS, _EXCELS_FIRST_YEAR = 10**15, 1900

_COLUMNS = (marked("file"), marked("page"), marked("quote"), marked("problems"))
_NOT_READ = marked("not_read")


class IncompleteRecord(Record):
    not_read: str


@dataclass(frozen=True)
class Source:
    coverage: Coverage
    records: Iterator[Record]

    @classmethod
    def of(cls, db: Database, job_id: UUID, which: Which) -> "Source":
        with db.statements() as connection:
            return cls(summary.coverage(connection, job_id), records.every(db, job_id, which))

    def not_read(self, language: Language) -> str:
        """Empty if all was read."""
        say, gaps = catalogue(language).text, self.coverage.gaps
        unfinished = (
            [] if self.coverage.status is Status.COMPLETED else [say(marked("the rest of the document"))]
        )
        places = [*dict.fromkeys(_place(gap, language) for gap in gaps)]
        more = ["…"] if len(places) > _MOST_NAMED else []
        return "; ".join([*unfinished, *places[:_MOST_NAMED], *more])


def as_lines(sources: Sequence[Source]) -> Iterator[bytes]:
    for source in sources:
        found = source.records
        if not_read := source.not_read("en"):
            found = _marked(found, not_read)
        while lines := [f"{record.model_dump_json()}\n" for record in islice(found, MAX_PAGE_SIZE)]:
            yield "".join(lines).encode()


def as_table(
    sources: Sequence[Source], schema: RecordSchema, form: Format, language: Language = "en"
) -> Iterator[bytes]:
    """A column for each field. Lists and objects are written as JSON."""
    say, fields = catalogue(language).text, schema.fields
    missing = [source.not_read(language) for source in sources]
    ours = [say(name) for name in ((*_COLUMNS, _NOT_READ) if any(missing) else _COLUMNS)]
    heading = [*fields, *(f"source_{name}" if name in fields else name for name in ours)]
    is_verbatim = form is Format.CSV and language == "en"  # Programs read this one.

    def row(one: Record, not_read: str) -> list[object]:
        values = (one.data.get(name) if is_verbatim else schema.typed(one.data, name) for name in fields)
        cells = [*(_cell(value, form) for value in values), one.file, one.page, one.quote]
        return [*cells, "; ".join(one.problems), not_read][: len(heading)]

    rows = (row(one, text) for source, text in zip(sources, missing, strict=True) for one in source.records)
    if form is Format.CSV:
        return form.render(heading, rows, language)
    lead = say(marked("Not read, so records may be missing:"))
    warnings = [f"{lead} {text}" for text in missing if text]
    return workbook([Sheet(None, heading, rows, warnings)], language)


def _marked(found: Iterator[Record], not_read: str) -> Iterator[Record]:
    return (IncompleteRecord(**dict(record), not_read=not_read) for record in found)


def _place(gap: Gap, language: Language) -> str:
    pages = "\N{EN DASH}".join(str(page) for page in dict.fromkeys((gap.first_page, gap.last_page)) if page)
    page = catalogue(language).text(marked("p."))
    return f"{gap.file}, {page} {pages}" if pages else gap.file


def _cell(value: object, form: Format) -> object:
    if isinstance(value, dict | list | bool):
        return json.dumps(value, ensure_ascii=False)
    is_too_long = isinstance(value, int) and abs(value) >= _EXCELS_NUMBERS
    is_too_early = isinstance(value, date) and value.year < _EXCELS_FIRST_YEAR
    return str(value) if form is Format.XLSX and (is_too_long or is_too_early) else value
