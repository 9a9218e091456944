"""Microsoft's compound files: Outlook's .msg, XLS, DOC, and any Office file that has a password."""

import io

from olefile import OleFileIO

from app.formats.mail import outlook
from app.formats.model import Found, Unread, Unreadable
from app.formats.office import legacy_word
from app.formats.opener import Opener
from app.formats.tables import sheets


def read(data: bytes, name: str, opener: Opener) -> Found:
    with OleFileIO(io.BytesIO(data)) as file:
        if file.exists("EncryptedPackage"):
            raise Unreadable(Unread.PASSWORD)
        if file.exists("Workbook") or file.exists("Book"):
            return [sheets.read(data, name, opener.limits)]
        if file.exists("WordDocument"):
            return [legacy_word.read(file, name, opener)]
        if not outlook.recognises(file):
            raise Unreadable(Unread.UNSUPPORTED)
        return [outlook.mail(file, opener)]
