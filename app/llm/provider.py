"""What the budget and the client need of a provider. Each is a module of its own, as each SDK is heavy."""

import json
from dataclasses import dataclass
from typing import Protocol

from app.jobs.errors import JobError, Transient
from app.llm.model import Question

# German takes more tokens than the four characters a token that English does.
_CHARACTERS_A_TOKEN = 3.5
_TOKENS_AN_IMAGE = 1600


@dataclass(frozen=True)
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0

    @property
    def total(self) -> int:
        return self.input_tokens + self.output_tokens


@dataclass(frozen=True)
class Answer:
    text: str
    usage: Usage
    fault: JobError | None = None  # a refusal or a cut-off, which comes with status 200 and costs tokens


class Provider(Protocol):
    name: str
    host: str
    model: str

    def estimate(self, question: Question) -> int:
        """The tokens to take from the budget before the call."""

    def charge(self, question: Question, usage: Usage | None) -> int:
        """What the call counted against the provider's limit. Without usage, it failed."""

    def send(self, question: Question) -> Answer:
        """One request, never repeated. Raises what `faults.judge` returns."""


def input_tokens(question: Question) -> int:
    characters = len(question.instructions) + len(question.text.encode()) + len(json.dumps(question.schema))
    return round(characters / _CHARACTERS_A_TOKEN) + _TOKENS_AN_IMAGE * len(question.images)


def unreachable() -> Transient:
    return Transient("The provider could not be reached, or took longer than LLM_TIMEOUT_SECONDS.")


def not_an_answer() -> Transient:
    return Transient("Something other than the provider answered, such as a proxy. Check the base URL.")
