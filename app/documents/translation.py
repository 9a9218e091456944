"""An ordinary JSON Schema in the narrow dialect that both providers accept, and the way back for answers.

There every object is closed and every field required. So an optional field may be null, a map is a list of
entries, and bounds become words in the description.
"""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import unquote

from jsonschema import Draft202012Validator

from app.errors import BadInput
from app.llm.model import closed

Schema = dict[str, Any]

MAX_DEPTH = 8  # OpenAI allows ten levels, and the list of records takes two.
MAX_FIELDS = 500
_MAX_UNIONS = 16  # Anthropic's limit.
_MAX_STEPS = 40
_MAX_VISITS = 20_000  # References to references can double the work at each step.
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
_HINTS = (*_BOUNDS, "format", "pattern", "minLength", "maxLength", "minItems", "maxItems", "examples")
_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", type(None): "null"}


def _plain(value: Any) -> Any:
    return None if isinstance(value, float) and not math.isfinite(value) else value


class Shape(NamedTuple):
    asked: Schema
    restore: Callable[[Any], Any] = _plain


def translate(schema: Schema) -> Shape:
    for uses_lists in (False, True):
        translator = _Translator(schema, uses_lists)
        record = translator.flat(schema, "")
        if _types(record) != ["object"] or not record.get("properties"):
            raise BadInput(
                'The schema must describe one record: give it "type": "object" and its "properties". '
                "For a list, send the schema of one item."
            )
        shape = translator.shape(record, "", 0)
        if translator.unions <= _MAX_UNIONS:
            return shape
    raise BadInput(
        f"The schema has more than {_MAX_UNIONS} fields with a choice of types. Give them one each."
    )


