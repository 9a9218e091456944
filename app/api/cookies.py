"""Cookies that no script can read, and that last until the browser is closed."""

from dataclasses import dataclass

from fastapi import Request, Response


def is_https(request: Request) -> bool:
    """Behind a proxy that ends TLS, PUBLIC_URL may be all that says so."""
    public_url: str = request.app.state.context.settings.public_url or ""
    return request.scope["scheme"] == "https" or public_url.lower().startswith("https:")


@dataclass(frozen=True)
class Cookie:
    name: str

    def read(self, request: Request) -> str:
        return request.cookies.get(self._name_for(request), "")

    def give(self, request: Request, response: Response, value: str) -> None:
        # Lax, not strict: a link in a note or a mail should open signed in.
        name = self._name_for(request)
        response.set_cookie(name, value, httponly=True, samesite="lax", secure=is_https(request))

    def take_back(self, request: Request, response: Response) -> None:
        response.delete_cookie(self._name_for(request), httponly=True, secure=is_https(request))

    def _name_for(self, request: Request) -> str:
        # With the prefix, a browser lets no neighbouring subdomain set it.
        return f"__Host-{self.name}" if is_https(request) else self.name


SESSION = Cookie("sortroom_session")
SIGN_IN_FORM = Cookie("sortroom_form")
