"""Webhook signatures, checked on the raw bytes and as a stream, since a mail may be too large to hold."""

import base64
import binascii
import hmac
import time
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import IO

from app.errors import Unauthorized
from app.settings import MEGABYTE, Settings

STANDARD_MAX_AGE_SECONDS = 300


@dataclass(frozen=True)
class Signature:
    """What the headers claim: an HMAC-SHA256 over `prefix` and the body, in base64."""

    key: bytes
    prefix: str
    offered: list[str]

    def verify(self, body: IO[bytes]) -> None:
        mac = hmac.new(self.key, self.prefix.encode("latin-1"), "sha256")
        while chunk := body.read(MEGABYTE):
            mac.update(chunk)
        body.seek(0)
        expected = base64.b64encode(mac.digest())
        if not any(hmac.compare_digest(expected, one.encode()) for one in self.offered):
            raise Unauthorized(
                "The signature does not fit the body. Sign the exact bytes with WEBHOOK_SECRET."
            )


def zendesk(headers: Mapping[str, str], settings: Settings) -> Signature:
    # Zendesk's secret looks like base64, but is used as it is written.
    key = _secret(settings).encode()
    signature, timestamp = _required(
        headers, "x-zendesk-webhook-signature", "x-zendesk-webhook-signature-timestamp"
    )
    try:
        signed_at = datetime.fromisoformat(timestamp).timestamp()
    except (ValueError, OverflowError):
        raise Unauthorized("The signature's timestamp must look like 2026-01-15T09:30:00Z.") from None
    _check_age(signed_at, settings.zendesk_signature_max_age_seconds)
    return Signature(key, timestamp, [signature])


def standard(headers: Mapping[str, str], settings: Settings) -> Signature:
    """The scheme of standardwebhooks.com."""
    try:
        key = base64.b64decode(_secret(settings).removeprefix("whsec_") + "==")
    except (binascii.Error, ValueError):
        key = b""
    if not key:
        raise Unauthorized("WEBHOOK_SECRET is not base64, as this scheme needs. Change it, or send a token.")
    message_id, timestamp, signatures = _required(
        headers, "webhook-id", "webhook-timestamp", "webhook-signature"
    )
    if not (timestamp.isascii() and timestamp.isdigit()):
        raise Unauthorized("webhook-timestamp must be in Unix seconds.")
    _check_age(float(timestamp), STANDARD_MAX_AGE_SECONDS)
    offered = [one.removeprefix("v1,") for one in signatures.split() if one.startswith("v1,")]
    return Signature(key, f"{message_id}.{timestamp}.", offered)


def _secret(settings: Settings) -> str:
    if settings.webhook_secret is None:
        raise Unauthorized(
            "WEBHOOK_SECRET is not set on the server, so every signature is refused. Set it there."
        )
    return settings.webhook_secret.get_secret_value()


def _required(headers: Mapping[str, str], *names: str) -> list[str]:
    if missing := [name for name in names if not headers.get(name)]:
        raise Unauthorized(f"The request is not signed. Add the headers {', '.join(missing)}.")
    return [headers[name] for name in names]


def _check_age(signed_at: float, max_age: float) -> None:
    if abs(time.time() - signed_at) > max_age:
        raise Unauthorized(
            f"The signature's time is more than {max_age:g} s off. Sign again, or set the clock."
        )
