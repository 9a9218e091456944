"""Photos, faxes and scans as pages. Logos and signatures are told apart, where possible without OCR."""

import io
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import pi_heif
from PIL import Image, ImageOps
from PIL.TiffImagePlugin import AppendingTiffWriter

from app.formats import layout, limits
from app.formats.model import Deferred, Document, Found, Page, Unread, Unreadable
from app.formats.ocr import recognition, scans
from app.formats.opener import Opener

pi_heif.register_heif_opener(thumbnails=False, decode_threads=1)
Image.MAX_IMAGE_PIXELS = None  # Ours is checked once a JPEG has been told to decode smaller.

_FORMATS = ("JPEG", "PNG", "TIFF", "HEIF", "GIF", "BMP", "WEBP", "JPEG2000", "AVIF")
_LOGO_NAME = re.compile(
    r"(?:logo|signature?|banner|badge|footer|(?<![^\W\d_])(?:fav)?icon|facebook|linked ?in|instagram|twitter)"
    r"s?(?![^\W\d_])",
    re.I,
)
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_AMOUNT = re.compile(r"\d[.,]\d\d(?![.,]?\d)|[€$£]\s?\d|\d\s?(?:€|EUR|CHF)")
_ICON_SIDE, _STRIP_SIDE, _PAGE_SIDE = 250, 24, 400
_LOGO_BYTES = 100_000
_LETTER_WORDS = 25
_A4_POINTS = 842
_STRIP_PIXELS = 500_000


def read(data: bytes, name: str, opener: Opener) -> Found:
    with Image.open(io.BytesIO(data), formats=_FORMATS) as picture:
        is_small = _is_small(picture)
        if _is_plainly_decoration(picture, name, len(data)):
            return [Document(name, decorative=True)]
        count = _pages_in(picture)
        if count > opener.limits.ocr_pages:
            raise Unreadable(Unread.TOO_LARGE)
        deferred = Deferred(name, kind="picture", content=data, count=count)
        if "picture" in opener.defers and not is_small:  # Only OCR tells whether a small one is decoration.
            return [deferred]
        if is_small:
            page, fault, scan = _read_frame(picture, 1, opener, is_last=True)
            if _holds_no_letter(scan):
                return [Document(name, decorative=True)]
            pages = [replace(page, unread=fault)]
        else:
            pages = list(opener.pages(data, count, partial(_read_page, picture, count, opener)))
    if "picture" in opener.defers:
        return [deferred]
    unread = next(filter(None, (page.unread for page in pages)), None)
    return [Document(name, tuple(pages), unread if any(page.lines for page in pages) else Unread.ILLEGIBLE)]


def count_pages(data: bytes) -> int:
    with Image.open(io.BytesIO(data), formats=_FORMATS) as picture:
        return _pages_in(picture)


def _pages_in(picture: Image.Image) -> int:
    """Other formats' further frames are animation, previews or depth maps."""
    return getattr(picture, "n_frames", 1) if picture.format == "TIFF" else 1


def _read_page(picture: Image.Image, count: int, opener: Opener, index: int) -> tuple[Page, Unread | None]:
    if index:
        picture.seek(index)
    return _read_frame(picture, index + 1, opener, is_last=index + 1 == count)[:2]


def cut(data: bytes, indexes: list[int]) -> bytes:
    """A TIFF of these pages."""
    out = io.BytesIO()
    with Image.open(io.BytesIO(data), formats=_FORMATS) as picture, AppendingTiffWriter(out) as pages:
        for index in indexes:
            picture.seek(index)
            compression = {"1": "group4", "L": "jpeg", "RGB": "jpeg"}.get(picture.mode, "tiff_deflate")
            picture.copy().save(pages, "TIFF", compression=compression, dpi=picture.info.get("dpi", (1, 1)))
            pages.newFrame()
    return out.getvalue()


def read_pages(path: Path, indexes: range, opener: Opener) -> Iterator[tuple[Page, Unread | None]]:
    for index in indexes:
        with Image.open(path, formats=_FORMATS) as picture:
            if index:
                picture.seek(index)
            yield _read_frame(picture, index + 1, opener, is_last=True)[:2]


