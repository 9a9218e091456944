"""What the budget and the client need of a provider. Each is a module of its own, as each SDK is heavy."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from types import ModuleType
from typing import Protocol

from app.jobs.errors import JobError, Transient
from app.llm import faults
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

    def check(self) -> None:
        """Raise unless the key is good and the model is there. Costs no tokens."""

    def send(self, question: Question) -> Answer:
        """One request, never repeated. Raises what `faults.judge` returns."""


def input_tokens(question: Question) -> int:
    characters = len(question.instructions) + len(question.text.encode()) + len(json.dumps(question.schema))
    return round(characters / _CHARACTERS_A_TOKEN) + _TOKENS_AN_IMAGE * len(question.images)


@contextmanager
def judging_errors(sdk: ModuleType) -> Iterator[None]:
    """The two SDKs name their errors alike, but share no class."""
    try:
        yield
    except sdk.APIStatusError as error:
        raise faults.judge(error.status_code, error.body, error.response.headers) from None
    except sdk.APITimeoutError:
        raise Transient("The provider did not answer within LLM_TIMEOUT_SECONDS.") from None
    except sdk.APIConnectionError:
        raise Transient("The provider could not be reached. Check the network and the base URL.") from None
    except ValueError:  # it said JSON and was not
        raise not_an_answer() from None


def not_an_answer() -> Transient:
    return Transient("Something other than the provider answered, such as a proxy. Check the base URL.")
