"""What a provider's error means for the job. The status alone does not say: a 429 may mean "no money"."""

import re
from collections.abc import Mapping

from app import retry_after
from app.errors import SortroomError
from app.jobs.errors import Permanent, Transient
from app.llm.model import TooLong

DEFAULT_PAUSE_SECONDS = 10

_NO_MONEY = re.compile(
    r"insufficient_quota|credit.balance|spend(ing)?.limit|usage.limit|billing_error|billing_hard_limit", re.I
)
_TOO_LONG = re.compile(r"prompt is too long|context.(length|size|window|limit)|request.too.large", re.I)
# With a 429, these words are how some compatible providers ask for a pause.
_TOO_MANY_TOKENS = re.compile(r"too many tokens", re.I)
_SCHEMA_TOO_LARGE = re.compile(
    r"grammar is too large|schema is too complex|grammar compilation timed out", re.I
)


class TooFast(SortroomError):
    def __init__(self, seconds: float, token_limit: int | None) -> None:
        super().__init__("The provider asks us to slow down.")
        self.seconds = seconds
        self.token_limit = token_limit  # the account's own, where the provider names it


class Blocked(SortroomError):
    """No call can succeed until a person acts."""


def judge(status: int, body: object, headers: Mapping[str, str]) -> SortroomError:
    """The provider's own words are searched and never repeated, since they may quote the letter."""
    said = str(body)
    if status == 402 or (status in (400, 429) and _NO_MONEY.search(said)):
        return Blocked("The provider's credit or spending limit is used up. Raise it.")
    if status in (401, 403):
        return Blocked("The provider refuses the API key. Check it, and what it may use.")
    if status == 404:
        return Blocked("The provider does not know the model. Check LLM_MODEL and the base URL.")
    if status == 400 and _SCHEMA_TOO_LARGE.search(said):
        return Permanent(
            "The schema is too large for the provider's grammar. "
            "Give it fewer fields, above all fewer optional ones, and shorter lists of choices."
        )
    is_too_long = _TOO_LONG.search(said) or (status == 400 and _TOO_MANY_TOKENS.search(said))
    if status == 413 or (status in (400, 429) and is_too_long):
        return TooLong("The text is too long for the model, or for the provider's limit a minute.")
    if status == 429:
        pause = retry_after.asked(headers)
        return TooFast(DEFAULT_PAUSE_SECONDS if pause is None else pause, _token_limit(headers))
    if status in (200, 408, 409) or status >= 500:
        return Transient(f"The provider answered {status}.")
    return Permanent(f"The provider rejects the request ({status}). Check that LLM_MODEL takes JSON schemas.")


def _token_limit(headers: Mapping[str, str]) -> int | None:
    named = headers.get("anthropic-ratelimit-input-tokens-limit") or headers.get(
        "x-ratelimit-limit-tokens", ""
    )
    return int(named) if named.isdecimal() else None
