"""Cookies that no script can read. Without a lifetime, one lasts until the browser is closed."""

import re
from dataclasses import dataclass
from datetime import timedelta

from fastapi import Request, Response

from app.api.accounts import hashing, throttle


def is_https(request: Request) -> bool:
    """Behind a proxy that ends TLS, PUBLIC_URL may be all that says so."""
    public_url: str = request.app.state.context.settings.public_url or ""
    return request.scope["scheme"] == "https" or public_url.lower().startswith("https:")


@dataclass(frozen=True)
class Cookie:
    name: str
    lifetime: timedelta | None = None

    def read(self, request: Request) -> str:
        return request.cookies.get(self._name_for(request), "")

    def kept_or_new(self, request: Request) -> str:
        """The secret that the browser holds, or else one to give it."""
        kept = self.read(request)
        return kept if re.fullmatch(r"[\w-]{43}", kept, re.ASCII) else hashing.new_secret()

    def give(self, request: Request, response: Response, value: str) -> None:
        # Lax, not strict: a link in a note or a mail should open signed in.
        name, seconds = self._name_for(request), int(self.lifetime.total_seconds()) if self.lifetime else None
        response.set_cookie(name, value, seconds, httponly=True, samesite="lax", secure=is_https(request))

    def take_back(self, request: Request, response: Response) -> None:
        response.delete_cookie(self._name_for(request), httponly=True, secure=is_https(request))

    def _name_for(self, request: Request) -> str:
        # With the prefix, a browser lets no neighbouring subdomain set it.
        return f"__Host-{self.name}" if is_https(request) else self.name


SESSION = Cookie("sortroom_session")
SIGN_IN_FORM = Cookie("sortroom_form")
BROWSER = Cookie("sortroom_browser", throttle.KNOWN_FOR)  # it lets nobody in, and only picks their count
