"""Microsoft's compound files: Outlook's .msg, Excel's XLS, and any Office file that has a password."""

import io

from olefile import OleFileIO

from app.formats import outlook, sheets
from app.formats.model import Found, Unread, Unreadable
from app.formats.opener import Opener


def read(data: bytes, name: str, opener: Opener) -> Found:
    with OleFileIO(io.BytesIO(data)) as file:
        if file.exists("EncryptedPackage"):
            raise Unreadable(Unread.PASSWORD)
        if file.exists("Workbook") or file.exists("Book"):
            return [sheets.read(data, name)]
        if not outlook.recognises(file):
            raise Unreadable(Unread.UNSUPPORTED)
        return [outlook.mail(file, opener)]
