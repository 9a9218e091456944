"""Hand in a mail or a letter through the API."""

from fastapi import APIRouter, Request
from starlette.concurrency import run_in_threadpool

from app.api import bodies
from app.api.context import Ctx
from app.intake.files import accept_file
from app.replies.accept import Receipt

router = APIRouter(tags=["intake"])


@router.post("/replies", openapi_extra={"requestBody": bodies.A_FILE})
async def add_reply(ctx: Ctx, request: Request, name: str = "") -> Receipt:
    """Any mail or letter, as the body or as the form's `file`. `name` is the file name to show."""
    bodies.allow(request, ctx.settings.max_upload_bytes)
    async with bodies.one_file(request) as (file, its_name):
        receipt = await run_in_threadpool(accept_file, ctx.db, file, name or its_name)
    ctx.wake_replies()
    return receipt
