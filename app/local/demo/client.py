"""The demo's side of the conversation: plain HTTP, signed as a mail gateway or Zendesk would sign it."""

import base64
import hashlib
import hmac
import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import httpx2
from standardwebhooks import Webhook

from app.errors import Unavailable
from app.jobs.states import OPEN, Status

_UNFINISHED = (Status.RECEIVED, *OPEN)
# The server is on loopback, where a proxy from the environment could not find it.
_HTTP = httpx2.Client(trust_env=False, timeout=30, headers={"Connection": "close"})


@dataclass(frozen=True)
class Client:
    address: str
    webhook_secret: str
    api_token: str

    def add_inquiries(self, csv: bytes) -> None:
        self._call("/api/v1/inquiries", self._bearer() | {"Content-Type": "text/csv"}, csv)

    def post_mail(self, delivery_id: str, mail: bytes) -> str:
        """Returns the job's id, as `post_ticket` does."""
        now = datetime.now(UTC)
        headers = {
            "Content-Type": "message/rfc822",
            "webhook-id": delivery_id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": Webhook(self.webhook_secret).sign(delivery_id, now, mail),
        }
        return str(self._call("/webhooks/email", headers, mail)["job_id"])

    def post_ticket(self, ticket: bytes) -> str:
        now = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"
        digest = hmac.digest(self.webhook_secret.encode(), now.encode() + ticket, hashlib.sha256)
        headers = {
            "Content-Type": "application/json",
            "X-Zendesk-Webhook-Signature": base64.b64encode(digest).decode(),
            "X-Zendesk-Webhook-Signature-Timestamp": now,
        }
        return str(self._call("/webhooks/zendesk", headers, ticket)["job_id"])

    def finished_job(self, job_id: str, interrupted: Callable[[float], bool | None] = time.sleep) -> Any:
        """The job once it has ended, or as it stands after a minute. `interrupted` waits between looks."""
        deadline = time.monotonic() + 60
        while (job := self.get(f"jobs/{job_id}"))["status"] in _UNFINISHED and time.monotonic() < deadline:
            if interrupted(0.05):
                raise KeyboardInterrupt
        return job

    def get(self, route: str) -> Any:
        return self._call(f"/api/v1/{route}", self._bearer())

    def send(self, method: str, route: str, body: object) -> Any:
        headers = self._bearer() | {"Content-Type": "application/json"}
        return self._call(f"/api/v1/{route}", headers, json.dumps(body).encode(), method)

    def upload(self, pdf: bytes) -> str:
        return str(self._call("/api/v1/replies?name=letter.pdf", self._bearer(), pdf)["job_id"])

    def _bearer(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.api_token}"}

    def _call(
        self, path: str, headers: dict[str, str], body: bytes | None = None, method: str = "POST"
    ) -> Any:
        answer = _HTTP.request(
            "GET" if body is None else method, self.address + path, headers=headers, content=body
        )
        if not answer.is_success:
            raise Unavailable(f"{path} answered {answer.status_code}: {answer.text}")
        return answer.json()
