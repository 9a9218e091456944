"""ZIP files: plain archives, and the office formats that are built on them."""

import io
import re
import zipfile
from pathlib import PurePosixPath
from xml.etree.ElementTree import Element

from app.formats import limits, markup, sheets, text, word, xlsx
from app.formats.model import Document, Found, Unread, Unreadable
from app.formats.opener import Opener

_CLUTTER = re.compile(r"(?:^|/)(?:__MACOSX/|\.DS_Store$|Thumbs\.db$|desktop\.ini$)|/$")


class Package:
    """The members of a ZIP file, each unpacked only within the mail's limits."""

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
        return markup.parse(self.read(name, limits.XML_BYTES)) if name in self.names else Element("missing")

    def targets(self, name: str) -> dict[str, str]:
        """The members that an Office part refers to, by the id of each reference."""
        part = PurePosixPath(name)
        links = self.xml(f"{part.parent}/_rels/{part.name}.rels")
        return {link.get("Id", ""): str(part.parent / link.get("Target", "")).lstrip("/") for link in links}


def read(data: bytes, name: str, opener: Opener) -> Found:
    package = Package(data, opener)
    kind = package.read("mimetype", 200) if "mimetype" in package.names else b""
    if main := next((one for one in package.names if re.fullmatch(r"word/document\d*\.xml", one)), None):
        return word.read_docx(package, main, name, opener)
    if "xl/workbook.xml" in package.names:
        return [xlsx.read(package, name)]
    if b"opendocument" in kind and package.xml("META-INF/manifest.xml").findall(".//encryption-data"):
        raise Unreadable(Unread.PASSWORD)
    if b"opendocument.text" in kind:
        return word.read_odt(package, name, opener)
    if b"opendocument.spreadsheet" in kind or "xl/workbook.bin" in package.names:
        return [sheets.read(data, name)]
    if kind or "[Content_Types].xml" in package.names:
        raise Unreadable(Unread.UNSUPPORTED)
    return _members(package, name, opener)


def _members(package: Package, name: str, opener: Opener) -> Found:
    members = [member for member in package.members if not _CLUTTER.search(member.filename)]
    if not members or len(members) > limits.PARTS:
        raise Unreadable(Unread.TOO_LARGE if members else Unread.DAMAGED)
    found: Found = [Document(name)]
    for member in members:
        path = f"{name}/{text.clean(member.filename)}"
        try:
            found += opener.open(package.content(member), path)
        except Unreadable as refusal:
            found.append(Document(path, unread=refusal.why))
    return found
