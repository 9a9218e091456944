"""winmail.dat (TNEF), in which Outlook wraps a mail's formatted body and its attachments."""

import io
from collections.abc import Iterator

from app.formats import limits
from app.formats.mail import mapi, mime
from app.formats.mail.mapi import Tag
from app.formats.model import Found, Unread, Unreadable
from app.formats.opener import Opener

_NEXT_ATTACHMENT, _MAIL_PROPERTIES, _ATTACHMENT_PROPERTIES = 0x9002, 0x9003, 0x9005
_ATTRIBUTES = {0x8004: Tag.SUBJECT, 0x800C: Tag.TEXT, 0x800F: Tag.ATTACHMENT, 0x8010: Tag.SHORT_NAME}
_OBJECT, _MANY, _NAMED = 0x000D, 0x1000, 0x8000
_SIZED = {_OBJECT, 0x001E, mapi.UNICODE, 0x0102}
_WIDTHS = {0x0005: 8, 0x0006: 8, 0x0007: 8, 0x0014: 8, 0x0040: 8, 0x0048: 16}  # All others take four bytes.
_GUID = 16


class _Stream(io.BytesIO):
    def take(self, size: int) -> bytes:
        taken = self.read(size)
        if len(taken) < size:
            raise Unreadable(Unread.DAMAGED)
        return taken

    def number(self, size: int = 4) -> int:
        return int.from_bytes(self.take(size), "little")

    def sized(self) -> bytes:
        value = self.take(self.number())
        self.read(-len(value) % 4)
        return value


def read(data: bytes, name: str, opener: Opener) -> Found:
    stream = _Stream(data)
    stream.take(6)  # The signature and a key.
    records: list[dict[int, bytes]] = [{}]
    while len(data) - stream.tell() > 10:
        level, attribute, _kind = stream.number(1), stream.number(2), stream.number(2)
        value, _checksum = stream.take(stream.number()), stream.take(2)
        record = records[0 if level == 1 else -1]
        if attribute == _NEXT_ATTACHMENT:
            records.append({})
        elif attribute in (_MAIL_PROPERTIES, _ATTACHMENT_PROPERTIES):
            record.update(_properties(_Stream(value)))
        elif attribute in _ATTRIBUTES:
            record[_ATTRIBUTES[attribute]] = value
        if len(records) > limits.MAIL.parts:
            raise Unreadable(Unread.TOO_LARGE)
    message, *attachments = records
    contents = mime.Contents(opener)
    mapi.add_body(contents, message)
    for one in attachments:
        contents.attach(one.get(Tag.ATTACHMENT, b""), mapi.string(one, Tag.LONG_NAME, Tag.SHORT_NAME) or name)
    envelope = mapi.envelope(message, [])
    is_enclosed_mail = name.lower() != "winmail.dat" and envelope.sender
    return [contents.as_mail(envelope)] if is_enclosed_mail else contents.unwrapped()


def _properties(stream: _Stream) -> Iterator[tuple[int, bytes]]:
    for _ in range(stream.number()):
        flagged, tag = stream.number(2), stream.number(2)
        kind = flagged & ~_MANY
        if tag >= _NAMED:
            stream.take(_GUID)
            _name = stream.sized() if stream.number() else stream.take(4)
        for _ in range(stream.number() if flagged & _MANY or kind in _SIZED else 1):
            value = stream.sized() if kind in _SIZED else stream.take(_WIDTHS.get(kind, 4))
            yield tag, value[_GUID:] if kind == _OBJECT else mapi.stored(value, kind)
