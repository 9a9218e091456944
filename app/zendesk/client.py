"""Signed-in calls to Zendesk. Each fault is raised as what it means for a job: wait, hold, retry or fail."""

import base64
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from typing import Any

import httpx2

from app import retry_after
from app.errors import Unavailable
from app.fetching import Home
from app.jobs.errors import Hold, Permanent, Throttled, Transient
from app.settings import Settings
from app.zendesk.errors import Changed, Forbidden, Gone, Rejected

Json = dict[str, Any]

TIMEOUT = httpx2.Timeout(20, connect=5)
SHORTEST_TOKEN_SECONDS = 300
MOST_PAGES = 200  # A ticket holds 5,000 comments at most, which is 50 pages.


class Client:
    """Threads may share one."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        url = httpx2.URL(settings.zendesk_url or "")
        self.home = Home(url, self._credentials)
        self.hold_seconds = max(settings.max_backoff_seconds, 1)
        self._http = httpx2.Client(base_url=url, timeout=TIMEOUT, headers={"Accept": "application/json"})
        self._signing_in = threading.Lock()
        self._token, self._renew_at = "", 0.0
        self._paused_until: dict[str, float] = {}

    def close(self) -> None:
        self._http.close()

    def get(self, path: str, query: Json | None = None, *, quota: str = "reads") -> Json:
        return self._call("GET", path, quota, params=query)

    def put(self, path: str, body: Json) -> Json:
        return self._call("PUT", path, "updates", json=body)

    def post(self, path: str, body: Json, *, idempotency_key: str) -> Json:
        return self._call("POST", path, "updates", {"Idempotency-Key": idempotency_key}, json=body)

    def upload(self, name: str, content: bytes, media_type: str) -> Json:
        return self._call(
            "POST",
            "/uploads",
            "updates",
            {"Content-Type": media_type},
            params={"filename": name},
            content=content,
        )

    def every(self, path: str, name: str, query: Json | None = None) -> Iterator[Json]:
        """The items of a list, whether it pages by cursor or by `next_page`."""
        query = query or {}
        for _ in range(MOST_PAGES):
            page = self.get(path, query)
            with expecting():
                yield from page[name]
                if (page.get("meta") or {}).get("has_more"):
                    query = query | {"page[after]": page["meta"]["after_cursor"]}
                elif page.get("next_page") and page[name] and not page.get("end_of_stream"):
                    # Only its query, so that no answer can send our credentials elsewhere.
                    query = query | dict(httpx2.URL(page["next_page"]).params)
                else:
                    return
        raise Permanent(f"A list of Zendesk's {name} runs past {MOST_PAGES} pages. Look at the ticket.")

    def forget_token(self) -> None:
        self._renew_at = 0

    def refused(self) -> Hold:
        names = (
            "ZENDESK_CLIENT_ID and ZENDESK_CLIENT_SECRET"
            if self._settings.zendesk_client_id
            else "ZENDESK_EMAIL and ZENDESK_API_TOKEN, or move to OAuth: API tokens stop on 2027-04-30"
        )
        return Hold(f"Zendesk refuses the credentials. Check {names}.", self.hold_seconds)

    def _call(self, method: str, path: str, quota: str, headers: Json | None = None, **content: Any) -> Json:
        def send() -> httpx2.Response:
            return self._send(
                method, f"/api/v2{path}", quota, headers=self._credentials() | (headers or {}), **content
            )

        response = send()
        if response.status_code == 401 and self._settings.zendesk_client_id:
            self.forget_token()
            response = send()
        match response.status_code:
            case 401:
                raise self.refused()
            case 403:
                raise Forbidden(
                    "Zendesk denies access. Check ZENDESK_SCOPE, and that our user may see all tickets.",
                    self.hold_seconds,
                )
            case 404 | 410:
                raise Gone(f"Zendesk has nothing at {path}. If it was not deleted, check ZENDESK_URL.")
            case 409:
                raise Changed("The ticket kept changing in Zendesk.")
            case 422 if method == "PUT":
                is_closed = "closed prevents ticket update" in response.text
                raise Rejected("The ticket is closed." if is_closed else "The ticket takes no more changes.")
            case 422 if path == "/tickets":
                raise Rejected(
                    "Zendesk refused the ticket. The mail address may be invalid, or suspended there."
                )
            case status if status >= 400:
                raise Permanent(f"Zendesk answered {status} to {method} {path}.")
        return _json(response)

    def _send(self, method: str, path: str, quota: str, **content: Any) -> httpx2.Response:
        # One 429 speaks for every job of this process that would draw on the same quota.
        if (pause := self._paused_until.get(quota, 0) - time.monotonic()) > 0:
            raise Throttled("waiting for Zendesk's rate limit", pause)
        try:
            response = self._http.request(method, path, **content)
        except httpx2.HTTPError as error:
            raise Transient(f"Zendesk does not answer ({type(error).__name__}). Check ZENDESK_URL.") from None
        if response.status_code == 429:
            pause = retry_after.or_a_minute(response.headers)
            self._paused_until[quota] = time.monotonic() + pause
            raise Throttled("waiting for Zendesk's rate limit", pause)
        if response.is_server_error or response.status_code == 408:
            raise Transient(f"Zendesk answered {response.status_code}. Try again later.")
        if response.is_redirect:
            raise Hold("Zendesk redirects. Set ZENDESK_URL to the account's own address.", self.hold_seconds)
        return response

    def _credentials(self) -> dict[str, str]:
        settings = self._settings
        if settings.zendesk_api_token and not settings.zendesk_client_id:
            login = f"{settings.zendesk_email}/token:{settings.zendesk_api_token.get_secret_value()}"
            return {"Authorization": f"Basic {base64.b64encode(login.encode()).decode()}"}
        with self._signing_in:
            if time.monotonic() >= self._renew_at:
                self._sign_in()
            return {"Authorization": f"Bearer {self._token}"}

    def _sign_in(self) -> None:
        secret = self._settings.zendesk_client_secret
        grant = {
            "grant_type": "client_credentials",
            "client_id": self._settings.zendesk_client_id,
            "client_secret": secret and secret.get_secret_value(),
            "scope": self._settings.zendesk_scope,
        }
        response = self._send("POST", "/oauth/tokens", "tokens", json=grant)
        if not response.is_success:
            raise self.refused()
        with expecting():
            token = _json(response)
            self._token = token["access_token"]
            self._renew_at = time.monotonic() + 0.8 * float(token.get("expires_in") or SHORTEST_TOKEN_SECONDS)


@contextmanager
def expecting() -> Iterator[None]:
    """Around code that takes an answer apart. An odd one is most often a proxy's or a maintenance page."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError):
        raise Transient("The answer is not what Zendesk's API gives. Check ZENDESK_URL.") from None


