"""The API of the office's letters. Nothing goes out but through a `send`."""

from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query, Request
from fastapi.responses import StreamingResponse
from pydantic import AwareDatetime, BaseModel, Field

from app.api.accounts import audit
from app.api.auth import Caller
from app.api.context import Context, Ctx
from app.api.downloads import download
from app.api.language import for_caller
from app.api.paging import PAGE_SIZE, Limit, Page
from app.clients import register
from app.deliveries.outbox import Outbox
from app.letters import copies, drafts, releasing, store
from app.letters.drafts import Changes, Reminding, Wanted
from app.letters.model import Drafts, Letter, Letters, State

router = APIRouter(tags=["letters"])


class Chosen(BaseModel, extra="forbid"):
    ids: list[UUID] = Field(min_length=1, max_length=1000)


class Release(Chosen):
    seen_at: AwareDatetime | None = Field(None, description="It is refused if a draft has been edited since.")


class Printing(BaseModel):
    ids: list[UUID] = Field([], max_length=copies.MOST_IN_A_PDF, description="By default, those that wait.")
    client: str | None = None
    both_sides: bool = Field(False, description="Adds blank pages, so that no two letters share a sheet.")


@router.post("/clients/{client:path}/letters/send")
def send_clients_letters(ctx: Ctx, by: Caller, client: str, chosen: Release) -> Letters:
    """Release these drafts, all or none. One that has been released already is not sent again."""
    return _release(ctx, chosen, by, client)


@router.post("/clients/{client:path}/letters")
def draft_letters(ctx: Ctx, request: Request, by: Caller, client: str, wanted: Wanted) -> Drafts:
    """One for each creditor that needs this letter. It is refused if every one of them lacks a value."""
    with ctx.db.transaction() as tx:
        drafted = drafts.refuse_if_all_stopped(drafts.draft(tx, ctx.settings, client, wanted, by))
    return _in_the_callers_words(request, drafted)


@router.get("/clients/{client:path}/letters")
def list_clients_letters(ctx: Ctx, by: Caller, client: str) -> Letters:
    """Drafts, and all that has gone out."""
    with ctx.db.transaction() as tx:
        audit.record(tx, by, "list_letters", register.person(tx, client).client)
        return Letters(items=store.of_client(tx, client))


@router.post("/reminders/letters")
def draft_reminders(ctx: Ctx, request: Request, by: Caller, wanted: Reminding | None = None) -> Drafts:
    """For every client, from the list of the unanswered."""
    return _in_the_callers_words(request, drafts.remind_all(ctx.db, ctx.settings, wanted or Reminding(), by))


@router.get("/letters")
def list_letters(
    ctx: Ctx, state: State | None = None, limit: Limit = PAGE_SIZE, cursor: UUID | None = None
) -> Page[Letter]:
    with ctx.db.statements() as connection:
        return store.page(connection, state, limit, cursor)


@router.post("/letters/send")
def send_letters(ctx: Ctx, by: Caller, chosen: Release) -> Letters:
    """Release drafts of any clients, all or none."""
    return _release(ctx, chosen, by, None)


@router.get("/letters/print", response_class=StreamingResponse)
def print_letters(ctx: Ctx, by: Caller, query: Annotated[Printing, Query()]) -> StreamingResponse:
    """One PDF of released letters on paper. They wait to be printed until they are marked as posted."""
    pdf = copies.for_printing(ctx.db, query.ids, query.client, by, both_sides=query.both_sides)
    return download(iter([pdf]), "letters.pdf", copies.PDF)


@router.post("/letters/posted")
def mark_letters_posted(ctx: Ctx, chosen: Chosen) -> Letters:
    with ctx.db.transaction() as tx:
        return Letters(items=copies.mark_posted(tx, chosen.ids))


@router.get("/letters/{letter_id}")
def open_letter(ctx: Ctx, by: Caller, letter_id: UUID) -> Letter:
    with ctx.db.transaction() as tx:
        letter = store.get(tx, letter_id)
        audit.record(tx, by, "open_letter", letter.client)
    return letter


@router.get("/letters/{letter_id}/copy", response_class=StreamingResponse)
def download_letter(ctx: Ctx, by: Caller, letter_id: UUID) -> StreamingResponse:
    """The mail or the PDF, exactly as it went out. Of a draft, a PDF that is marked as one."""
    copy = copies.of(ctx.db, ctx.settings, letter_id, by)
    return download(iter([copy.content]), copy.name, copy.media_type)


@router.post("/letters/{letter_id}/cancel")
def cancel_letter(ctx: Ctx, by: Caller, letter_id: UUID) -> Letter:
    """One that has been released, and still waits to be sent or printed."""
    with ctx.db.transaction() as tx:
        return releasing.cancel(tx, letter_id, by)


@router.patch("/letters/{letter_id}")
def edit_draft(ctx: Ctx, by: Caller, letter_id: UUID, changes: Changes) -> Letter:
    with ctx.db.transaction() as tx:
        return drafts.edit(tx, ctx.settings, letter_id, changes, by)


@router.delete("/letters/{letter_id}", status_code=204)
def discard_draft(ctx: Ctx, letter_id: UUID) -> None:
    with ctx.db.transaction() as tx:
        drafts.discard(tx, letter_id)


def _release(ctx: Context, chosen: Release, by: str, client: str | None) -> Letters:
    with ctx.queueing() as tx:
        return Letters(
            items=releasing.release(tx, Outbox(ctx.settings), chosen.ids, by, client, chosen.seen_at)
        )


def _in_the_callers_words(request: Request, drafted: Drafts) -> Drafts:
    for one in drafted.stopped:
        one.detail = for_caller(request, one.detail)
    return drafted
