"""A schema's regular expressions, with a limit on their time.

`jsonschema` uses `re`, which no thread can interrupt, and which holds up the whole worker while it runs.
"""

from collections.abc import Iterator
from typing import Any

import regex
from jsonschema import ValidationError, validators
from jsonschema.protocols import Validator

_SECONDS = 0.2


def time_limited(dialect: type[Validator]) -> type[Validator]:
    """Its checks raise `TimeoutError` where a pattern takes too long."""

    def additional(validator: Any, allowed: Any, instance: Any, schema: Any) -> Iterator[ValidationError]:
        patterns = schema.get("patternProperties", ())
        named = [*schema.get("properties", ()), *(name for one in patterns for name in _names(one, instance))]
        plain = {"properties": dict.fromkeys(named)}
        yield from dialect.VALIDATORS["additionalProperties"](validator, allowed, instance, plain)

    keywords = {"pattern": _pattern, "patternProperties": _by_pattern, "additionalProperties": additional}
    limited: type[Validator] = validators.extend(dialect, keywords)  # type: ignore[no-untyped-call]
    return limited


def _pattern(_: Any, pattern: str, instance: Any, __: Any) -> Iterator[ValidationError]:
    if isinstance(instance, str) and not _matches(pattern, instance):
        yield ValidationError("does not match")


def _by_pattern(validator: Any, patterns: Any, instance: Any, _: Any) -> Iterator[ValidationError]:
    for pattern, schema in patterns.items():
        for name in _names(pattern, instance):
            yield from validator.descend(instance[name], schema, path=name, schema_path=pattern)


def _names(pattern: str, instance: Any) -> list[str]:
    return [name for name in instance if _matches(pattern, name)] if isinstance(instance, dict) else []


def _matches(pattern: str, text: str) -> bool:
    return bool(regex.search(pattern, text, timeout=_SECONDS))
