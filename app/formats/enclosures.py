"""Make a signed page fit to be sent, and join PDFs for printing. The parsers run in a child of their own."""

import io
import threading
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Concatenate, NamedTuple, ParamSpec, TypeVar

from app.formats.model import Unread, Unreadable
from app.formats.sandbox import Sandbox

if TYPE_CHECKING:
    from PIL.Image import Image

P = ParamSpec("P")
T = TypeVar("T")

MOST_PAGES = 6
_LARGEST_ATTACHED = 3 * 2**20  # Mail servers take 10 MB or more, and encoding adds a third.
_A4_INCHES, _DPI = 11.69, 150
_SECONDS = 60

_one_at_a_time = threading.Lock()


class Enclosure(NamedTuple):
    content: bytes  # The PDF as it came. For a photo or a large one, the same as `printable`.
    printable: bytes  # A grey picture of each page, in which a signature shows however it was added.
    pages: int


def prepare(upload: bytes) -> Enclosure:
    """Raises `Unreadable`."""
    printable, pages = _in_a_child(_as_pictures, upload)
    return Enclosure(
        upload if _is_a_pdf(upload) and len(upload) <= _LARGEST_ATTACHED else printable, printable, pages
    )


def joined(documents: Sequence[bytes], *, for_both_sides: bool = False) -> bytes:
    """With `for_both_sides`, each begins on a sheet of its own even so."""
    return _in_a_child(_join, b"", documents, for_both_sides)


def _in_a_child(
    function: Callable[Concatenate[bytes, P], T], data: bytes, *args: P.args, **kwargs: P.kwargs
) -> T:
    """It is rare work for the web process, which should not keep a child's memory for it."""
    with _one_at_a_time, closing(Sandbox(_SECONDS, _SECONDS)) as sandbox:
        return sandbox.call(function, data, *args, **kwargs)


def _is_a_pdf(data: bytes) -> bool:
    return b"%PDF-" in data[:1024]


def _as_pictures(data: bytes) -> tuple[bytes, int]:
    import pypdfium2 as pdfium

    from app.formats.ocr import images
    from app.formats.pdf import pages

    try:
        count = len(pdfium.PdfDocument(data)) if _is_a_pdf(data) else images.count_pages(data)
        if count > MOST_PAGES:
            raise Unreadable(Unread.TOO_LARGE)
        draw = pages.draw if _is_a_pdf(data) else images.draw
        first, *rest = (_on_a4(draw(data, index, round(_A4_INCHES * _DPI))) for index in range(count))
    except pdfium.PdfiumError as error:
        raise Unreadable(Unread.PASSWORD if "password" in str(error).lower() else Unread.DAMAGED) from None
    except (OSError, ValueError, SyntaxError):
        raise Unreadable(Unread.DAMAGED) from None
    out = io.BytesIO()
    first.save(out, "PDF", resolution=_DPI, quality=70, save_all=True, append_images=rest)
    return out.getvalue(), count


def _on_a4(picture: "Image") -> "Image":
    from PIL import ImageOps

    upright = picture.rotate(90, expand=True) if picture.width > picture.height else picture
    height = round(_A4_INCHES * _DPI)
    return ImageOps.pad(upright.convert("L"), (round(height / 2**0.5), height), color=255)


def _join(_: bytes, documents: Sequence[bytes], for_both_sides: bool) -> bytes:
    import pypdfium2 as pdfium

    out = io.BytesIO()
    with pdfium.PdfDocument.new() as whole:
        for document in documents:
            with pdfium.PdfDocument(document) as part:
                whole.import_pages(part)
            if for_both_sides and len(whole) % 2:
                whole.new_page(*whole.get_page_size(0))
        whole.save(out)
    return out.getvalue()