def _json(response: httpx2.Response) -> Json:
    with expecting():
        return {**response.json()}


@lru_cache(maxsize=1)
def connect(settings: Settings) -> Client | None:
    """This process's client, or None where Zendesk is not set up. Nothing connects before the first call."""
    return Client(settings) if settings.has_zendesk else None


def own_user(client: Client) -> Json:
    with expecting():
        user: Json = client.get("/users/me")["user"]
        if not user.get("id"):  # To a stranger this route answers 200, with an anonymous user.
            raise client.refused()
    return user


def check(settings: Settings) -> str:
    """What is fine, for `sortroom doctor`. It changes nothing, so the right to write is not tried."""
    if not settings.has_zendesk:
        raise Unavailable("Zendesk is not set up. Set ZENDESK_URL, ZENDESK_CLIENT_ID and its secret.")
    with closing(Client(settings)) as client:
        user = own_user(client)
        if user.get("role") == "end-user":
            raise Unavailable("Sortroom's Zendesk user is an end user. Make it an admin.")
        if settings.zendesk_sweep_seconds:
            try:
                client.get("/incremental/ticket_events", {"start_time": int(time.time()) - 120})
            except Forbidden:
                raise Unavailable(
                    "Zendesk denies its event export, so lost webhooks go unnoticed. Make our user an admin."
                ) from None
    how = "OAuth" if settings.zendesk_client_id else "API token, which stops on 2027-04-30"
    return f"signed in as user {user['id']} by {how}"
