"""Post a booking or a deadline to the office's own system, signed as standardwebhooks.com says."""

import json
from datetime import UTC, datetime

import httpx2
from standardwebhooks import Webhook

from app import retry_after
from app.jobs.attempt import Attempt
from app.jobs.errors import Permanent, Refused, Throttled, Transient
from app.logs import describe
from app.settings import Settings

TIMEOUT_SECONDS = 15
_UNAVAILABLE = (502, 503, 504)


def send(settings: Settings, attempt: Attempt) -> None:
    if not (settings.callback_url and settings.callback_secret):
        raise Permanent("CALLBACK_URL is not set for this worker. Set it, then retry the job.")
    body = json.dumps(attempt.job.payload["body"], ensure_ascii=False).encode()
    message_id, now = str(attempt.job.id), datetime.now(UTC)
    headers = {
        "content-type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(settings.callback_secret.get_secret_value()).sign(message_id, now, body),
    }
    try:
        # Streamed, so that the answer's body is never read, however long it is.
        with httpx2.stream(
            "POST", settings.callback_url, content=body, headers=headers, timeout=TIMEOUT_SECONDS
        ) as answer:
            status, pause = answer.status_code, retry_after.asked(answer.headers)
    except httpx2.HTTPError as error:
        raise Transient(
            f"The callback could not be reached ({describe(error)}). Check CALLBACK_URL."
        ) from None
    if status == 410:
        raise Permanent("The callback answered 410: it wants no more. Unset or change CALLBACK_URL.")
    if status == 429:
        raise Throttled("the callback asks us to wait", max(pause or settings.min_backoff_seconds, 0.1))
    if not 200 <= status < 300:
        raise (Transient if status in _UNAVAILABLE else Refused)(
            f"The callback answered {status}. Look at its log; redirects are not followed.", pause
        )
