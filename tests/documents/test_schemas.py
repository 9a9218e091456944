import json

import pytest
from jsonschema import validate

from app.documents import schemas
from app.documents.translation import closed
from app.errors import BadInput
from tests.support.llm_schemas import anthropic_faults, openai_faults

TEXT = {"type": "string"}


def record(**fields):
    return {"type": "object", "properties": fields}


def restored(schema, answer):
    parsed = schemas.parse(json.dumps(schema))
    asked = closed({"records": {"type": "array", "items": closed({"data": parsed.shape.asked})}})
    assert [*anthropic_faults(asked), *openai_faults(asked)] == []
    validate(answer, parsed.shape.asked)
    data = parsed.shape.restore(answer)
    return data, parsed.problems(data)


@pytest.mark.parametrize(
    ("field", "answer", "value"),
    [
        ({"type": "number", "minimum": 0, "multipleOf": 0.01}, 19.99, 19.99),
        ({"type": "integer"}, 3.0, 3),
        ({"enum": ["open", 2, None]}, 2, 2),
        ({"type": "string", "format": "date", "maxLength": 10}, "2026-02-28", "2026-02-28"),
        ({"type": "array", "items": {"$ref": "#/$defs/who"}, "minItems": 1}, [{"name": None}], [{}]),
        (
            {"allOf": [{"$ref": "#/$defs/who"}, record(age={"type": "integer"})]},
            {"name": None, "age": 3},
            {"age": 3},
        ),
        ({"oneOf": [TEXT, {"$ref": "#/$defs/who"}]}, {"name": None}, {}),
        ({"type": "object", "additionalProperties": TEXT}, [{"key": "a", "value": "b"}], {"a": "b"}),
        (
            {"type": "array", "prefixItems": [TEXT, {"type": "boolean"}]},
            {"item_1": "a", "item_2": True},
            ["a", True],
        ),
        (True, "anything", "anything"),
    ],
)
def test_ordinary_schemas_suit_both_providers_and_answers_suit_them(field, answer, value):
    schema = record(field=field) | {"$defs": {"who": record(name=TEXT)}}

    assert restored(schema, {"field": answer}) == ({"field": value}, [])


def test_more_optional_fields_than_a_provider_allows_still_work():
    names = [f"field_{number}" for number in range(40)]

    answer = {name: [] for name in names} | {"field_7": ["x"]}

    assert restored(record(**dict.fromkeys(names, TEXT)), answer) == ({"field_7": "x"}, [])


@pytest.mark.parametrize("form", ["date", "date-time", "email"])
def test_formats_are_checked(form):
    assert restored(record(at=TEXT | {"format": form}), {"at": "soon"})[1] == [
        "$.at breaks the schema's format"
    ]


@pytest.mark.parametrize(
    ("schema", "said"),
    [
        ([], "JSON object"),
        ({"type": "array", "items": record(a=TEXT)}, "one record"),
        (record(a={"type": "text"}), r"Correct \$.properties.a.type"),
        (record(a={"pattern": "("}), "regex"),
        (record(a={"$ref": "other.json"}), "nothing is fetched"),
        (record(a={"$ref": "#/$defs/gone"}), "points at nothing"),
        (record(a={"$ref": "#"}), "refers to itself"),
        (record(a={"anyOf": [{"$ref": "#/properties/a"}]}), "refers to itself"),
        (record(**{f"f{n}": TEXT for n in range(501)}), "more than 500"),
    ],
)
def test_a_schema_that_cannot_work_is_refused_with_its_cause(schema, said):
    with pytest.raises(BadInput, match=said):
        schemas.parse(json.dumps(schema))