def draw(data: bytes, index: int, longest_side: int) -> Image.Image:
    """In the shape that `_upright` gives the page, so that its boxes fit."""
    with Image.open(io.BytesIO(data), formats=_FORMATS) as frame:
        if index:
            frame.seek(index)
        frame.draft("RGB", (longest_side,) * 2)
        if frame.width * frame.height > limits.PIXELS:
            raise Unreadable(Unread.TOO_LARGE)
        frame.load()  # which sets a TIFF upright
        shown = _reduced(frame, _as_shown, max(max(frame.size) // longest_side, 1))
        ImageOps.exif_transpose(shown, in_place=True)
        width, height = shown.width, shown.height * _stretch(frame)
    scale = min(longest_side / max(width, height), 1)
    return shown.resize((max(round(width * scale), 1), max(round(height * scale), 1)))


def _as_shown(frame: Image.Image) -> Image.Image:
    has_hues = frame.mode in ("P", "CMYK", "YCbCr") and not frame.has_transparency_data
    return frame.convert("RGB") if frame.mode == "RGB" or has_hues else _grey(frame)


def _reduced(frame: Image.Image, convert: Callable[[Image.Image], Image.Image], factor: int) -> Image.Image:
    """In strips, as each step of a conversion takes up to four bytes a pixel again."""
    size = (math.ceil(frame.width / factor), math.ceil(frame.height / factor))
    small = Image.new(convert(frame.crop((0, 0, 1, 1))).mode, size)
    rows = factor * max(_STRIP_PIXELS // (frame.width * factor), 1)
    for top in range(0, frame.height, rows):
        strip = frame.crop((0, top, frame.width, min(top + rows, frame.height)))
        small.paste(convert(strip).reduce(factor), (0, top // factor))
    small.info = {key: value for key, value in frame.info.items() if key != "transparency"}
    return small


def _read_frame(
    frame: Image.Image, number: int, opener: Opener, is_last: bool
) -> tuple[Page, Unread | None, recognition.Scan]:
    opener.expect_ocr()
    may_be_turned = not _is_small(frame)
    grey, width, height = _upright(frame, is_last)
    scan = recognition.read(grey, width, height, opener, may_be_turned)
    page = Page(layout.lines(scan.words) if scan.is_legible else (), number, width, height)
    return page, scan.unread, scan


def _is_small(picture: Image.Image) -> bool:
    """Too small for a page, or a banner. A letter's thumbnail is neither: it is upright."""
    width, height = picture.size
    if picture.format == "TIFF" or _is_shaped_like_a_page(picture):
        return False
    return min(width, height) < _PAGE_SIDE or (height < 2 * _PAGE_SIDE and width > 1.8 * height)


def _is_shaped_like_a_page(picture: Image.Image) -> bool:
    return picture.height > 1.25 * picture.width and picture.width > _ICON_SIDE


def _is_plainly_decoration(picture: Image.Image, name: str, size: int) -> bool:
    short, long = sorted(picture.size)
    own_name = _CAMEL_HUMP.sub(" ", name.rpartition("/")[2])  # Without that of the archive around it.
    may_be_a_logo = size < _LOGO_BYTES and short < 2 * _PAGE_SIDE and not _is_shaped_like_a_page(picture)
    is_named_so = may_be_a_logo and bool(_LOGO_NAME.search(own_name))
    if long < _ICON_SIDE or short < _STRIP_SIDE or is_named_so:
        return True
    return _is_small(picture) and long < recognition.LONG_SIDE and scans.is_colourful(picture)


def _holds_no_letter(scan: recognition.Scan) -> bool:
    words = [word.text for word in scan.words if len(word.text) > 2]
    return len(words) < _LETTER_WORDS and not _AMOUNT.search(" ".join(word.text for word in scan.words))


def _upright(frame: Image.Image, is_last: bool) -> tuple[Image.Image, float, float]:
    """The picture in grey as a viewer shows it, and its size in points if it were as long as an A4 page."""
    frame.draft("L", (recognition.LONG_SIDE * 2 // 3,) * 2)
    if frame.width * frame.height > limits.PIXELS:
        raise Unreadable(Unread.TOO_LARGE)
    frame.load()
    stretch = _stretch(frame)
    grey = _reduced(frame, _grey, max(round(max(frame.size) / recognition.LONG_SIDE - 0.3), 1))
    if is_last:
        frame.close()  # Its colours take four times the memory, which OCR needs.
    ImageOps.exif_transpose(grey, in_place=True)
    width, height = grey.width, grey.height * stretch
    unit = _A4_POINTS / max(width, height)
    return grey, width * unit, height * unit


def _stretch(frame: Image.Image) -> float:
    """A fax's pixels are taller than they are wide."""
    across, down = (float(value) for value in frame.info.get("dpi", (1, 1)))
    return across / down if down > 0 and 0.2 < across / down < 5 else 1


def _grey(frame: Image.Image) -> Image.Image:
    if frame.mode.startswith("I;16"):
        return frame.convert("I").point(lambda value: value * (1 / 256)).convert("L")
    if not frame.has_transparency_data:
        return frame.convert("L")
    shade, opacity = frame.convert("LA" if frame.mode in ("RGBA", "LA") else "RGBA").convert("LA").split()
    return Image.composite(shade, Image.new("L", frame.size, 255), opacity)
