"""The form letters that people's decisions have taught, and the replies that were booked by them."""

import json
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

import sqlalchemy as sa
from pydantic import BaseModel, Field
from sqlalchemy.dialects.postgresql import insert

from app.api.paging import Page
from app.errors import NotFound
from app.jobs.store.tables import job_files
from app.ledger.tables import inquiries, layouts, reviews
from app.ledger.tables import layout_examples as examples
from app.ledger.tables import layout_uses as uses
from app.reading.layouts import fitting
from app.reading.layouts.fitting import Example
from app.reading.layouts.layout import Layout
from app.reading.matching import keys
from app.reading.model import Claim, Kind, Reading
from app.reviews import rechecking

OUTLINE = "outline"  # Among a reply's files.
MOST_PER_SENDER = 30
_MOST_EXAMPLES, _MOST_SKETCHES = 60, 5  # Of a sender's, the newest.
_MOST_PER_LAYOUT = 12

_OF_A_SENDER = (
    sa.select(layouts.c.id, layouts.c.form)
    .where(layouts.c.sender == sa.bindparam("sender"))
    .order_by(layouts.c.id.desc())
    .limit(MOST_PER_SENDER)
)


class LearnedLayout(BaseModel):
    id: int
    sender: str = Field(description="A domain, or at a mail provider the whole address.")
    kind: Kind
    used: int = Field(description="How many replies it has booked, of those that are still stored.")
    review_id: UUID | None = Field(description="A decision that taught it. Null if all have been erased.")
    taught_by: str
    taught_at: datetime


class _Stored(NamedTuple):
    review_id: UUID
    layout_id: int | None
    example: Example


def recall(tx: sa.Connection, sender: str) -> list[Layout]:
    """With a sketch of each letter that was misread, so that its like goes to a person."""
    own = {"sender": keys.organisation(sender)}
    misread = _examples(
        tx, own["sender"], _MOST_SKETCHES, examples.c.is_a_correction, examples.c.layout_id.is_(None)
    )
    learned = (Layout(id=layout_id, **form) for layout_id, form in tx.execute(_OF_A_SENDER, own))
    return [*learned, *filter(None, (fitting.sketch(one.example) for one in misread))]


def learn(
    tx: sa.Connection, review_id: UUID, reading: Reading, claim: Claim, by: str, *, is_a_correction: bool
) -> bool:
    """From a reply that a person has booked on one inquiry. True if that made a layout, or widened one."""
    sender = keys.organisation(reading.sender)
    decided = {"inquiry_id": claim.inquiry_id, "kind": claim.kind, "total": claim.total}
    tx.execute(
        examples.insert().values(
            review_id=review_id, sender=sender, is_a_correction=is_a_correction, **decided
        )
    )
    stored = _examples(tx, sender, _MOST_EXAMPLES)
    new = next((one for one in stored if one.review_id == review_id), None)
    if not new:
        return False
    taught = dict.fromkeys(one.layout_id for one in stored if one.layout_id)
    groups = [[one for one in stored if one.layout_id == layout_id] for layout_id in taught]
    groups += ([one] for one in stored if not one.layout_id and one is not new)
    for group in groups:
        if layout := fitting.fit([one.example for one in (new, *group[: _MOST_PER_LAYOUT - 1])]):
            layout_id = _store(tx, group[0].layout_id, layout, sender, by)
            these = examples.c.review_id.in_([review_id, group[0].review_id])
            tx.execute(examples.update().where(these).values(layout_id=layout_id))
            return True
    return False


def _examples(
    tx: sa.Connection, sender: str, limit: int, *conditions: sa.ColumnElement[bool]
) -> list[_Stored]:
    """The newest first, without those whose reply has been emptied."""
    outline = (job_files.c.job_id == reviews.c.job_id) & (job_files.c.name == OUTLINE)
    rows = tx.execute(
        sa.select(examples, inquiries.c.client_name, job_files.c.chunk)
        .select_from(examples.join(inquiries).join(reviews).join(job_files, outline))
        .where(examples.c.sender == sender, *conditions)
        .order_by(reviews.c.resolved_at.desc())
        .limit(limit)
    )
    return [
        _Stored(
            row.review_id,
            row.layout_id,
            Example(json.loads(row.chunk), row.client_name, Kind(row.kind), row.total),
        )
        for row in rows
    ]


def _store(tx: sa.Connection, layout_id: int | None, layout: Layout, sender: str, by: str) -> int:
    form = layout.model_dump(mode="json", exclude={"id"})
    if layout_id:
        tx.execute(layouts.update().where(layouts.c.id == layout_id).values(form=form))
        return layout_id
    added = layouts.insert().values(sender=sender, form=form, taught_by=by)
    return int(tx.execute(added.returning(layouts.c.id)).scalar_one())


def hold(tx: sa.Connection, layout_id: int) -> bool:
    """Keep it until the transaction ends. False if it has been removed."""
    held = sa.select(layouts.c.id).where(layouts.c.id == layout_id).with_for_update(read=True, key_share=True)
    return tx.scalar(held) is not None


def note_use(tx: sa.Connection, layout_id: int, job_id: UUID) -> None:
    tx.execute(insert(uses).values(layout_id=layout_id, job_id=job_id).on_conflict_do_nothing())


def newest(tx: sa.Connection, limit: int, cursor: int | None = None) -> Page[LearnedLayout]:
    used = sa.select(sa.func.count()).where(uses.c.layout_id == layouts.c.id)
    taught = sa.select(examples.c.review_id).where(examples.c.layout_id == layouts.c.id)
    query = sa.select(
        *layouts.c["id", "sender", "taught_by", "taught_at"],
        layouts.c.form["kind"].astext.label("kind"),
        used.scalar_subquery().label("used"),
        taught.order_by(examples.c.review_id.desc()).limit(1).scalar_subquery().label("review_id"),
    ).where(layouts.c.id < cursor if cursor else sa.true())
    rows = tx.execute(query.order_by(layouts.c.id.desc()).limit(limit + 1)).mappings()
    return Page[LearnedLayout].of([LearnedLayout(**row) for row in rows], limit, lambda one: one.id)


def remove(tx: sa.Connection, layout_id: int) -> None:
    if not refute(tx, layout_id):
        raise NotFound("There is no such form. It may have gone with a correction.")


def refute(tx: sa.Connection, layout_id: int) -> bool:
    """Its examples go too, so that it takes two new decisions to bring it back. False if it is gone."""
    tx.execute(examples.delete().where(examples.c.layout_id == layout_id))
    return _delete(tx, layout_id)


def forget(tx: sa.Connection, review_id: UUID) -> None:
    """Its decision was undone. The layout's other examples may teach it again."""
    gone = examples.delete().where(examples.c.review_id == review_id).returning(examples.c.layout_id)
    if layout_id := tx.scalar(gone):
        _delete(tx, layout_id)


def _delete(tx: sa.Connection, layout_id: int) -> bool:
    """All that it booked goes to a person. The lock waits for the replies that are being booked by it."""
    which = layouts.c.id == layout_id
    if tx.scalar(sa.select(layouts.c.id).where(which).with_for_update()) is None:
        return False
    rechecking.send_to_a_person(
        tx, tx.scalars(sa.select(uses.c.job_id).where(uses.c.layout_id == layout_id)).all()
    )
    tx.execute(layouts.delete().where(which))
    return True
