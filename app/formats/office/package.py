"""The members of a ZIP file, and the XML parts that office formats are made of."""

import io
import re
import zipfile
from collections.abc import Collection, Iterator
from pathlib import PurePosixPath
from typing import IO, TYPE_CHECKING
from xml.etree.ElementTree import Element

from app.formats import limits, markup
from app.formats.model import Unread, Unreadable

if TYPE_CHECKING:  # The web process reads lists with `Parts`, and loads no reader of mail.
    from app.formats.opener import Opener


class Parts:
    """Streams the members. Their sizes are for the caller to check."""

    def __init__(self, file: IO[bytes]) -> None:
        self._zip = zipfile.ZipFile(file)
        self.names, self.members = self._zip.namelist(), self._zip.infolist()

    def open(self, name: str) -> IO[bytes]:
        return self._open(self._zip.getinfo(name))

    def find(self, pattern: str) -> str:
        """The first name that matches, or an empty one."""
        return next((name for name in self.names if re.fullmatch(pattern, name)), "")

    def elements(self, name: str, *whole: str, starts: Collection[str] = ()) -> Iterator[Element]:
        if name in self.names:
            with self.open(name) as part:
                yield from markup.elements(part, whole, starts)

    def xml(self, name: str) -> Element:
        if name not in self.names:
            return Element("missing")
        with self.open(name) as part:
            return markup.parse(part.read(self._zip.getinfo(name).file_size + 1))

    def targets(self, name: str) -> dict[str, str]:
        """The members that an Office part refers to, by the id of each reference."""
        part = PurePosixPath(name)
        links = self.xml(f"{part.parent}/_rels/{part.name}.rels")
        return {link.get("Id", ""): str(part.parent / link.get("Target", "")).lstrip("/") for link in links}

    def _open(self, member: zipfile.ZipInfo) -> IO[bytes]:
        if member.flag_bits & 1:
            raise Unreadable(Unread.PASSWORD)
        try:
            return self._zip.open(member)
        except NotImplementedError as error:
            raise Unreadable(Unread.UNSUPPORTED) from error


class Package(Parts):
    """Unpacks each member only within the mail's limits."""

    def __init__(self, data: bytes, opener: "Opener") -> None:
        super().__init__(io.BytesIO(data))
        self._opener = opener

    def open(self, name: str) -> IO[bytes]:
        return io.BytesIO(self.read(name, self._opener.limits.text_bytes))

    def read(self, name: str, most: int = limits.FILE_BYTES) -> bytes:
        return self.content(self._zip.getinfo(name), most)

    def content(self, member: zipfile.ZipInfo, most: int = limits.FILE_BYTES) -> bytes:
        """Two members may have one name, and then only this tells them apart."""
        with self._open(member) as packed:
            self._opener.unpack(member.file_size, most)
            return packed.read(member.file_size + 1)  # Bounded, since the stated size may be false.
