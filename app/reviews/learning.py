"""What people's decisions have taught the matcher. A fact lives only as long as its decision."""

from collections.abc import Collection, Sequence
from datetime import datetime
from uuid import UUID

import sqlalchemy as sa
from pydantic import BaseModel, Field

from app.api.paging import Page
from app.errors import NotFound
from app.ledger import inquiries
from app.ledger.tables import inquiries as inquiries_table
from app.ledger.tables import learned_facts as facts
from app.reading.matching import keys
from app.reading.matching.signals import Signal
from app.reading.model import Inquiry, Reading, Taught
from app.reviews import rematching

_other = facts.alias("other")
_IS_AMBIGUOUS = sa.exists().where(
    _other.c.sender == facts.c.sender,
    _other.c.reference == facts.c.reference,
    _other.c.inquiry_id != facts.c.inquiry_id,
)


class Fact(BaseModel):
    id: int
    sender: str = Field(description="A domain, or at a mail provider the whole address.")
    written: str | None = Field(description="The sender's reference. Null: the sender acts for the creditor.")
    inquiry_id: str
    client_name: str
    creditor_name: str
    is_ambiguous: bool = Field(
        description="The same pair was taught for another inquiry too, so it is not used."
    )
    review_id: UUID
    taught_by: str
    taught_at: datetime


def learn(tx: sa.Connection, review_id: UUID, reading: Reading, inquiry: Inquiry, by: str) -> None:
    """From a reply that a person has booked on this one inquiry."""
    sender = keys.organisation(reading.sender)
    taught: dict[str | None, str | None] = {
        keys.compact(written): written
        for written in reading.references
        if _is_new_and_its_own(tx, written, inquiry)
    }
    if sender != keys.organisation(inquiry.creditor_email) and inquiry.creditor_name:
        taught[None] = None
    own = facts.c.sender == sender
    for reference, written in taught.items():
        alike = sa.select(facts.c.inquiry_id).where(own, facts.c.reference == reference)
        if reference is None:
            alike = alike.join(inquiries_table).where(
                inquiries_table.c.creditor_name == inquiry.creditor_name
            )
        owners = set(tx.scalars(alike))
        if inquiry.id in owners or (owners and reference is None):
            continue
        fact = {"sender": sender, "reference": reference, "written": written, "inquiry_id": inquiry.id}
        tx.execute(facts.insert().values(review_id=review_id, taught_by=by, **fact))
        rematching.queue_taught(tx, owners)  # The pair now stands for two inquiries, and so was no proof.


def _is_new_and_its_own(tx: sa.Connection, written: str, inquiry: Inquiry) -> bool:
    reference = keys.compact(written)
    owners = {one.id for one in inquiries.filed_under(tx, [f"ref:{reference}"])}
    # The office's own file number is the client's, whose next debt will have it too.
    return owners <= {inquiry.id} and reference != keys.compact(inquiry.client_reference)


def recall(
    tx: sa.Connection, sender: str, mail_keys: Collection[str], filed: Sequence[Inquiry]
) -> list[Inquiry]:
    """The candidates with what is known of this sender, and any that a learned reference points to."""
    own = facts.c.sender == keys.organisation(sender)
    seen = [key.removeprefix("ref:") for key in mail_keys if key.startswith("ref:")]
    pointed_to = sa.select(facts.c.inquiry_id).where(
        own, facts.c.reference == sa.any_(sa.literal(seen, sa.ARRAY(sa.Text)))
    )
    found = inquiries.by_id(tx, tx.scalars(pointed_to).all()) | {inquiry.id: inquiry for inquiry in filed}
    references = tx.execute(
        sa.select(facts.c.inquiry_id, facts.c.reference).where(
            own, facts.c.inquiry_id.in_(found), facts.c.reference.is_not(None), ~_IS_AMBIGUOUS
        )
    ).all()
    acts_for = sa.select(inquiries_table.c.creditor_name).distinct().join_from(facts, inquiries_table)
    creditors = set(tx.scalars(acts_for.where(own, facts.c.reference.is_(None))))
    return [
        Taught(
            **vars(inquiry),
            senders_references=frozenset(reference for owner, reference in references if owner == inquiry.id),
            sender_is_agent=inquiry.creditor_name in creditors,
        )
        for _, inquiry in sorted(found.items())
    ]


def newest(tx: sa.Connection, limit: int, cursor: int | None = None) -> Page[Fact]:
    query = sa.select(
        facts, *inquiries_table.c["client_name", "creditor_name"], _IS_AMBIGUOUS.label("is_ambiguous")
    )
    query = query.join_from(facts, inquiries_table).where(facts.c.id < cursor if cursor else sa.true())
    rows = tx.execute(query.order_by(facts.c.id.desc()).limit(limit + 1)).mappings()
    return Page[Fact].of([Fact(**row) for row in rows], limit, lambda fact: fact.id)


def remove(tx: sa.Connection, fact_id: int) -> None:
    if not _delete(tx, facts.c.id == fact_id):
        raise NotFound("There is no such fact. It may have gone with its decision.")


def forget(tx: sa.Connection, review_id: UUID) -> None:
    _delete(tx, facts.c.review_id == review_id)


def refute(tx: sa.Connection, reading: Reading, inquiry_id: str) -> None:
    """A person has taken this reply off the inquiry. What tied it there was wrong."""
    signals = {signal for one in reading.candidates if one.inquiry_id == inquiry_id for signal in one.signals}
    if Signal.LEARNED_REFERENCE.value in signals:
        own = (facts.c.sender == keys.organisation(reading.sender)) & (facts.c.inquiry_id == inquiry_id)
        _delete(tx, own & facts.c.reference.is_not(None))


def _delete(tx: sa.Connection, which: sa.ColumnElement[bool]) -> bool:
    gone = tx.execute(facts.delete().where(which).returning(*facts.c["inquiry_id", "reference"])).all()
    rematching.queue_taught(tx, [fact.inquiry_id for fact in gone if fact.reference])
    if agents := [fact.inquiry_id for fact in gone if not fact.reference]:
        creditors = sa.select(inquiries_table.c.creditor_name).where(inquiries_table.c.id.in_(agents))
        theirs = sa.select(inquiries_table.c.id).where(inquiries_table.c.creditor_name.in_(creditors))
        rematching.queue_taught(tx, tx.scalars(theirs).all(), Signal.AGENT)
    return bool(gone)
