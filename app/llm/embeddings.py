"""Texts to vectors of length 1, by OpenAI, a compatible server or a local model. Each loads on first use."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from importlib.util import find_spec
from itertools import accumulate
from typing import TYPE_CHECKING, Protocol
from uuid import UUID

import sqlalchemy as sa
import structlog

from app.db import Database
from app.errors import SortroomError
from app.jobs.attempt import Attempt
from app.jobs.errors import JobError, Permanent, Wait
from app.llm import provider
from app.llm.budget import BULK, URGENT, Budget
from app.llm.client import access
from app.llm.faults import Blocked, TooFast
from app.llm.gate import Call, Gate, OnHold
from app.llm.onnx_model import OnnxModel
from app.llm.provider import Usage
from app.settings import BadSettings, Settings

if TYPE_CHECKING:
    import openai

DEFAULT_MODELS = {"openai": "text-embedding-3-small", "local": "Xenova/all-MiniLM-L6-v2"}
BATCH = 16
_QUERY_SECONDS = 5

Vector = Sequence[float]

log = structlog.get_logger()


class Embedder(Protocol):
    @property
    def model(self) -> str: ...

    def embed_batch(self, attempt: Attempt, texts: Sequence[str]) -> list[Vector]:
        """Of as many of the first texts as one call takes. Let a `Wait` propagate."""

    def embed_query(self, db: Database, text: str) -> Vector | None:
        """For someone who is waiting, so None if it cannot be had just now."""


class Local:
    def __init__(self, model: str) -> None:
        self.model = model
        self._onnx = OnnxModel(model)

    def embed_batch(self, attempt: Attempt, texts: Sequence[str]) -> list[Vector]:
        return [_unit(vector) for vector in self._onnx.run(texts[:BATCH])]

    def embed_query(self, db: Database, text: str) -> Vector | None:
        try:
            return _unit(self._onnx.run([text])[0])
        except JobError as error:
            log.warning("query not embedded", error=str(error))
            return None


class _WithoutLine(Budget):
    """A query is no job, and cannot come back when it is its turn."""

    def join(self, tx: sa.Connection, job_id: UUID, tokens: int, rank: int, since: datetime) -> None:
        pass


@dataclass(frozen=True)
class Remote:
    model: str
    settings: Settings
    gate: Gate

    def embed_batch(self, attempt: Attempt, texts: Sequence[str]) -> list[Vector]:
        totals = list(accumulate(map(_tokens, texts[:BATCH])))
        count = max(1, sum(total <= self.gate.budget.largest_call for total in totals))
        tokens = totals[count - 1]
        call = Call("embedding", "openai", self._client.base_url.host, self.model, tokens, tokens)
        with self.gate.passing(attempt, call, BULK):
            vectors, used = self._send(self._client, texts[:count])
            call.usage, call.charged = Usage(used or tokens), used or tokens
        return vectors

    def embed_query(self, db: Database, text: str) -> Vector | None:
        budget = _WithoutLine(**vars(self.gate.budget))
        client = self._client.with_options(timeout=_QUERY_SECONDS)
        with db.transaction() as tx:
            turn = budget.take(tx, UUID(int=0), _tokens(text), URGENT)
        if isinstance(turn, Wait):
            return None
        time.sleep(turn)
        try:
            return self._send(client, [text])[0][0]
        except SortroomError as error:
            log.warning("query not embedded", error=str(error))
            if isinstance(error, TooFast):
                with db.transaction() as tx:
                    budget.pause(tx, error.seconds)
            return None

    @cached_property
    def _client(self) -> "openai.OpenAI":
        import openai

        key, base_url, timeout = access(self.settings, "openai")
        return openai.OpenAI(api_key=key, base_url=base_url, timeout=timeout, max_retries=0)

    def _send(self, client: "openai.OpenAI", texts: Sequence[str]) -> tuple[list[Vector], int]:
        import openai

        try:
            with provider.judging_errors(openai):
                answer = client.embeddings.create(
                    model=self.model, input=list(texts), encoding_format="float"
                )
        except Blocked as error:
            raise Blocked(str(error).replace("LLM_MODEL", "EMBEDDING_MODEL")) from None
        except Permanent:
            raise Permanent(
                "The provider will not embed the text. Check EMBEDDING_MODEL, and how much it takes."
            ) from None
        try:
            by_index = {item.index: item.embedding for item in answer.data}
            vectors = [_unit(by_index[index]) for index in range(len(texts))]
        except (AttributeError, KeyError, TypeError):
            raise provider.not_an_answer() from None
        return vectors, answer.usage.prompt_tokens if answer.usage else 0


def connect(settings: Settings, on_hold: OnHold) -> Embedder | None:
    """Loads nothing, but refuses settings that can never work."""
    if settings.embedding_provider == "none":
        return None
    model = settings.embedding_model or DEFAULT_MODELS[settings.embedding_provider]
    if settings.embedding_provider == "local":
        if not all(map(find_spec, ("onnxruntime", "tokenizers", "huggingface_hub"))):
            raise BadSettings("EMBEDDING_PROVIDER=local needs an extra: pip install '.[embeddings]'")
        return Local(model)
    if settings.embedding_base_url:  # Another server, which must not be shown the key to the first.
        own = {"openai_base_url": settings.embedding_base_url, "openai_api_key": settings.embedding_api_key}
        settings = settings.model_copy(update=own)
    elif settings.embedding_api_key:
        settings = settings.model_copy(update={"openai_api_key": settings.embedding_api_key})
    access(settings, "openai")
    budget = Budget(
        f"embeddings:{model}", settings.embedding_rate_limit_rpm, settings.embedding_rate_limit_tpm
    )
    return Remote(model, settings, Gate(budget, on_hold, hold_seconds=max(settings.max_backoff_seconds, 1)))


def for_queries(settings: Settings) -> Embedder | None:
    """A web process may lack the key or the extra. It then searches by words."""
    try:
        return connect(settings, on_hold=lambda tx, cause: None)
    except BadSettings as error:
        log.warning("queries are not embedded", error=str(error))
        return None


def _tokens(text: str) -> int:
    return math.ceil(len(text.encode()) / 3.5)


def _unit(vector: Vector) -> Vector:
    length = math.hypot(*vector)
    if not 0 < length < math.inf:
        raise Permanent("The model's embedding is empty or not a number. Check EMBEDDING_MODEL.")
    # Models give parts as small as 1e-33, and PostgreSQL raises an error where a product underflows.
    return [round(part / length, 8) for part in vector]
