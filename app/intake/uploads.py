"""Hand in a mail or a letter through the API."""

from typing import Literal

from fastapi import APIRouter, Request
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool

from app.api import bodies
from app.api.context import Ctx
from app.intake.files import accept_file, is_like_the_inquiry_list
from app.replies.accept import Receipt

router = APIRouter(tags=["intake"])


class NotALetter(BaseModel):
    """Only with `unless_list`. Nothing was stored."""

    job_id: None = None
    status: Literal["inquiry_list"] = "inquiry_list"


@router.post("/replies", openapi_extra={"requestBody": bodies.A_FILE})
async def add_reply(
    ctx: Ctx, request: Request, name: str = "", unless_list: bool = False
) -> Receipt | NotALetter:
    """Any mail or letter, as the body or as the form's `file`. `name` is the file name to show.

    With `unless_list`, a table that looks like the office's inquiry list is not taken in.
    """
    bodies.allow(request, ctx.settings.max_upload_bytes)
    async with bodies.one_file(request) as (file, its_name):
        name = name or its_name
        if unless_list and await run_in_threadpool(is_like_the_inquiry_list, file, name):
            return NotALetter()
        receipt = await run_in_threadpool(accept_file, ctx.db, file, name)
    ctx.wake_replies()
    return receipt
