"""Take in a list of inquiries: good rows are stored, and each refused row is reported."""

from collections.abc import Iterable
from itertools import islice

import sqlalchemy as sa
from pydantic import BaseModel

from app.db import Database
from app.ledger import inquiries
from app.ledger.inquiry_list import Refusal
from app.reading.model import Inquiry

BATCH = 1000


class ImportReport(BaseModel):
    created: int = 0
    updated: int = 0
    unchanged: int = 0
    refused: list[Refusal] = []


def import_inquiries(db: Database, rows: Iterable[Inquiry | Refusal]) -> ImportReport:
    """Each batch commits by itself, so that no booking waits for a long import. Running it again is safe."""
    report, rows = ImportReport(), iter(rows)
    while batch := list(islice(rows, BATCH)):
        report.refused += (row for row in batch if isinstance(row, Refusal))
        with db.transaction() as tx:
            _store(tx, {row.id: row for row in batch if isinstance(row, Inquiry)}, report)
    return report


def _store(tx: sa.Connection, batch: dict[str, Inquiry], report: ImportReport) -> None:
    known = inquiries.by_id(tx, batch)
    changed = [
        batch[inquiry_id] for inquiry_id in sorted(batch) if batch[inquiry_id] != known.get(inquiry_id)
    ]
    inquiries.save(tx, changed)
    created = len(batch) - len(known)
    report.created += created
    report.updated += len(changed) - created
    report.unchanged += len(batch) - len(changed)
