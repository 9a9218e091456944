"""The bodies that Zendesk's webhooks send, brought to one shape."""

import hashlib
from typing import Annotated, Any

from pydantic import AliasChoices, AliasPath, BaseModel, BeforeValidator, Field, ValidationError

from app.errors import BadInput, explain

# A trigger renders a missing value as "", a hand-written client sends null.
_Text = Annotated[str, BeforeValidator(lambda value: "" if value is None else value)]
_ID = r"[A-Za-z0-9_-]{1,64}"


def _either(name: str, *path: str) -> AliasChoices:
    """The field's name in a trigger's body, or its place in a comment event."""
    return AliasChoices(name, AliasPath(*path))


class AttachmentLink(BaseModel):
    url: str
    filename: _Text = ""


class Payload(BaseModel, coerce_numbers_to_str=True):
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

    @property
    def key(self) -> str:
        """The same for every delivery of one comment. Both parts are inside the signed body."""
        comment = self.comment_id or hashlib.sha256(self.model_dump_json().encode()).hexdigest()
        return f"zendesk:{self.ticket_id}:{comment}"


def parse(body: bytes) -> Payload:
    try:
        return Payload.model_validate_json(body)
    except ValidationError as error:
        raise BadInput(explain(error.errors())) from None


def schema() -> dict[str, Any]:
    """For the OpenAPI description, which has no place for this model's own definitions."""
    described = Payload.model_json_schema()
    described["properties"]["attachments"]["items"] = described.pop("$defs")["AttachmentLink"]
    return described
