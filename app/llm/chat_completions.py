"""OpenAI, and any server that speaks its Chat Completions, through its SDK."""

import base64

import openai
from openai.types.chat import ChatCompletion, ChatCompletionContentPartParam

from app.llm import provider
from app.llm.model import CutOff, Question, Refused
from app.llm.provider import Answer, Usage

DEFAULT_MODEL = "gpt-5.4-mini"

_FAULTS = {"length": CutOff, "content_filter": Refused}


class ChatCompletions:
    name = "openai"

    def __init__(self, model: str | None, key: str, base_url: str | None, timeout: float) -> None:
        self._client = openai.OpenAI(api_key=key, base_url=base_url, timeout=timeout, max_retries=0)
        self._completions = self._client.chat.completions  # loaded now, or the first call would miss its turn
        self.model = model or DEFAULT_MODEL
        self.host = self._client.base_url.host

    def estimate(self, question: Question) -> int:
        return self.charge(question, None)

    def charge(self, question: Question, usage: Usage | None) -> int:
        """The output cap counts in full, and so does a request that failed."""
        sent = usage.input_tokens if usage and usage.input_tokens else provider.input_tokens(question)
        return max(question.max_output_tokens, sent)

    def check(self) -> None:
        with provider.judging_errors(openai):
            try:
                self._client.models.retrieve(self.model)
            except openai.NotFoundError:  # local servers have the list, but not the look-up
                if self.model not in [model.id for model in self._client.models.list()]:
                    raise

    def send(self, question: Question) -> Answer:
        with provider.judging_errors(openai):
            completion = self._completions.create(
                model=self.model,
                max_completion_tokens=question.max_output_tokens,
                store=False,
                messages=[
                    {"role": "system", "content": question.instructions},
                    {"role": "user", "content": _content(question)},
                ],
                response_format={
                    "type": "json_schema",
                    "json_schema": {"name": question.purpose, "strict": True, "schema": question.schema},
                },
            )
        if not isinstance(completion, ChatCompletion) or not completion.choices:
            raise provider.not_an_answer()
        choice, used = completion.choices[0], completion.usage
        fault = Refused if choice.message.refusal else _FAULTS.get(choice.finish_reason)
        usage = Usage(used.prompt_tokens, used.completion_tokens) if used else Usage()
        return Answer(choice.message.content or "", usage, fault() if fault else None)


def _content(question: Question) -> str | list[ChatCompletionContentPartParam]:
    if not question.images:
        return question.text  # the form that every local server takes
    urls = (f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}" for jpeg in question.images)
    images: list[ChatCompletionContentPartParam] = [
        {"type": "image_url", "image_url": {"url": url}} for url in urls
    ]
    return [*images, {"type": "text", "text": question.text}]
