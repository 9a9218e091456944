"""Tell which kind of workbook a ZIP file is. None of these readers is native code."""

from app.formats.model import Unread, Unreadable
from app.formats.office.package import Parts
from app.formats.tables.cells import Workbook
from app.formats.tables.ods import Ods
from app.formats.tables.xlsx import Xlsx


def opened(parts: Parts) -> Workbook | None:
    if main := parts.find(r"xl/workbook\d*\.xml"):
        return Xlsx(parts, main)
    if "mimetype" not in parts.names:
        return None
    with parts.open("mimetype") as kind:
        if b"opendocument.spreadsheet" not in kind.read(200):
            return None
    if list(parts.elements("META-INF/manifest.xml", starts=("encryption-data",))):
        raise Unreadable(Unread.PASSWORD)
    return Ods(parts)
