"""How long an HTTP answer asks us to wait."""

import math
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime


def asked(headers: Mapping[str, str]) -> float | None:
    """In seconds, up to an hour."""
    seconds = math.nan
    with suppress(KeyError, ValueError, TypeError):
        seconds = (parsedate_to_datetime(headers["retry-after"]) - datetime.now(UTC)).total_seconds()
    for name, unit in (("ratelimit-reset", 1), ("retry-after", 1), ("retry-after-ms", 0.001)):
        with suppress(KeyError, ValueError):
            seconds = float(headers[name]) * unit
    return min(max(seconds, 0), 3600) if math.isfinite(seconds) else None


def or_a_minute(headers: Mapping[str, str]) -> float:
    """At least a second, and a minute where the answer names no time."""
    seconds = asked(headers)
    return 60 if seconds is None else max(seconds, 1)
