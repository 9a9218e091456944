"""The user's schema for one record: checked when it is given, and the judge of each record afterwards."""

import json
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from functools import lru_cache
from itertools import islice
from typing import Any, NoReturn

from jsonschema import Draft202012Validator, FormatChecker, SchemaError, validators
from referencing import Registry

from app.documents.patterns import time_limited
from app.documents.translation import translate
from app.errors import BadInput, TooLarge

MAX_BYTES = 100_000

_FORMATS = FormatChecker()
_FORMATS.checks("date-time", ValueError)(
    lambda value: not isinstance(value, str) or bool(datetime.fromisoformat(value))
)


class RecordSchema:
    def __init__(self, source: str) -> None:
        schema = json.loads(source, parse_constant=_refuse)
        if not isinstance(schema, dict) or not isinstance(schema.get("$schema", ""), str):
            raise BadInput(
                'The schema must be a JSON object, such as {"type": "object", "properties": {...}}.'
            )
        dialect = validators.validator_for(schema, default=Draft202012Validator)
        dialect.check_schema(schema)
        if '"unevaluatedProperties"' in source and '"patternProperties"' in source:  # past `time_limited`
            raise BadInput(
                "The schema has patternProperties and unevaluatedProperties. "
                "Use additionalProperties for the latter."
            )
        self.source = source
        self.shape = translate(schema)
        self._dates = {
            name
            for name, field in schema.get("properties", {}).items()
            if isinstance(field, dict) and field.get("format") == "date"
        }
        # An empty registry fetches nothing.
        self._validator = time_limited(dialect)(
            _exact(source, _one_dialect), registry=Registry(), format_checker=_FORMATS
        )

    @property
    def fields(self) -> list[str]:
        return [*self.shape.asked["properties"]]

    def typed(self, record: dict[str, Any], field: str) -> object:
        """A value, with the types that JSON lacks and that each language writes in its own way."""
        value = record.get(field)
        if field in self._dates and isinstance(value, str):
            with suppress(ValueError):  # A flagged record may hold anything.
                return date.fromisoformat(value)
        return Decimal(repr(value)) if isinstance(value, float) else value

    def problems(self, record: dict[str, Any]) -> list[str]:
        try:
            errors = islice(self._validator.iter_errors(_exact(json.dumps(record))), 5)
            return [f"{error.json_path} breaks the schema's {error.validator or 'false'}" for error in errors]
        except TimeoutError:
            return ["a pattern of the schema takes too long on this record"]
        except Exception:  # A `$ref` can lead to what was never checked as a schema, and fail in any way.
            return ["the schema cannot be applied to this record"]


def decode(source: bytes) -> str:
    if len(source) > MAX_BYTES:
        raise TooLarge(f"The schema is larger than {MAX_BYTES // 1000} kB. Ask for fewer fields at a time.")
    try:
        return source.decode(json.detect_encoding(source))
    except UnicodeError:
        raise BadInput("The schema is not text. Save it as JSON in UTF-8.") from None


@lru_cache(maxsize=32)
def parse(source: str) -> RecordSchema:
    try:
        return RecordSchema(source)
    except SchemaError as error:
        raise BadInput(
            f"The schema is not valid JSON Schema. Correct {error.json_path}: {error.message[:200]}"
        ) from None
    except ValueError as error:
        raise BadInput(f"The schema is not JSON: {error}. Send a JSON Schema for one record.") from None
    except (RecursionError, TypeError, AttributeError):
        raise BadInput(
            "The schema is nested too deeply, or a $ref points at no schema. Simplify it."
        ) from None


def _one_dialect(node: dict[str, Any]) -> dict[str, Any]:
    """At each `$schema` that it meets, `jsonschema` goes back to its own class, which has no time limit."""
    return {word: value for word, value in node.items() if word != "$schema" or not isinstance(value, str)}


def _exact(source: str, each_object: Callable[[dict[str, Any]], Any] | None = None) -> Any:
    """In binary, 19.99 is no multiple of 0.01. And to JSON Schema, 3.0 is an integer."""

    def number(written: str) -> Decimal | int:
        return int(written[:-2]) if written.endswith(".0") else Decimal(written)

    return json.loads(source, parse_float=number, object_hook=each_object)


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is no number")
