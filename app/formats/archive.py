"""ZIP files: plain archives, and the office formats that are built on them."""

import re

from app.formats import text
from app.formats.model import Document, Found, Unread, Unreadable
from app.formats.office import word
from app.formats.office.package import Package
from app.formats.opener import Opener
from app.formats.tables import sheets, workbooks

_CLUTTER = re.compile(r"(?:^|/)(?:__MACOSX/|\.DS_Store$|Thumbs\.db$|desktop\.ini$)|/$")


def read(data: bytes, name: str, opener: Opener) -> Found:
    package = Package(data, opener)
    kind = package.read("mimetype", 200) if "mimetype" in package.names else b""
    if main := next((one for one in package.names if re.fullmatch(r"word/document\d*\.xml", one)), None):
        return word.read_docx(package, main, name, opener)
    if book := workbooks.opened(package):
        return [sheets.document(book, name, opener.limits)]
    if b"opendocument" in kind and package.xml("META-INF/manifest.xml").findall(".//encryption-data"):
        raise Unreadable(Unread.PASSWORD)
    if b"opendocument.text" in kind:
        return word.read_odt(package, name, opener)
    if "xl/workbook.bin" in package.names:
        return [sheets.read(data, name, opener.limits)]
    if kind or "[Content_Types].xml" in package.names:
        raise Unreadable(Unread.UNSUPPORTED)
    return _members(package, name, opener)


def _members(package: Package, name: str, opener: Opener) -> Found:
    members = [member for member in package.members if not _CLUTTER.search(member.filename)]
    if not members or len(members) > opener.limits.parts:
        raise Unreadable(Unread.TOO_LARGE if members else Unread.DAMAGED)
    found: Found = [Document(name)]
    for member in members:
        path = f"{name}/{text.clean(member.filename)}"
        try:
            found += opener.open(package.content(member), path)
        except Unreadable as refusal:
            found.append(Document(path, unread=refusal.why))
    return found
