"""The one way in: any bytes give a mail. What could not be read is marked in it, never raised."""

from app.formats import documents, limits, mime, text
from app.formats.model import Document, Mail, Unread


def open_file(data: bytes, name: str = "") -> Mail:
    """Open a raw mail or a bare letter. `name` is only for showing: the format is told by content."""
    name = text.clean(name) or "letter"
    if len(data) > limits.FILE_BYTES:
        return Mail(attachments=(Document(name, unread=Unread.TOO_LARGE),))
    try:
        return mime.read(data) if mime.recognises(data) else _bare_letter(documents.read(data, name))
    except Exception:  # Parsers fail in many ways on broken input, and each ends with a person looking.
        return Mail(attachments=(Document(name, unread=Unread.DAMAGED),))


def _bare_letter(letter: Document) -> Mail:
    is_running_text = len(letter.pages) == 1 and letter.pages[0].number is None
    if is_running_text:
        return mime.with_body(list(letter.pages[0].lines), letter.unread)
    return Mail(attachments=(letter,))
