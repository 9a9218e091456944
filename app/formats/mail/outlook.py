"""Outlook's .msg: a mail whose properties and attachments are the streams of a compound file."""

import re
import struct

from olefile import OleFileIO

from app.formats.mail import mapi, mime, parts
from app.formats.mail.mapi import Tag
from app.formats.model import Mail
from app.formats.opener import Opener

_STREAM = re.compile(r"__substg1\.0_([0-9A-F]{4})([0-9A-F]{4})", re.I)
_FIXED = "__properties_version1.0"
_ENCLOSED_MAIL = "__substg1.0_3701000D"
_TIME = 0x0040

_Folder = tuple[str, ...]


def recognises(file: "OleFileIO[str]") -> bool:
    return file.exists(_FIXED)


def mail(file: "OleFileIO[str]", opener: Opener) -> Mail:
    return _Message(file, opener).mail(())


class _Message:
    def __init__(self, file: "OleFileIO[str]", opener: Opener) -> None:
        self._file, self._opener = file, opener
        self._paths = [tuple(path) for path in file.listdir(storages=True)]

    def mail(self, folder: _Folder) -> Mail:
        properties, contents = self._properties(folder), mime.Contents(self._opener)
        mapi.add_body(contents, properties)
        for attachment in self._within(folder, "__attach"):
            with self._opener.inside():
                self._attach(attachment, contents)
        recipients = (self._properties(one) for one in self._within(folder, "__recip"))
        addresses = [mapi.string(one, Tag.SMTP_ADDRESS, Tag.ADDRESS) for one in recipients]
        return contents.as_mail(mapi.envelope(properties | self._times(folder), addresses))

    def _attach(self, folder: _Folder, contents: mime.Contents) -> None:
        if (*folder, _ENCLOSED_MAIL) in self._paths:
            contents.found.append(self.mail((*folder, _ENCLOSED_MAIL)))
            return
        properties = self._properties(folder)
        data = properties.get(Tag.ATTACHMENT, b"")
        if data[:40].lower().startswith(b"content-type: multipart/signed"):  # Outlook keeps it whole.
            contents.collect(parts.parse(data))
        else:
            contents.attach(data, mapi.string(properties, Tag.LONG_NAME, Tag.SHORT_NAME) or "attachment")

    def _within(self, folder: _Folder, prefix: str) -> list[_Folder]:
        return [path for path in self._paths if path[:-1] == folder and path[-1].startswith(prefix)]

    def _properties(self, folder: _Folder) -> dict[int, bytes]:
        named = ((path, _STREAM.fullmatch(path[-1])) for path in self._within(folder, "__substg"))
        return {
            int(name[1], 16): mapi.stored(self._stream(path), int(name[2], 16))
            for path, name in named
            if name and int(name[1], 16) in set(Tag)
        }

    def _times(self, folder: _Folder) -> dict[int, bytes]:
        table = self._stream((*folder, _FIXED))[24 if folder else 32 :]
        rows = struct.iter_unpack("<HH4x8s", table[: len(table) // 16 * 16])
        return {tag: value for kind, tag, value in rows if kind == _TIME}

    def _stream(self, path: _Folder) -> bytes:
        self._opener.unpack(self._file.get_size(list(path)))
        return self._file.openstream(list(path)).read()
