"""A person's word on what is one debt: merge, split, tell apart and remove. Each can be undone."""

from collections.abc import Collection
from datetime import datetime
from enum import StrEnum
from typing import Any
from uuid import UUID

import sqlalchemy as sa
from pydantic import BaseModel, Field
from pydantic_core import to_jsonable_python
from sqlalchemy.dialects.postgresql import insert

from app.clients import filing, register
from app.clients.filing import Files, pair
from app.clients.placing import Debt
from app.deliveries.outbox import Outbox
from app.errors import BadInput, Conflict, NotFound
from app.ledger import announcing, tables
from app.ledger.record_tables import debts, duplicates, file_changes, shared_offers

DETAILS = ("ground", "title", "security", "is_related", "is_disputed", "interest_until", "agent_reference")
NO_SUCH_DEBT = "There is no such debt. It may have been merged or removed: load the file again."

_letters = tables.inquiries


class Did(StrEnum):
    MERGED = "merged"  # `debt` into `other`
    SPLIT = "split"  # `inquiry_ids` from `debt` into `other`
    TOLD_APART = "told_apart"
    REMOVED_DEBT = "removed_debt"
    REMOVED_INQUIRY = "removed_inquiry"


class Change(BaseModel):
    id: UUID
    client: str
    what: Did
    debt: UUID | None
    other: UUID | None
    inquiry_ids: list[str]
    changed_by: str
    changed_at: datetime
    undone_by: str | None
    before: dict[str, Any] = Field(exclude=True)


def history(tx: sa.Connection, client: str) -> list[Change]:
    """The latest first."""
    own = (
        file_changes.select()
        .where(file_changes.c.client == client)
        .order_by(file_changes.c.changed_at.desc())
    )
    return [Change(**row) for row in tx.execute(own).mappings()]


def client_of(tx: sa.Connection, debt_id: UUID) -> str:
    client: str | None = tx.scalar(sa.select(debts.c.client).where(debts.c.id == debt_id))
    if client is None:
        raise NotFound(NO_SUCH_DEBT)
    return client


