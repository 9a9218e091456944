"""What every answer tells the browser. A route that sets one of these headers itself keeps its own."""

from fastapi import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.api.cookies import is_https

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_ALWAYS = {
    "content-security-policy": POLICY,
    "x-content-type-options": "nosniff",
    "x-frame-options": "DENY",
    "referrer-policy": "same-origin",
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "permissions-policy": "camera=(), microphone=(), geolocation=()",
}


def for_answer_to(request: Request) -> dict[str, str]:
    is_static = request.scope["path"].startswith("/static/")
    headers = _ALWAYS | {"cache-control": "no-cache" if is_static else "no-store"}
    if is_https(request):
        headers["strict-transport-security"] = "max-age=31536000"
    return headers


class SecurityHeaders:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                own = dict(message["headers"])
                ours = (
                    (name.encode(), text.encode()) for name, text in for_answer_to(Request(scope)).items()
                )
                message["headers"] = [*message["headers"], *(pair for pair in ours if pair[0] not in own)]
            await send(message)

        await self._app(scope, receive, send_with_headers)
