"""A page as it is shown, for a model or a person to look at."""

import io
from pkgutil import resolve_name

from app.formats import files, limits
from app.formats.model import Deferred, Unreadable
from app.formats.opener import Opener
from app.formats.spool import Content

_DRAWERS = {"pdf": "app.formats.pdf.pages:draw", "picture": "app.formats.ocr.images:draw"}


def page_image(original: Content, attachment: int, page: int, longest_side: int = 1568) -> bytes | None:
    """A JPEG of the page with this `number` in `open_file(original).attachments[attachment]`, if it has one.

    It has the page's shape: a cell's box, times the image's width over `Page.width`, lies on its words.
    """
    if len(original) > limits.FILE_BYTES:
        return None
    try:
        return files.in_child(_jpeg, original, attachment, page, longest_side)
    except Unreadable:
        return None


def _jpeg(original: Content, opener: Opener, attachment: int, page: int, longest_side: int) -> bytes | None:
    opener.defers = frozenset(_DRAWERS)
    attachments = files.open_with(original, "letter", opener).attachments
    found = attachments[attachment] if 0 <= attachment < len(attachments) else None
    if not isinstance(found, Deferred) or not 1 <= page <= found.count:
        return None
    jpeg = io.BytesIO()
    try:
        resolve_name(_DRAWERS[found.kind])(found.content, page - 1, longest_side).save(
            jpeg, "JPEG", quality=85
        )
    except Exception:  # Decoders fail in many ways on a broken page.
        return None
    return jpeg.getvalue()
