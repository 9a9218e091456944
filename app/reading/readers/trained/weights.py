"""The fitted models, and the file that holds them: compressed JSON, with little-endian arrays in base64."""

import gzip
import json
from array import array
from base64 import b64decode, b64encode
from dataclasses import fields
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Self

from app.reading.readers.trained.drafting import Choosers
from app.reading.readers.trained.models import Linear, Measures, Softmax, Trees
from app.reading.readers.trained.scored import WordModels
from app.reading.readers.trained.steps import StepWording

_MODELS = {model.__name__: model for model in (Linear, Softmax, Trees)}
SHIPPED = Path(__file__).with_name("weights.json.gz")


class Weights(NamedTuple):
    words: WordModels
    choosers: Choosers
    confidence: list[Trees]  # Their sum is the log-odds that a booking is right.
    steps: StepWording
    urgency: Measures  # The slopes of a line that gives the log-odds of a legal step.

    def save(self, path: Path) -> None:
        path.write_bytes(gzip.compress(json.dumps(self, default=_as_json).encode(), mtime=0))

    @classmethod
    def load(cls, path: Path) -> Self:
        words, choosers, confidence, steps, urgency = json.loads(
            gzip.decompress(path.read_bytes()), object_hook=_from_json
        )
        return cls(WordModels(*words), Choosers(*choosers), confidence, StepWording(*steps), urgency)


@cache
def shipped() -> Weights:
    return Weights.load(SHIPPED)


def _as_json(part: "Linear | Softmax | Trees | array[Any]") -> dict[str, Any]:
    if isinstance(part, array):
        return {"typecode": part.typecode, "bytes": b64encode(part).decode()}
    return {"model": type(part).__name__} | {field.name: getattr(part, field.name) for field in fields(part)}


def _from_json(stored: dict[str, Any]) -> object:
    if "typecode" in stored:
        return array(stored["typecode"], b64decode(stored["bytes"]))
    return _MODELS[stored.pop("model")](**stored) if "model" in stored else stored
