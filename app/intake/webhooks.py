"""The two webhooks. A 200 means that the reply is committed; everything else is the worker's business."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import IO, Any

from fastapi import APIRouter, Request, Response

from app.api import auth, bodies
from app.api.accounts.model import Scope
from app.api.context import Context, context_of
from app.errors import Unauthorized
from app.intake import identity, signatures
from app.intake.signatures import Signature
from app.replies.accept import IGNORED, Receipt, Source, accept
from app.settings import MEGABYTE
from app.zendesk import payloads

# Parsed in memory, unlike a mail. Zendesk itself cuts a comment off at 64 kB.
MAX_ZENDESK_BYTES = 4 * MEGABYTE
# Zendesk signs with it until a webhook is saved, and publishes it.
ZENDESK_TEST_SECRET = b"dGhpc19zZWNyZXRfaXNfZm9yX3Rlc3Rpbmdfb25seQ=="

# Threads of their own, so that no slow export delays a reply. More would only contend for the interpreter.
_storing = ThreadPoolExecutor(4, thread_name_prefix="intake")

router = APIRouter(prefix="/webhooks", tags=["intake"])


def _takes(media_type: str, schema: dict[str, Any]) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": {media_type: {"schema": schema}}}}


@router.post("/zendesk", response_model=Receipt, openapi_extra=_takes("application/json", payloads.schema()))
async def zendesk(request: Request) -> Response:
    """A trigger's JSON or a comment event, with Zendesk's signature."""
    ctx = await context_of(request)
    bodies.allow(request, MAX_ZENDESK_BYTES, is_parsed=True)
    signature = signatures.zendesk(request.headers, ctx.settings)
    if signature.key == ZENDESK_TEST_SECRET and (ctx.settings.zendesk_url or "").startswith("https:"):
        raise Unauthorized(
            "WEBHOOK_SECRET is Zendesk's public test secret. Set it to the saved webhook's own."
        )

    def store(body: IO[bytes]) -> Receipt:
        if payloads.is_other_event(sent := body.read()):
            return IGNORED
        return accept(ctx.db, Source.ZENDESK, body, key=payloads.parse(sent).key)

    return await _take(request, ctx, signature, store)


@router.post(
    "/email",
    response_model=Receipt,
    openapi_extra=_takes("message/rfc822", {"type": "string", "format": "binary"}),
)
async def email(request: Request) -> Response:
    """A raw mail, with a token that has the scope `intake`, or a Standard Webhooks signature."""
    ctx = await context_of(request)
    bodies.allow(request, ctx.settings.max_upload_bytes)
    signature = None
    if "webhook-signature" in request.headers:
        signature = signatures.standard(request.headers, ctx.settings)
    else:
        (await auth.token_holder(ctx, await auth.bearer(request))).require(Scope.INTAKE)

    def store(body: IO[bytes]) -> Receipt:
        key = identity.mail_key(body)
        return accept(ctx.db, Source.MAIL, body, key=key)

    return await _take(request, ctx, signature, store)


async def _take(
    request: Request, ctx: Context, signature: Signature | None, store: Callable[[IO[bytes]], Receipt]
) -> Response:
    def verify_and_store(body: IO[bytes]) -> Receipt:
        if signature:
            signature.verify(body)
        return store(body)

    async with bodies.spooled(request) as body:
        receipt = await asyncio.get_running_loop().run_in_executor(_storing, verify_and_store, body)
    if receipt.job_id:
        ctx.wake_replies()
    return Response(receipt.model_dump_json(), media_type="application/json")
