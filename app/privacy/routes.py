"""The API of data protection. All that removes, or lifts a hold, is an administrator's."""

from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Depends, Query
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from app.api.auth import Caller, administrator
from app.api.context import Ctx
from app.api.downloads import download
from app.clients import mentions, register
from app.clients.exports import archive
from app.clients.fields import Words
from app.clients.register import Hold
from app.deliveries.outbox import Outbox
from app.errors import BadInput
from app.privacy import disclosure, erasure, retention
from app.privacy.erasure import Erasure, Remains
from app.privacy.finding import Item
from app.privacy.retention import Expired

router = APIRouter(tags=["privacy"])

_ADMINISTRATORS = [Depends(administrator)]


class DryRun(BaseModel, extra="forbid"):  # A misspelt `dry_run` must not remove anything.
    dry_run: bool = Field(False, description="Report what would go, and remove nothing.")


class Confirmation(BaseModel, extra="forbid"):
    confirm: str = Field(description="The client's reference once more.")


class Owner(BaseModel, extra="forbid"):
    client: Words


class Reason(BaseModel, extra="forbid"):
    why: Words


@router.get("/clients/{client:path}/data", response_class=StreamingResponse)
def export_client(ctx: Ctx, by: Caller, client: str) -> StreamingResponse:
    """A ZIP of all that is held on the client, with nothing of another's."""
    name = f"client-{archive.slug(client)}.zip"
    return download(disclosure.export(ctx.db, client, by), name, archive.MEDIA_TYPE)


@router.get("/clients/{client:path}/erasure", dependencies=_ADMINISTRATORS)
def preview_erasure(ctx: Ctx, client: str) -> Erasure:
    """What an erasure would remove."""
    with ctx.db.transaction() as tx:
        return erasure.erase(tx, Outbox(ctx.settings), client, dry_run=True)


@router.post("/clients/{client:path}/erasure", dependencies=_ADMINISTRATORS)
def erase_client(ctx: Ctx, client: str, confirmation: Confirmation) -> Erasure:
    """It cannot be undone."""
    if confirmation.confirm.strip() != client:
        raise BadInput("confirm: this is not the client's reference. Type it exactly as the file shows it.")
    with ctx.queueing() as tx:
        return erasure.erase(tx, Outbox(ctx.settings), client)


@router.put("/clients/{client:path}/hold")
def hold_client(ctx: Ctx, by: Caller, client: str, reason: Reason) -> Hold:
    """Keep the file from erasure, and its mail from expiry."""
    with ctx.db.transaction() as tx:
        return register.hold(tx, client, reason.why, by)


@router.delete("/clients/{client:path}/hold", status_code=204, dependencies=_ADMINISTRATORS)
def release_client(ctx: Ctx, client: str) -> None:
    with ctx.db.transaction() as tx:
        register.release(tx, client)


@router.get("/clients/{client:path}/mentions")
def list_mentions(ctx: Ctx, by: Caller, client: str) -> list[Item]:
    """Mail that only mentions the client, and so is in no export or erasure until a person links it."""
    with ctx.db.transaction() as tx:
        return disclosure.mentions_of(tx, ctx.settings, client, by)


@router.post("/replies/{job_id}/link", status_code=204)
def link_reply(ctx: Ctx, job_id: UUID, owner: Owner) -> None:
    """Say that this mail is a client's. Their export and erasure then take it."""
    with ctx.db.transaction() as tx:
        mentions.link(tx, job_id, owner.client)


@router.delete("/replies/{job_id}/link", status_code=204)
def unlink_reply(ctx: Ctx, job_id: UUID) -> None:
    """Take back the links that people have made. A booking's or a match's stay."""
    with ctx.db.transaction() as tx:
        mentions.unlink(tx, job_id)


@router.get("/jobs/{job_id}/erasure", dependencies=_ADMINISTRATORS)
def preview_job_erasure(ctx: Ctx, job_id: UUID) -> Remains:
    """What would stay of this job."""
    with ctx.db.statements() as connection:
        return erasure.remains_of(connection, job_id)


@router.delete("/jobs/{job_id}", status_code=204, dependencies=_ADMINISTRATORS)
def erase_job(ctx: Ctx, job_id: UUID) -> None:
    """Erase one reply or document. A reply that backs a booking keeps its figures and quotes."""
    with ctx.db.transaction() as tx:
        erasure.erase_job(tx, job_id)


@router.post("/retention", dependencies=_ADMINISTRATORS)
def apply_retention(ctx: Ctx, query: Annotated[DryRun, Query()]) -> Expired:
    """Remove now what is due. A worker does so by itself every six hours."""
    return retention.expire(ctx.db, ctx.settings, dry_run=query.dry_run)
