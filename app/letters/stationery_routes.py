"""The API of what letters are made from: templates, the letterhead, and each client's authority."""

from fastapi import APIRouter, Request
from fastapi.responses import StreamingResponse
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool

from app.api import bodies
from app.api.accounts import audit
from app.api.auth import Administrator, Caller
from app.api.context import Ctx
from app.api.downloads import download
from app.letters import authorities, copies, letterhead, templates
from app.letters.authorities import Authority
from app.letters.letterhead import Letterhead
from app.letters.model import Purpose
from app.letters.templates import Template, Wording
from app.spreadsheets import Language

router = APIRouter(tags=["letters"])


class Templates(BaseModel):
    items: list[Template]


@router.get("/letter-templates")
def list_templates(ctx: Ctx) -> Templates:
    with ctx.db.statements() as connection:
        return Templates(items=templates.every(connection))


@router.put("/letter-templates/{letter}/{language}")
def change_template(
    ctx: Ctx, by: Administrator, letter: Purpose, language: Language, wording: Wording
) -> Template:
    """Drafts that are there already stay as they are, until they are drafted again."""
    with ctx.db.transaction() as tx:
        return templates.put(tx, letter, language, wording, by)


@router.delete("/letter-templates/{letter}/{language}")
def reset_template(ctx: Ctx, _: Administrator, letter: Purpose, language: Language) -> Template:
    """Go back to Sortroom's own wording."""
    with ctx.db.transaction() as tx:
        return templates.reset(tx, letter, language)


@router.get("/letterhead")
def show_letterhead(ctx: Ctx) -> Letterhead:
    with ctx.db.statements() as connection:
        return letterhead.stored(connection)


@router.put("/letterhead")
def change_letterhead(ctx: Ctx, _: Administrator, new: Letterhead) -> Letterhead:
    with ctx.db.transaction() as tx:
        return letterhead.put(tx, new)


@router.put("/clients/{client:path}/authority", openapi_extra={"requestBody": bodies.A_FILE})
async def store_authority(ctx: Ctx, by: Caller, request: Request, client: str) -> Authority:
    """A PDF, a scan or a photo, as the body or as the form's `file`. It takes the place of an earlier one."""

    def store(upload: bytes) -> Authority:
        enclosure = authorities.prepared(upload)
        with ctx.db.transaction() as tx:
            return authorities.store(tx, client, enclosure, by)

    bodies.allow(request, authorities.LARGEST)
    async with bodies.one_file(request) as (file, _):
        return await run_in_threadpool(lambda: store(file.read()))


@router.get("/clients/{client:path}/authority", response_class=StreamingResponse)
def download_authority(ctx: Ctx, by: Caller, client: str) -> StreamingResponse:
    with ctx.db.transaction() as tx:
        content = authorities.of_client(tx, client)
        audit.record(tx, by, "open_authority", client)
    return download(iter([content]), "authority.pdf", copies.PDF)


@router.delete("/clients/{client:path}/authority", status_code=204)
def withdraw_authority(ctx: Ctx, client: str) -> None:
    with ctx.db.transaction() as tx:
        authorities.withdraw(tx, client)
