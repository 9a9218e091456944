"""Take in a list of inquiries: good rows are stored, and each refused row is reported."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import islice

import sqlalchemy as sa
from pydantic import Field

from app.db import Database
from app.importing import refiling
from app.importing.inquiry_list import Layout, Refusal
from app.ledger import inquiries
from app.reading.model import Inquiry
from app.reviews import rematching

BATCH = 1000
LISTED_REFUSALS = 10_000


class ImportReport(Layout):
    """`refused` lists the first 10,000 of `refused_count`. `read_again` counts the replies queued again."""

    dry_run: bool = False
    created: int = 0
    updated: int = 0
    unchanged: int = 0
    entries_kept: int = Field(0, description="Rows that differ from what a person has entered, which stays.")
    refused_count: int = 0
    refused: list[Refusal] = Field(default_factory=list)
    read_again: int = 0


def import_inquiries(
    db: Database,
    rows: Iterable[Inquiry | Refusal],
    layout: Layout,
    *,
    dry_run: bool = False,
    row_of: Callable[[str], int] = lambda inquiry_id: 0,
) -> ImportReport:
    """Each batch commits by itself, so that no booking waits for a long import. Running it again is safe."""
    report, rows = ImportReport(dry_run=dry_run, **dict(layout)), iter(rows)
    moved_to: dict[str, set[str]] = defaultdict(set)
    while batch := list(islice(rows, BATCH)):
        with db.transaction() as tx:
            reused = _store(tx, {row.id: row for row in batch if isinstance(row, Inquiry)}, report, moved_to)
        refused = [row for row in batch if isinstance(row, Refusal)]
        refused += [Refusal(row=row_of(inquiry_id), reason=refiling.REUSED_ID) for inquiry_id in reused]
        report.refused_count += len(refused)
        report.refused += sorted(refused, key=lambda one: one.row)[: LISTED_REFUSALS - len(report.refused)]
    for old, (new, *others) in moved_to.items():
        if not others:
            with db.transaction() as tx:
                refiling.close_file(tx, old, new)
    with db.transaction() as tx:
        rematch = rematching.count if dry_run else rematching.queue
        report.read_again = rematch(tx, list_changed=bool(report.created or report.updated))
    return report


def _store(
    tx: sa.Connection, batch: dict[str, Inquiry], report: ImportReport, moved_to: dict[str, set[str]]
) -> list[str]:
    """Returns the ids that it refuses."""
    # A plan made while the tables were small is kept, and would scan them again for every batch.
    tx.execute(sa.text("SET LOCAL enable_seqscan = off"))
    stored = inquiries.entered(tx, batch)
    known = {inquiry_id: inquiry for inquiry_id, (inquiry, _) in stored.items()}
    for inquiry_id in (reused := refiling.reused(tx, known, batch)):
        del batch[inquiry_id], known[inquiry_id], stored[inquiry_id]
    for inquiry_id, (inquiry, entered) in stored.items():
        if kept := {name: vars(inquiry)[name] for name in entered}:
            report.entries_kept += any(vars(batch[inquiry_id])[name] != kept[name] for name in kept)
            batch[inquiry_id] = batch[inquiry_id].model_copy(update=kept)
    changed = [
        batch[inquiry_id] for inquiry_id in sorted(batch) if batch[inquiry_id] != known.get(inquiry_id)
    ]
    if not report.dry_run:
        for old, new in refiling.save(tx, changed, known):
            moved_to[old].add(new)
    created = len(batch) - len(known)
    report.created += created
    report.updated += len(changed) - created
    report.unchanged += len(batch) - len(changed)
    return reused
