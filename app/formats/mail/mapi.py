"""A mail from Outlook's numbered properties, which both .msg and winmail.dat hold."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from email.message import Message
from enum import IntEnum

from compressed_rtf import decompress

from app.formats import html, limits, text
from app.formats.mail import headers, mime, parts
from app.formats.model import Mail
from app.formats.office import rtf


class Tag(IntEnum):
    SUBJECT = 0x0037
    SENT = 0x0039
    TRANSPORT_HEADERS = 0x007D
    SENDER_NAME = 0x0C1A
    SENDER_ADDRESS = 0x0C1F
    TEXT = 0x1000
    RTF = 0x1009
    HTML = 0x1013
    MESSAGE_ID = 0x1035
    REFERENCES = 0x1039
    IN_REPLY_TO = 0x1042
    ADDRESS = 0x3003
    ATTACHMENT = 0x3701
    SHORT_NAME = 0x3704
    LONG_NAME = 0x3707
    SMTP_ADDRESS = 0x39FE
    SENDER_SMTP_ADDRESS = 0x5D01


Properties = Mapping[int, bytes]
"""By tag, with strings in UTF-8 where they were Unicode."""

UNICODE = 0x001F
_HEADERS = {
    "Subject": Tag.SUBJECT,
    "Message-ID": Tag.MESSAGE_ID,
    "References": Tag.REFERENCES,
    "In-Reply-To": Tag.IN_REPLY_TO,
}


def stored(value: bytes, kind: int) -> bytes:
    return value.decode("utf-16-le", "replace").rstrip("\0").encode() if kind == UNICODE else value


def string(properties: Properties, *tags: Tag) -> str:
    values = (text.clean(text.decode(properties.get(tag, b"")[: limits.HEADER_CHARACTERS])) for tag in tags)
    return " ".join(next(filter(None, values), "").split())


def envelope(properties: Properties, recipients: list[str]) -> Mail:
    """The headers that it arrived with, or else those that the properties stand for."""
    arrived = parts.parse(properties.get(Tag.TRANSPORT_HEADERS, b"")).head
    head = arrived if "from" in arrived else Message()
    for name, tag in _HEADERS.items():
        if name not in head:
            head[name] = string(properties, tag)
    mail = mime.envelope(head)
    return replace(
        mail,
        sender=mail.sender
        or headers.mailbox(string(properties, Tag.SENDER_SMTP_ADDRESS, Tag.SENDER_ADDRESS))[1],
        sender_name=mail.sender_name or string(properties, Tag.SENDER_NAME),
        recipients=mail.recipients or tuple(one.lower() for one in recipients if "@" in one),
        date=mail.date or _time(properties.get(Tag.SENT)),
    )


def add_body(contents: mime.Contents, properties: Properties) -> None:
    plain, rich = mime.Contents(contents.opener), mime.Contents(contents.opener)
    plain.add_body(text.read(properties.get(Tag.TEXT, b""), "body", contents.opener.limits))
    if markup := properties.get(Tag.HTML):
        rich.add_body(html.read(markup, "body", contents.opener.limits))
    elif not plain.lines and (packed := properties.get(Tag.RTF)):
        rich.add_body(rtf.document(decompress(packed), "body", contents.opener.limits))
    contents.add_versions(plain, rich)


def _time(stamp: bytes | None) -> datetime | None:
    with suppress(OverflowError):
        if stamp:
            return datetime(1601, 1, 1, tzinfo=UTC) + timedelta(
                microseconds=int.from_bytes(stamp, "little") // 10
            )
    return None
