"""Take in a list of inquiries: good rows are stored and filed, and each refused row is reported."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any
from uuid import UUID

import sqlalchemy as sa
from pydantic import BaseModel, Field

from app.clients import placing, renaming
from app.clients.filing import Files, Marked
from app.clients.register import FiledInquiry
from app.db import Database
from app.deliveries.outbox import Outbox
from app.importing import extras, refiling
from app.importing.inquiry_list import Layout, ListedInquiry, Refusal
from app.ledger import announcing, references, tables
from app.reading.model import Inquiry
from app.reviews import rematching

BATCH = 1000
MOST_LISTED = 10_000

_row = tables.inquiries.c


class PossibleDuplicate(BaseModel):
    client: str
    inquiry_id: str
    creditor_name: str
    may_duplicate: list[str] = Field(description="An inquiry of each debt that may be the same.")
    debt: UUID | None = Field(description="Null in a dry run.")

    @classmethod
    def of(cls, marked: Marked, *, dry_run: bool) -> "PossibleDuplicate":
        lead = marked.debt.lead
        return cls(
            client=lead.client,
            inquiry_id=lead.id,
            creditor_name=lead.creditor_name,
            may_duplicate=sorted(one.lead.id for one in marked.others),
            debt=None if dry_run else marked.debt.id,
        )


class ImportReport(Layout):
    """Each list has its first 10,000. `read_again` counts the replies queued again."""

    dry_run: bool = False
    created: int = 0
    updated: int = 0
    unchanged: int = 0
    entries_kept: int = Field(0, description="Rows that differ from what a person has entered, which stays.")
    refused_count: int = 0
    refused: list[Refusal] = Field(default_factory=list)
    ignored_cells: list[Refusal] = Field([], description="In the further columns. Their rows are stored.")
    possible_duplicates: list[PossibleDuplicate] = Field([], description="Debts that this list has marked.")
    read_again: int = 0


def import_inquiries(
    db: Database,
    outbox: Outbox,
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
            good = {row.id: row for row in batch if isinstance(row, Inquiry)}
            reused = _store(tx, outbox, good, report, moved_to)
            if dry_run:
                tx.rollback()
        refused = [row for row in batch if isinstance(row, Refusal)]
        refused += [Refusal(row=row_of(inquiry_id), reason=refiling.REUSED_ID) for inquiry_id in reused]
        report.refused_count += len(refused)
        _list(report.refused, sorted(refused, key=lambda one: one.row))
        _list(
            report.ignored_cells,
            [one for row in batch if isinstance(row, ListedInquiry) for one in row.faults],
        )
    for old, (new, *others) in () if dry_run else moved_to.items():
        if not others:
            with db.transaction() as tx:
                refiling.close_file(tx, old, new)
    with db.transaction() as tx:
        rematch = rematching.count if dry_run else rematching.queue
        report.read_again = rematch(tx, list_changed=bool(report.created or report.updated))
    return report


def _list(listed: list[Any], more: list[Any]) -> None:
    listed += more[: MOST_LISTED - len(listed)]


def _store(
    tx: sa.Connection,
    outbox: Outbox,
    rows: dict[str, Inquiry],
    report: ImportReport,
    moved_to: dict[str, set[str]],
) -> list[str]:
    """Returns the ids that it refuses."""
    # A plan made while the tables were small is kept, and would scan them again for every batch.
    tx.execute(sa.text("SET LOCAL enable_seqscan = off"))
    query = (
        tables.inquiries.select().where(_row.id.in_(rows)).order_by(_row.id).with_for_update(key_share=True)
    )
    stored = tx.execute(query).mappings().all()
    known, entered = (
        {row["id"]: FiledInquiry(**row) for row in stored},
        {row["id"]: row["entered"] for row in stored},
    )
    for inquiry_id in (reused := refiling.reused(tx, known, rows)):
        del rows[inquiry_id], known[inquiry_id]
    names, renamed = renaming.as_listed(tx, rows.values(), known)
    changed = []
    for inquiry_id, row in sorted(rows.items()):
        old, listed = known.get(inquiry_id), row.more if isinstance(row, ListedInquiry) else None
        kept = {name: vars(old)[name] for name in entered[inquiry_id]} if old else {}
        report.entries_kept += any(vars(row)[name] != kept[name] for name in kept)
        kept.setdefault("client_name", names.get((row.client_reference, row.client_name), row.client_name))
        new = FiledInquiry(**vars(old or row) | _as_listed(row) | kept | {"listed": listed or None})
        if new != old:
            changed.append(new)
    created = len(rows) - len(known)
    report.created += created
    report.updated += len(changed) - created
    report.unchanged += len(rows) - len(changed)
    if changed:
        moves = refiling.save(tx, changed, known)
        for old_client, new_client in moves.corrections:
            moved_to[old_client].add(new_client)
        marked = _file(tx, moves.clients, changed, known)
        _list(
            report.possible_duplicates, [PossibleDuplicate.of(one, dry_run=report.dry_run) for one in marked]
        )
        refiling.drop_empty_files(tx, moves.left)
    announcing.refresh(tx, outbox, {*renamed, *(one.id for one in changed if one.id in known)})
    return reused


def _as_listed(row: Inquiry) -> dict[str, Any]:
    return {name: vars(row)[name] for name in Inquiry.model_fields}


def _file(
    tx: sa.Connection, clients: set[str], changed: list[FiledInquiry], known: dict[str, FiledInquiry]
) -> list[Marked]:
    pairs = [(known[one.id], one) for one in changed if one.id in known]
    is_theirs = (pair for pair in pairs if not refiling.is_someone_else(*pair))
    references.keep_replaced(
        tx, [old for old, new in is_theirs if placing.account(old) != placing.account(new)]
    )
    files = Files(tx, clients)
    for old, new in pairs:
        if new.id in files.letters:
            files.reconsider(old)
    files.place_unfiled()
    marked = files.save()
    extras.apply(tx, files, [one.id for one in changed])
    return marked
