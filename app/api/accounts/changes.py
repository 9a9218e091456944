"""What a call changed, as far as the audit log may know it.

The log outlasts every erasure. So it names the fields, and keeps a value only where that cannot hold a
secret, a name or an amount: a choice from a list, a flag, a count or a deadline.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from enum import Enum
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import sqlalchemy as sa
from pydantic import BaseModel, Field, JsonValue, TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from app.db import metadata, storable

# A form sends all its fields, so only the row tells which of them changed. The tables are given by name,
# since they belong to the layers above.
WATCHED = {
    "add_user": ("users", "role"),
    "change_role": ("users", "role"),
    "change_client": ("clients", "name address date_of_birth"),
    "change_creditor": ("creditors", "name address email legal_representative"),
    "change_debt": ("debts", "ground title security is_related is_disputed interest_until agent_reference"),
    "amend_claim": (
        "inquiries",
        "creditor_name creditor_email creditor_reference representative amount same_debt_as",
    ),
    "change_task": ("tasks", "title about_client about_inquiry owner urgent due served_on period"),
    "edit_draft": ("letters", "subject text to address"),
    "reschedule_job": ("jobs", "priority scheduled_at"),
    "set_publisher": ("publishers", "threshold monthly_articles monthly_tokens"),
}
_KEPT = {
    *("role", "is_related", "is_disputed", "urgent", "due", "served_on"),
    *("priority", "scheduled_at", "threshold", "monthly_articles", "monthly_tokens"),
}


class Change(BaseModel):
    field: str
    old: JsonValue = Field(None, description="Null if there was none, or it is not known or not kept.")
    new: JsonValue = Field(None, description="Null if there is none, or it is not kept.")


def watched_row(tx: sa.Connection, action: str, object_id: str | None) -> dict[str, Any]:
    """Empty if there is no such row."""
    if action not in WATCHED or object_id is None:
        return {}
    name, columns = WATCHED[action]
    table = metadata.tables[name]
    [key] = table.primary_key
    try:
        wanted = key.type.python_type(storable(object_id))
    except ValueError:  # no UUID, which the route will say
        return {}
    query = sa.select(*table.c[tuple(columns.split())]).where(key == wanted)
    return dict(tx.execute(query).mappings().first() or {})


def between(before: Mapping[str, Any], after: Mapping[str, Any]) -> Iterator[Change]:
    for field, new in after.items():
        if (old := before.get(field)) != new:
            values = to_jsonable_python({"old": old, "new": new}) if field in _KEPT else {}
            yield Change(field=field, **values)


def chosen(parameters: Mapping[str, Any], given: Mapping[str, Any]) -> Iterator[Change]:
    """The choices among what was given for a route's parameters, which come as types by name."""
    for name, annotation in _fields(parameters):
        if given.get(name) is not None and _is_a_choice(annotation):
            with suppress(ValidationError):
                value = TypeAdapter(annotation).validate_python(given[name])
                yield Change(field=name, new=to_jsonable_python(value))


def _fields(parameters: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """A parameter that is a model, or an optional one, stands for its fields."""
    for name, annotation in parameters.items():
        yield name, annotation
        for member in (annotation, *get_args(annotation)):
            if isinstance(member, type) and issubclass(member, BaseModel):
                yield from ((key, field.annotation) for key, field in member.model_fields.items())


def _is_a_choice(annotation: Any) -> bool:
    origin, members = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _is_a_choice(members[0])
    if origin in (Union, UnionType, list):
        return all(map(_is_a_choice, members))
    return origin is Literal or (
        isinstance(annotation, type) and issubclass(annotation, (Enum, int, NoneType))
    )
