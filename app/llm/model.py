"""A question for a model, whichever provider answers it, and the ways in which that can come to nothing."""

from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from app.jobs.errors import Permanent


@dataclass(frozen=True)
class Question:
    purpose: str
    """One word, recorded with the call."""

    instructions: str
    text: str
    """The user's material. It is sent apart from the instructions, as data."""

    schema: dict[str, Any]
    """Of the answer. Both providers need closed objects with every field required, and no bounds."""

    max_output_tokens: int
    """Size it to the task: OpenAI charges the budget for all of it."""

    images: tuple[bytes, ...] = ()
    """JPEG."""

    more_room: int = 0
    """If set, an answer that was cut off is asked for once more, with this many output tokens."""


def closed(properties: dict[str, Any]) -> dict[str, Any]:
    """The schema of an object, as both providers want it."""
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }


class Used(BaseModel):
    """What one run of a command has cost."""

    calls: int
    input_tokens: int
    output_tokens: int

    def __str__(self) -> str:
        tokens = f"{self.input_tokens:,} tokens in and {self.output_tokens:,} out"
        return f"Calls to the model: {self.calls:,}, with {tokens}."


class NoAnswer(Permanent):
    """Asking the same again would not help."""

    def __init__(self, reason: str | None = None) -> None:
        super().__init__(reason or self.__doc__)


class TooLong(NoAnswer):
    """The text is too long for the model's context, or for a minute's budget."""


class CutOff(NoAnswer):
    """The model's answer was cut off."""


class Refused(NoAnswer):
    """The model declined to answer."""


class Malformed(NoAnswer):
    """The model's answer does not fit the schema."""
