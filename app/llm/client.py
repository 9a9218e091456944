"""Ask the configured model a question. Importing this loads no SDK; `connect` loads the one that is set."""

import json
from dataclasses import dataclass, replace
from typing import Any

from app.jobs.attempt import Attempt
from app.llm.budget import BULK, Budget
from app.llm.gate import Call, Gate, OnHold, was_cut_off
from app.llm.model import CutOff, Malformed, Question
from app.llm.provider import Answer, Provider
from app.settings import BadSettings, Settings


@dataclass(frozen=True)
class Llm:
    provider: Provider
    gate: Gate

    @property
    def largest_call(self) -> int:
        return self.gate.budget.largest_call

    def cost(self, question: Question) -> int:
        return self.provider.estimate(question)

    def ask(self, attempt: Attempt, question: Question, *, rank: int = BULK) -> dict[str, Any]:
        """The answer, valid by the question's schema. Let a `Wait` propagate: the job runs again in turn."""
        roomier = self.with_more_room(question)
        # The job may have had to wait for its turn since the cut-off.
        if not (roomier and was_cut_off(attempt, question.purpose)):
            try:
                return self._ask(attempt, question, rank)
            except CutOff:
                if not roomier:
                    raise
        return self._ask(attempt, roomier, rank)

    def with_more_room(self, question: Question) -> Question | None:
        """As much of its `more_room` as one call may have."""
        room = min(question.more_room, question.max_output_tokens + self.largest_call - self.cost(question))
        return replace(question, max_output_tokens=room) if room > question.max_output_tokens else None

    def _ask(self, attempt: Attempt, question: Question, rank: int) -> dict[str, Any]:
        provider = self.provider
        tokens, if_it_fails = provider.estimate(question), provider.charge(question, None)
        call = Call(
            question.purpose,
            provider.name,
            provider.host,
            provider.model,
            tokens,
            if_it_fails,
            len(question.images),
        )
        with self.gate.passing(attempt, call, rank):
            answer = provider.send(question)
            call.usage, call.charged = answer.usage, provider.charge(question, answer.usage)
            return parsed(answer, question.schema)


def parsed(answer: Answer, schema: dict[str, Any]) -> dict[str, Any]:
    """A local server may not enforce the schema."""
    import jsonschema

    if answer.fault:
        raise answer.fault
    try:
        said: dict[str, Any] = json.loads(answer.text)
        jsonschema.Draft202012Validator(schema).validate(said)
    except (ValueError, RecursionError, jsonschema.ValidationError):
        raise Malformed from None
    return said


def connect(settings: Settings, on_hold: OnHold) -> Llm | None:
    """`on_hold` is told, once for each cause, that no call can succeed until a person acts."""
    provider: Provider
    if settings.llm_provider == "anthropic":
        from app.llm.claude import Claude

        provider = Claude(settings.llm_model, *access(settings, "anthropic"))
    elif settings.llm_provider == "openai":
        from app.llm.chat_completions import ChatCompletions

        provider = ChatCompletions(settings.llm_model, *access(settings, "openai"))
    else:
        return None
    limits = settings.llm_rate_limit_rpm, settings.llm_rate_limit_tpm, settings.llm_daily_tokens
    budget = Budget(f"{provider.name}:{provider.model}", *limits)
    return Llm(provider, Gate(budget, on_hold, hold_seconds=max(settings.max_backoff_seconds, 1)))


def access(settings: Settings, provider: str) -> tuple[str, str | None, float]:
    """The key, the base URL and the time-out."""
    key, base_url = getattr(settings, f"{provider}_api_key"), getattr(settings, f"{provider}_base_url")
    if not (key or base_url):
        raise BadSettings(
            f"{provider.upper()}_API_KEY is not set. Set it, or the base URL of a server that needs none."
        )
    timeout = min(settings.llm_timeout_seconds, settings.job_timeout_seconds * 0.9)
    return key.get_secret_value() if key else "unused", base_url, timeout
