"""The two webhooks. A 200 means that the reply is committed; everything else is the worker's business."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import IO, Any, Literal
from uuid import UUID

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel

from app.api import auth, bodies
from app.api.context import Context, context_of
from app.intake import identity, signatures
from app.intake.signatures import Signature
from app.jobs.queue import Enqueued
from app.replies.accept import Source, accept
from app.settings import MEGABYTE
from app.zendesk import payloads

# Parsed in memory, unlike a mail. Zendesk itself cuts a comment off at 64 kB.
MAX_ZENDESK_BYTES = 4 * MEGABYTE

# Threads of their own, so that no slow export delays a reply. More would only contend for the interpreter.
_storing = ThreadPoolExecutor(4, thread_name_prefix="intake")

router = APIRouter(prefix="/webhooks", tags=["intake"])


class Receipt(BaseModel):
    job_id: UUID
    status: Literal["accepted", "duplicate"]


def _takes(media_type: str, schema: dict[str, Any]) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": {media_type: {"schema": schema}}}}


@router.post("/zendesk", response_model=Receipt, openapi_extra=_takes("application/json", payloads.schema()))
async def zendesk(request: Request) -> Response:
    """A trigger's JSON or a comment event, with Zendesk's signature."""
    ctx = await context_of(request)
    bodies.allow(request, MAX_ZENDESK_BYTES)
    signature = signatures.zendesk(request.headers, ctx.settings)
    return await _take(request, ctx, signature, Source.ZENDESK, lambda body: payloads.parse(body.read()).key)


@router.post(
    "/email",
    response_model=Receipt,
    openapi_extra=_takes("message/rfc822", {"type": "string", "format": "binary"}),
)
async def email(request: Request) -> Response:
    """A raw mail, with the API token or a Standard Webhooks signature."""
    ctx = await context_of(request)
    bodies.allow(request, ctx.settings.max_upload_bytes)
    signature = None
    if "webhook-signature" in request.headers:
        signature = signatures.standard(request.headers, ctx.settings)
    else:
        auth.check_token(ctx.settings, await auth.bearer(request))
    return await _take(request, ctx, signature, Source.MAIL, identity.mail_key)


async def _take(
    request: Request,
    ctx: Context,
    signature: Signature | None,
    source: Source,
    key_of: Callable[[IO[bytes]], str],
) -> Response:
    def verify_and_store(body: IO[bytes]) -> Enqueued:
        if signature:
            signature.verify(body)
        key = key_of(body)
        return accept(ctx.db, source, body, key=key)

    async with bodies.spooled(request) as body:
        job = await asyncio.get_running_loop().run_in_executor(_storing, verify_and_store, body)
    ctx.wake()
    receipt = Receipt(job_id=job.job_id, status="accepted" if job.is_new else "duplicate")
    return Response(receipt.model_dump_json(), media_type="application/json")
