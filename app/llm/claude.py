"""Anthropic, through its SDK."""

import base64

import anthropic
from anthropic.types import ImageBlockParam, Message, OutputConfigParam, TextBlockParam

from app.llm import provider
from app.llm.model import CutOff, Malformed, Question, Refused, TooLong
from app.llm.provider import Answer, Usage

DEFAULT_MODEL = "claude-sonnet-5-6"

_FAULTS = {
    "refusal": Refused,
    "max_tokens": CutOff,
    "model_context_window_exceeded": TooLong,
    "schema_enforcement_failed": Malformed,
}


class Claude:
    name = "anthropic"

    def __init__(self, model: str | None, key: str, base_url: str | None, timeout: float) -> None:
        # Left to itself, the SDK retries by sleeping in our thread for as long as it is told.
        self._client = anthropic.Anthropic(api_key=key, base_url=base_url, timeout=timeout, max_retries=0)
        self._messages = self._client.messages  # loaded now, or the first call would miss its turn
        self.model = model or DEFAULT_MODEL
        self.host = self._client.base_url.host
        # Thinking is on by default, and shares `max_tokens` with the answer.
        self._effort: OutputConfigParam = {"effort": "low"}

    def estimate(self, question: Question) -> int:
        # Only the output that is produced counts, and most answers stay far below their cap.
        return provider.input_tokens(question) + question.max_output_tokens // 4

    def charge(self, question: Question, usage: Usage | None) -> int:
        return usage.total if usage else 0

    def check(self) -> None:
        with provider.judging_errors(anthropic):
            self._client.models.retrieve(self.model)

    def send(self, question: Question) -> Answer:
        content: list[ImageBlockParam | TextBlockParam] = [
            *map(_image, question.images),
            TextBlockParam(type="text", text=question.text),
        ]
        with provider.judging_errors(anthropic):
            try:
                message = self._create(question, content)
            except anthropic.BadRequestError as refusal:
                if "effort" not in str(refusal.body):
                    raise
                self._effort = {}  # An older model, which does not think unless it is told to.
                message = self._create(question, content)
        if not isinstance(message, Message) or not (message.usage and isinstance(message.content, list)):
            raise provider.not_an_answer()
        sent = message.usage.input_tokens + (message.usage.cache_creation_input_tokens or 0)
        fault = _FAULTS.get(message.stop_reason or "")
        text = "".join(block.text for block in message.content if block.type == "text")
        return Answer(text, Usage(sent, message.usage.output_tokens), fault() if fault else None)

    def _create(self, question: Question, content: list[ImageBlockParam | TextBlockParam]) -> Message:
        return self._messages.create(
            model=self.model,
            max_tokens=question.max_output_tokens,
            system=question.instructions,
            messages=[{"role": "user", "content": content}],
            output_config={**self._effort, "format": {"type": "json_schema", "schema": question.schema}},
        )


def _image(jpeg: bytes) -> ImageBlockParam:
    data = base64.b64encode(jpeg).decode()
    return {"type": "image", "source": {"type": "base64", "media_type": "image/jpeg", "data": data}}
