"""A comment, a side conversation's reply or a webhook's own text, in the one shape that we keep.

Nothing else of Zendesk's answer is kept: it can hold the sender's IP address and location.
"""

import hashlib
from datetime import datetime
from enum import Enum
from typing import Any

from pydantic import BaseModel

from app.zendesk.payloads import Payload

# Zendesk cuts a body off at 64 kB without a word, so one of about that size has probably lost its end.
CUT_OFF_BYTES = 63_900
_AUTO_GENERATED, _FILE_DROPPED, _SENDER_DOUBTFUL = 4, 5, 14


class Flaw(Enum):
    """Why what we hold of a reply cannot be booked unseen. As with a doubt, the name is its code."""

    NO_ZENDESK = "The webhook held no text, and Zendesk is not set up. Set it up, then read the reply again."
    COMMENT_GONE = "Zendesk no longer has this comment, or its ticket was deleted."
    TEXT_CUT_OFF = "Zendesk cut the text off at 64 kB. Open the original mail there."
    SENDER_DOUBTFUL = "Zendesk doubts that the mail is from the sender that it names."
    FILE_DROPPED = "Zendesk dropped an attachment as too large. Ask the sender for a smaller one."
    FILE_MALWARE = "Zendesk found malware in an attachment, so it was not downloaded."
    FILE_GONE = "An attachment is no longer there to download. Ask the sender for it."
    FILE_REFUSED = "An attachment's address is unsafe, or its server refused the download. See the ticket."
    FILE_TOO_LARGE = "The attachments are too large or too many to download. Open them in Zendesk."
    FILE_UNREACHED = "An attachment's server did not answer. Read the reply again later, or see the ticket."


class File(BaseModel, coerce_numbers_to_str=True):
    url: str
    name: str
    id: str | None = None
    size: int = 0
    is_inline: bool = False
    awaits_scan: bool = False
    flaw: Flaw | None = None

    @property
    def stored_as(self) -> str:
        return f"attachment-{hashlib.sha256(self.url.encode()).hexdigest()[:32]}"


class Message(BaseModel, coerce_numbers_to_str=True):
    id: str = ""
    author_id: str | None = None
    sender: str = ""
    sender_name: str = ""
    recipient: str = ""
    subject: str = ""
    date: datetime | None = None
    text: str = ""
    html: str = ""
    is_automatic: bool = False
    files: list[File] = []
    flaws: list[Flaw] = []


def from_payload(payload: Payload) -> Message:
    return Message(
        id=payload.comment_id,
        sender=payload.from_email,
        sender_name=payload.from_name,
        subject=payload.subject,
        text=payload.body_text,
        html=payload.body_html,
        files=[File(url=link.url, name=link.filename or "attachment") for link in payload.attachments],
    )


def from_comment(comment: dict[str, Any]) -> Message:
    flags = _at(comment, "metadata", "flags") or ()
    text, html = comment.get("body") or comment.get("plain_body") or "", comment.get("html_body") or ""
    flaws = {
        Flaw.TEXT_CUT_OFF: _is_cut_off(text or html),
        Flaw.FILE_DROPPED: _FILE_DROPPED in flags,
        Flaw.SENDER_DOUBTFUL: _SENDER_DOUBTFUL in flags,
    }
    return Message(
        id=comment["id"],
        author_id=comment.get("author_id"),
        sender=_at(comment, "via", "source", "from", "address") or "",
        sender_name=_at(comment, "via", "source", "from", "name") or "",
        recipient=_at(comment, "via", "source", "to", "address") or "",
        date=comment.get("created_at"),
        text=text,
        html="" if text and _is_cut_off(html) else html,
        is_automatic=_AUTO_GENERATED in flags,
        files=[from_attachment(one) for one in comment.get("attachments") or ()],
        flaws=[flaw for flaw, applies in flaws.items() if applies],
    )


def from_side_event(event: dict[str, Any]) -> Message:
    def of_sender(field: str) -> Any:
        return _at(event, "message", "from", field) or _at(event, "actor", field)

    return Message(
        id=event["id"],
        author_id=of_sender("user_id"),
        sender=of_sender("email") or "",
        sender_name=of_sender("name") or "",
        subject=_at(event, "message", "subject") or "",
        date=event.get("created_at"),
        text=_at(event, "message", "body") or "",
        html=_at(event, "message", "html_body") or "",
        files=[from_attachment(one) for one in _at(event, "message", "attachments") or ()],
    )


def from_attachment(attachment: dict[str, Any]) -> File:
    scan = attachment.get("malware_scan_result")
    is_gone = attachment.get("deleted") or not attachment.get("content_url")
    is_malware = scan == "malware_found" and not attachment.get("malware_access_override")
    return File(
        url=attachment.get("content_url") or "",
        name=attachment.get("file_name") or "attachment",
        id=attachment.get("id"),
        size=attachment.get("size") or 0,
        is_inline=bool(attachment.get("inline")),
        awaits_scan=scan == "not_scanned",
        flaw=Flaw.FILE_MALWARE if is_malware else Flaw.FILE_GONE if is_gone else None,
    )


def _at(node: Any, *path: str) -> Any:
    """Any level may be absent or null."""
    for name in path:
        node = node.get(name) if isinstance(node, dict) else None
    return node


def _is_cut_off(body: str) -> bool:
    return len(body.encode(errors="replace")) >= CUT_OFF_BYTES