@dataclass
class _Translator:
    root: Schema
    uses_lists: bool  # A list of one value or none stands for a nullable field, and counts as no union.
    unions: int = 0
    fields: int = 0
    visits: int = 0

    def flat(self, node: Schema | bool, path: str, steps: int = 0) -> Schema:
        """With what `$ref` and `allOf` add to it."""
        if not isinstance(node, dict):
            return {}
        self._check(path, steps > _MAX_STEPS)
        others = [*([self._target(node["$ref"])] if "$ref" in node else []), *node.get("allOf", ())]
        whole: Schema = {}
        for one in (*(self.flat(other, path, steps + 1) for other in others), node):
            whole = _joined(whole, one)
        return {word: value for word, value in whole.items() if word not in ("$ref", "allOf")}

    def shape(self, node: Schema | bool, path: str, depth: int, is_optional: bool = False) -> Shape:
        node = self.flat(node, path)
        choices = self._choices(node, path)
        shapes = [self._single(one, path, depth) for one in choices if one["type"] != "null"]
        if not shapes:
            return Shape({"type": "null"})
        shape = shapes[0] if len(shapes) == 1 else self._union(shapes)
        if is_optional or len(shapes) < len(choices):
            shape = self._nullable(shape)
        return shape

    def _choices(self, node: Schema, path: str, steps: int = 0) -> list[Schema]:
        """Its alternatives, each of one type."""
        self._check(path, steps > _MAX_STEPS)
        branches = node.get("anyOf") or node.get("oneOf")
        rest = {word: value for word, value in node.items() if word not in ("anyOf", "oneOf")}
        flat = [self.flat(branch, path) for branch in branches or ()]
        if flat and "properties" in rest:  # They only narrow an object, which the check of records sees to.
            known = {name: field for one in flat for name, field in one.get("properties", {}).items()}
            rest["properties"] = rest["properties"] | {
                name: field for name, field in known.items() if name not in rest["properties"]
            }
        elif flat:
            return [one for branch in flat for one in self._choices(_joined(rest, branch), path, steps + 1)]
        return [rest | {"type": kind} for kind in _types(rest)]

    def _single(self, node: Schema, path: str, depth: int) -> Shape:
        self._check(path, depth >= MAX_DEPTH and node["type"] in ("object", "array"))
        if node["type"] == "object":
            shape = (self._object if node.get("properties") else self._map)(node, path, depth + 1)
        elif node["type"] == "array":
            shape = self._list(node, path, depth + 1)
        else:
            kinds = ("number", "integer") if node["type"] == "number" else (node["type"],)
            values = [value for value in _values(node) if _TYPES.get(type(value)) in kinds]
            shape = Shape({"type": node["type"]} | ({"enum": values} if values else {}))
        hints = [f"{word}: {json.dumps(node[word], ensure_ascii=False)}" for word in _HINTS if word in node]
        words = "; ".join(filter(None, [node.get("description") or node.get("title"), *hints]))
        return shape._replace(asked=shape.asked | {"description": words}) if words else shape

    def _object(self, node: Schema, path: str, depth: int) -> Shape:
        required = node.get("required", ())
        named = node["properties"] | {name: {} for name in required if name not in node["properties"]}
        self.fields += len(named)
        fields = {
            name: self.shape(field, f"{path}.{name}", depth, is_optional=name not in required)
            for name, field in named.items()
            if field is not False
        }

        def restore(answer: Schema) -> Schema:
            values = {name: field.restore(answer[name]) for name, field in fields.items()}
            return {name: value for name, value in values.items() if value is not None or name in required}

        return Shape(closed({name: field.asked for name, field in fields.items()}), restore)

    def _map(self, node: Schema, path: str, depth: int) -> Shape:
        patterned = next(iter(node.get("patternProperties", {}).values()), None)
        value = self.shape(patterned or node.get("additionalProperties", {}), path, depth)
        return Shape(
            {"type": "array", "items": closed({"key": {"type": "string"}, "value": value.asked})},
            lambda entries: {entry["key"]: value.restore(entry["value"]) for entry in entries},
        )

    def _list(self, node: Schema, path: str, depth: int) -> Shape:
        items = node.get("prefixItems") or node.get("items", {})
        if isinstance(items, list):
            places = {f"item_{number}": item for number, item in enumerate(items, 1)}
            row = self._object({"properties": places, "required": [*places]}, path, depth)
            return Shape(row.asked, lambda answer: [*row.restore(answer).values()])
        item = self.shape(items, path, depth)
        return Shape({"type": "array", "items": item.asked}, lambda answer: [*map(item.restore, answer)])

    def _union(self, shapes: list[Shape]) -> Shape:
        self.unions += 1

        def restore(answer: Any) -> Any:
            return next(one for one in shapes if Draft202012Validator(one.asked).is_valid(answer)).restore(
                answer
            )

        return Shape({"anyOf": [one.asked for one in shapes]}, restore)

    def _nullable(self, shape: Shape) -> Shape:
        if self.uses_lists and "anyOf" not in shape.asked:
            asked = {"type": "array", "items": shape.asked, "description": "One value, or none if not stated"}
            return Shape(asked, lambda answer: shape.restore(answer[0]) if answer else None)
        self.unions += "anyOf" not in shape.asked
        either = {"anyOf": [*shape.asked.get("anyOf", [shape.asked]), {"type": "null"}]}
        return Shape(either, lambda answer: None if answer is None else shape.restore(answer))

    def _target(self, reference: str) -> Schema | bool:
        target: Any = self.root if reference == "#" or reference.startswith("#/") else None
        try:
            for step in unquote(reference).split("/")[1:]:
                step = step.replace("~1", "/").replace("~0", "~")
                target = target[int(step) if isinstance(target, list) else step]
        except (LookupError, TypeError, ValueError):
            target = None
        if not isinstance(target, dict | bool):
            raise BadInput(
                f"The schema's $ref {reference[:100]!r} points at nothing inside it, and nothing is fetched. "
                'Put the definition under "$defs", and refer to "#/$defs/NAME".'
            )
        return target

    def _check(self, path: str, is_too_deep: bool) -> None:
        if is_too_deep:
            raise BadInput(
                f"The schema refers to itself or is nested more than {MAX_DEPTH} deep, at "
                f"{path.lstrip('.')[:200] or 'its root'}. Spell out the levels that you need."
            )
        self.visits += 1
        if self.fields > MAX_FIELDS or self.visits > _MAX_VISITS:
            raise BadInput(f"The schema has more than {MAX_FIELDS} fields. Ask for fewer at a time.")


def _joined(first: Schema, second: Schema) -> Schema:
    whole = first | second
    if "properties" in first and "properties" in second:
        ours, theirs = first["properties"], second["properties"]
        both = {name: {"allOf": [ours[name], theirs[name]]} for name in ours if name in theirs}
        whole["properties"] = ours | theirs | both
    if "required" in first and "required" in second:
        whole["required"] = [*first["required"], *second["required"]]
    return whole


def _values(node: Schema) -> list[Any]:
    return [node["const"]] if "const" in node else node.get("enum", [])


def _types(node: Schema) -> list[str]:
    """Where none is given, the one that its other keywords suggest."""
    if kinds := node.get("type"):
        return kinds if isinstance(kinds, list) else [kinds]
    if values := _values(node):
        return [*dict.fromkeys(_TYPES.get(type(value), "string") for value in values)]
    if node.keys() & {"properties", "additionalProperties", "patternProperties"}:
        return ["object"]
    if node.keys() & {"items", "prefixItems"}:
        return ["array"]
    return ["number" if node.keys() & set(_BOUNDS) else "string"]
