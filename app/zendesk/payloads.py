"""The bodies that Zendesk's webhooks send, brought to one shape."""

import hashlib
import json
import re
from contextlib import suppress
from typing import Annotated, Any

from pydantic import AliasChoices, AliasPath, BaseModel, BeforeValidator, Field, ValidationError

from app.db import storable
from app.errors import BadInput, explain

# A trigger renders a missing value as "", a hand-written client sends null.
_Text = Annotated[str, BeforeValidator(lambda value: "" if value is None else value)]
_EVENT = "zen:event-type:"
_COMMENT_ADDED = f"{_EVENT}ticket.comment_added"
SIDE_CONVERSATION = "side_conversation"
_ID = r"[A-Za-z0-9_-]{1,64}"
_SURROGATE = re.compile(rb"\\ud[89a-f]", re.IGNORECASE)


def _either(name: str, *path: str) -> AliasChoices:
    """The field's name in a trigger's body, or its place in a comment event."""
    return AliasChoices(name, AliasPath(*path))


class AttachmentLink(BaseModel):
    url: str
    filename: _Text = ""


class Payload(BaseModel, coerce_numbers_to_str=True):
    kind: _Text = Field("", validation_alias=AliasChoices("kind", "type"))
    ticket_id: str = Field(pattern=f"^{_ID}$", validation_alias=_either("ticket_id", "detail", "id"))
    comment_id: _Text = Field(
        "", pattern=f"^({_ID})?$", validation_alias=_either("comment_id", "event", "comment", "id")
    )
    from_email: _Text = ""
    from_name: _Text = Field("", validation_alias=_either("from_name", "event", "comment", "author", "name"))
    subject: _Text = Field("", validation_alias=AliasChoices(AliasPath("detail", "subject"), "subject"))
    body_text: _Text = Field("", validation_alias=_either("body_text", "event", "comment", "body"))
    body_html: _Text = Field("", validation_alias=_either("body_html", "event", "comment", "html_body"))
    attachments: Annotated[list[AttachmentLink], BeforeValidator(lambda links: links or [])] = []
    is_staff: bool | None = Field(
        None, validation_alias=_either("is_staff", "event", "comment", "author", "is_staff")
    )

    @property
    def is_event(self) -> bool:
        """Such a body names neither the sender's address nor the attachments."""
        return self.kind.startswith(_EVENT)

    @property
    def is_side_conversation(self) -> bool:
        return self.kind == SIDE_CONVERSATION

    @property
    def has_content(self) -> bool:
        return bool(self.body_text.strip() or self.body_html.strip() or self.attachments)

    @property
    def key(self) -> str | None:
        """The same for every delivery of one comment. Both parts are inside the signed body.

        A bare ticket id has none: the next reply on that ticket would look just the same.
        """
        if self.comment_id:
            return key_of(self.ticket_id, self.comment_id)
        digest = hashlib.sha256(self.model_dump_json().encode()).hexdigest()
        return key_of(self.ticket_id, digest) if self.has_content else None


class _Envelope(BaseModel):
    type: object = None


def key_of(ticket_id: str, comment_id: str) -> str:
    return f"zendesk:{ticket_id}:{comment_id}"


def is_other_event(body: bytes) -> bool:
    """An event that announces no comment. It need not even be about a ticket."""
    if b"zen:event-type" not in body:
        return False
    try:
        kind = str(_Envelope.model_validate_json(body).type)
    except ValidationError:
        return False
    return kind.startswith(_EVENT) and kind != _COMMENT_ADDED


def parse(body: bytes) -> Payload:
    try:
        return Payload.model_validate_json(_mended(body))
    except ValidationError as error:
        raise BadInput(explain(error.errors())) from None


def _mended(body: bytes) -> bytes | str:
    """A sender that cuts a text inside an emoji leaves half of it. That must not cost the reply."""
    if _SURROGATE.search(body):
        with suppress(ValueError, RecursionError):
            return storable(json.dumps(json.loads(body), ensure_ascii=False))
    return body


def schema() -> dict[str, Any]:
    """For the OpenAPI description, which has no place for this model's own definitions."""
    described = Payload.model_json_schema()
    described["properties"]["attachments"]["items"] = described.pop("$defs")["AttachmentLink"]
    return described
