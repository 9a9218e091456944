"""The members of a ZIP file, each unpacked only within the mail's limits."""

import io
import zipfile
from pathlib import PurePosixPath
from xml.etree.ElementTree import Element

from app.formats import limits, markup
from app.formats.model import Unread, Unreadable
from app.formats.opener import Opener


class Package:
    def __init__(self, data: bytes, opener: Opener) -> None:
        self._zip, self._opener = zipfile.ZipFile(io.BytesIO(data)), opener
        self.names, self.members = self._zip.namelist(), self._zip.infolist()

    def read(self, name: str, most: int = limits.FILE_BYTES) -> bytes:
        return self.content(self._zip.getinfo(name), most)

    def content(self, member: zipfile.ZipInfo, most: int = limits.FILE_BYTES) -> bytes:
        """Two members may have one name, and then only this tells them apart."""
        if member.flag_bits & 1:
            raise Unreadable(Unread.PASSWORD)
        self._opener.unpack(member.file_size, most)
        try:
            with self._zip.open(member) as packed:
                return packed.read(member.file_size + 1)  # Bounded, since the stated size may be false.
        except NotImplementedError as error:
            raise Unreadable(Unread.UNSUPPORTED) from error

    def xml(self, name: str) -> Element:
        return (
            markup.parse(self.read(name, self._opener.limits.text_bytes))
            if name in self.names
            else Element("missing")
        )

    def targets(self, name: str) -> dict[str, str]:
        """The members that an Office part refers to, by the id of each reference."""
        part = PurePosixPath(name)
        links = self.xml(f"{part.parent}/_rels/{part.name}.rels")
        return {link.get("Id", ""): str(part.parent / link.get("Target", "")).lstrip("/") for link in links}