class Regrouping:
    """One client's file, locked."""

    def __init__(self, tx: sa.Connection, outbox: Outbox, client: str, by: str) -> None:
        self._tx, self._outbox, self._client, self._by = tx, outbox, client, by
        self._stored = {one.id: one for one in register.letters(tx, client, lock=True)}
        filing.catch_up(tx, client)
        self.files = Files(tx, [client])

    def merge(self, debt_id: UUID, into: UUID) -> Change:
        """The details that only the first debt has, its offers and its open doubts pass to the second."""
        debt, other = self._two(debt_id, into)
        ours, theirs = (self._row(one) for one in (debt, other))
        filled = {name: ours[name] for name in DETAILS if ours[name] and not theirs[name]}
        entered = {*theirs["entered"], *(name for name in filled if name in ours["entered"])}
        self._set(other, **filled, entered=sorted(entered))
        offers = set(self._offers_on(debt)) - set(self._offers_on(other))
        for offer in offers:
            self._tx.execute(shared_offers.insert().values(inquiry_id=offer, debt=other.id))
        doubts = filing.mark(self._tx, (pair(other.id, one) for one in self._doubts_of(debt) - {other.id}))
        before = {"filled": filled, "offers": sorted(offers), "doubts": doubts, "key": other.office_key}
        ids = self._move([one.id for one in debt.letters], other)
        return self._note(Did.MERGED, debt, other, ids, **before)

    def split(self, debt_id: UUID, inquiry_ids: Collection[str], into: UUID | None = None) -> Change:
        """Into a new debt, unless another is named."""
        debt = self.debt(debt_id)
        if not inquiry_ids or not set(inquiry_ids) < {one.id for one in debt.letters}:
            raise BadInput("inquiry_ids: name some of this debt's letters, and leave it at least one.")
        other = self._two(debt_id, into)[1] if into else self.files.new_debt(self._client)
        ids = self._move(inquiry_ids, other)
        self._set_apart(debt.id, other.id, are_distinct=True)
        return self._note(Did.SPLIT, debt, other, ids)

    def tell_apart(self, debt_id: UUID, other_id: UUID) -> Change:
        debt, other = self._two(debt_id, other_id)
        self._set_apart(debt.id, other.id, are_distinct=True)
        return self._note(Did.TOLD_APART, debt, other, [debt.lead.id, other.lead.id])

    def remove_debt(self, debt_id: UUID) -> Change:
        debt = self.debt(debt_id)
        return self._note(Did.REMOVED_DEBT, debt, None, self._remove([one.id for one in debt.letters]))

    def remove_inquiry(self, inquiry_id: str) -> Change:
        """A debt goes with its last letter."""
        if inquiry_id not in self.files.letters:
            raise Conflict("This inquiry has been removed already. Load the file again.")
        return self._note(
            Did.REMOVED_INQUIRY, self.files.debt_of(inquiry_id), None, self._remove([inquiry_id])
        )

    def undo(self, change_id: UUID) -> Change:
        change = next(one for one in history(self._tx, self._client) if one.id == change_id)
        if change.undone_by:
            raise Conflict("This change has been undone already. Load the file again.")
        if change.what in (Did.REMOVED_DEBT, Did.REMOVED_INQUIRY):
            self._restore(change)
        elif change.what is Did.TOLD_APART:
            assert change.debt and change.other
            self._set_apart(change.debt, change.other, are_distinct=False)
        else:
            self._move_back(change)
        undone = file_changes.update().where(file_changes.c.id == change.id).values(undone_by=self._by)
        return Change(**self._tx.execute(undone.returning(file_changes)).mappings().one())

    def debt(self, debt_id: UUID) -> Debt:
        if debt_id not in self.files.debts:
            raise NotFound(NO_SUCH_DEBT)
        return self.files.debts[debt_id]

    def _two(self, one: UUID, other: UUID) -> tuple[Debt, Debt]:
        if one == other or other not in self.files.debts:
            raise BadInput("Name another debt in the same client's file.")
        return self.debt(one), self.debt(other)

    def _move(self, inquiry_ids: Collection[str], to: Debt, *, told: bool = True) -> list[str]:
        ids = sorted(inquiry_ids)
        if told:  # From now on no import places them anew.
            first = to.lead.id if to.letters else ids[0]
            self._tx.execute(_letters.update().where(_letters.c.id.in_(ids)).values(same_debt_as=first))
        for one in ids:
            self.files.put(self.files.letters[one], to)
        self.files.save(keep_empty=True)
        return ids

    def _move_back(self, change: Change) -> None:
        assert change.debt and change.other
        if change.what is Did.MERGED:
            self._tx.execute(debts.update().where(debts.c.id == change.debt).values(removed_at=None))
            self.files = Files(self._tx, [self._client])
        debt, other = self.files.debts.get(change.debt), self.files.debts.get(change.other)
        if not (debt and other and all(self.files.debt_of(one) is other for one in change.inquiry_ids)):
            raise Conflict("A later change rests on this one. Undo that first.")
        before = change.before
        for inquiry_id, told in before["told"].items():
            self._tx.execute(_letters.update().where(_letters.c.id == inquiry_id).values(same_debt_as=told))
        if change.what is Did.MERGED:
            other.office_key = before["key"]
            self._take_back(other, before["filled"])
            passed_on = shared_offers.c.inquiry_id.in_(before["offers"]) & (shared_offers.c.debt == other.id)
            self._tx.execute(shared_offers.delete().where(passed_on))
            doubts = sa.tuple_(duplicates.c.one, duplicates.c.other).in_(
                [tuple(map(UUID, one)) for one in before["doubts"]]
            )
            self._tx.execute(duplicates.delete().where(doubts, ~duplicates.c.are_distinct))
        self._move(change.inquiry_ids, debt, told=False)
        self._refresh(change.inquiry_ids)

    def _take_back(self, debt: Debt, filled: dict[str, Any]) -> None:
        """The details that a merge gave it, but for those that have been changed since."""
        row = self._row(debt)
        same = {name for name, one in filled.items() if to_jsonable_python(row[name]) == one}
        entered = sorted(set(row["entered"]) - same)
        self._set(debt, **dict.fromkeys(same, sa.text("DEFAULT")), entered=entered)

    def _remove(self, ids: list[str]) -> list[str]:
        """No reply finds them any more, and no list or sum has them. Their bookings are kept."""
        self._tx.execute(_letters.update().where(_letters.c.id.in_(ids)).values(removed_at=sa.func.now()))
        self._refresh(ids)
        return sorted(ids)

    def _restore(self, change: Change) -> None:
        self._tx.execute(
            _letters.update().where(_letters.c.id.in_(change.inquiry_ids)).values(removed_at=None)
        )
        self._tx.execute(debts.update().where(debts.c.id == change.debt).values(removed_at=None))
        self._refresh(change.inquiry_ids)

    def _refresh(self, inquiry_ids: Collection[str]) -> None:
        self.files = Files(self._tx, [self._client])
        for debt in self.files.debts.values():
            self.files.touch(debt)
        self.files.save(keep_empty=True)
        announcing.refresh(self._tx, self._outbox, inquiry_ids)

    def _note(
        self, what: Did, debt: Debt | None, other: Debt | None, ids: list[str], **before: Any
    ) -> Change:
        if what in (Did.MERGED, Did.SPLIT):
            before["told"] = {one: self._stored[one].same_debt_as for one in ids}
            self._refresh(ids)
        row = file_changes.insert().values(
            client=self._client,
            what=what,
            debt=debt and debt.id,
            other=other and other.id,
            inquiry_ids=ids,
            before=to_jsonable_python(before),
            changed_by=self._by,
        )
        return Change(**self._tx.execute(row.returning(file_changes)).mappings().one())

    def _set_apart(self, one: UUID, other: UUID, *, are_distinct: bool) -> None:
        row = insert(duplicates).values((*pair(one, other), are_distinct))
        anew = {"are_distinct": are_distinct}
        self._tx.execute(row.on_conflict_do_update(constraint=duplicates.primary_key, set_=anew))

    def _doubts_of(self, debt: Debt) -> set[UUID]:
        is_its = (duplicates.c.one == debt.id) | (duplicates.c.other == debt.id)
        rows = self._tx.execute(duplicates.select().where(is_its, ~duplicates.c.are_distinct))
        return {one for row in rows for one in (row.one, row.other)} - {debt.id}

    def _offers_on(self, debt: Debt) -> sa.ScalarResult[str]:
        return self._tx.scalars(sa.select(shared_offers.c.inquiry_id).where(shared_offers.c.debt == debt.id))

    def _row(self, debt: Debt) -> sa.RowMapping:
        return self._tx.execute(debts.select().where(debts.c.id == debt.id)).mappings().one()

    def _set(self, debt: Debt, **values: object) -> None:
        self._tx.execute(debts.update().where(debts.c.id == debt.id).values(**values))


def undo(tx: sa.Connection, outbox: Outbox, change_id: UUID, by: str) -> Change:
    client = tx.scalar(sa.select(file_changes.c.client).where(file_changes.c.id == change_id))
    if client is None:
        raise NotFound("There is no such change. Take an id from the file's `changes`.")
    return Regrouping(tx, outbox, client, by).undo(change_id)
