"""The API of the records: clients, the address book, and what is one debt."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from app.api.auth import Caller
from app.api.context import Context, Ctx
from app.api.paging import PAGE_SIZE, Limit, Page
from app.clients import casework, creditors, details, register, regrouping, renaming
from app.clients.casework import DebtFromALetter
from app.clients.creditors import Creditor, CreditorChanges, NewCreditor
from app.clients.details import DetailChanges, Details
from app.clients.fields import Text, Words
from app.clients.register import NewClient, Person
from app.clients.regrouping import Change, Regrouping
from app.clients.renaming import ClientChanges
from app.deliveries.outbox import Outbox
from app.reviews.reviews import Review

router = APIRouter(tags=["clients"])


class OtherDebt(BaseModel, extra="forbid"):
    other: UUID = Field(description="Another debt in the same file.")


class Split(BaseModel, extra="forbid"):
    inquiry_ids: list[Words] = Field(max_length=1000)
    other: UUID | None = Field(None, description="The debt that they are about. By default a new one.")


class Confirmation(BaseModel, extra="forbid"):
    text: Text = Field("", description="By default, the reply's own words.")


@router.post("/clients")
def add_client(ctx: Ctx, client: NewClient) -> Person:
    with ctx.db.transaction() as tx:
        return register.add(tx, client)


@router.patch("/clients/{client:path}")
def change_client(ctx: Ctx, client: str, changes: ClientChanges) -> Person:
    """A new name shows everywhere, and replies that have an earlier one are still matched."""
    with ctx.db.transaction() as tx:
        changed = renaming.change(tx, Outbox(ctx.settings), client, changes)
    with ctx.queueing() as tx:
        casework.read_again(tx)
    return changed


@router.get("/creditors")
def list_creditors(
    ctx: Ctx,
    q: Annotated[str, Query(max_length=200, description="Any part of a name or a mail address.")] = "",
    limit: Limit = PAGE_SIZE,
    cursor: UUID | None = None,
) -> Page[Creditor]:
    """The address book of creditors and their agents, by name."""
    with ctx.db.statements() as connection:
        return creditors.page(connection, q, limit, cursor)


@router.post("/creditors")
def add_creditor(ctx: Ctx, creditor: NewCreditor) -> Creditor:
    with ctx.db.transaction() as tx:
        return creditors.add(tx, creditor)


@router.patch("/creditors/{creditor_id}")
def change_creditor(ctx: Ctx, creditor_id: UUID, changes: CreditorChanges) -> Creditor:
    with ctx.db.transaction() as tx:
        return creditors.change(tx, creditor_id, changes)


@router.patch("/debts/{debt_id}")
def change_debt(ctx: Ctx, debt_id: UUID, changes: DetailChanges) -> Details:
    """What the court's schedule asks for."""
    with ctx.db.transaction() as tx:
        return details.change(tx, debt_id, changes)


@router.post("/debts/{debt_id}/merge")
def merge_debt(ctx: Ctx, by: Caller, debt_id: UUID, into: OtherDebt) -> Change:
    """The two are one. This one's letters go to the `other`."""
    with _file_of(ctx, debt_id, by) as file:
        return file.merge(debt_id, into.other)


@router.post("/debts/{debt_id}/tell-apart")
def tell_debts_apart(ctx: Ctx, by: Caller, debt_id: UUID, body: OtherDebt) -> Change:
    """They are two, and are not marked again."""
    with _file_of(ctx, debt_id, by) as file:
        return file.tell_apart(debt_id, body.other)


@router.post("/debts/{debt_id}/split")
def split_debt(ctx: Ctx, by: Caller, debt_id: UUID, split: Split) -> Change:
    with _file_of(ctx, debt_id, by) as file:
        return file.split(debt_id, split.inquiry_ids, split.other)


@router.delete("/debts/{debt_id}")
def remove_debt(ctx: Ctx, by: Caller, debt_id: UUID) -> Change:
    """Take a mistaken debt and its letters out of the file. Its bookings are kept, and count nowhere."""
    with _file_of(ctx, debt_id, by) as file:
        return file.remove_debt(debt_id)


@router.delete("/inquiries/{inquiry_id:path}")
def remove_inquiry(ctx: Ctx, by: Caller, inquiry_id: str) -> Change:
    """No import brings it back."""
    with ctx.queueing() as tx:
        return Regrouping(tx, Outbox(ctx.settings), register.client_of(tx, inquiry_id), by).remove_inquiry(
            inquiry_id
        )


@router.post("/changes/{change_id}/undo")
def undo_change(ctx: Ctx, by: Caller, change_id: UUID) -> Change:
    """One of a file's `changes`."""
    with ctx.db.transaction() as tx:
        undone = regrouping.undo(tx, Outbox(ctx.settings), change_id, by)
    with ctx.queueing() as tx:
        casework.read_again(tx)
    return undone


@router.post("/proposals/{proposal_id}/confirm", status_code=204)
def confirm_proposal(ctx: Ctx, proposal_id: UUID, confirmation: Confirmation | None = None) -> None:
    """Enter on the debt the title or security that a reply has mentioned."""
    with ctx.db.transaction() as tx:
        details.settle(tx, proposal_id, is_right=True, text=confirmation.text if confirmation else "")


@router.post("/proposals/{proposal_id}/dismiss", status_code=204)
def dismiss_proposal(ctx: Ctx, proposal_id: UUID) -> None:
    with ctx.db.transaction() as tx:
        details.settle(tx, proposal_id, is_right=False)


@router.post("/reviews/{review_id}/debt")
def add_debt_from_review(ctx: Ctx, by: Caller, review_id: UUID, debt: DebtFromALetter) -> Review:
    """The letter is about a debt that is on no list: add it, and book the letter on it."""
    with ctx.queueing() as tx:
        return casework.add_debt_from(tx, Outbox(ctx.settings), review_id, debt, by)


@contextmanager
def _file_of(ctx: Context, debt_id: UUID, by: str) -> Iterator[Regrouping]:
    with ctx.queueing() as tx:
        yield Regrouping(tx, Outbox(ctx.settings), regrouping.client_of(tx, debt_id), by)
