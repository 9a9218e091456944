"""Tell a file's format by its content and hand it to its reader, within what one mail may cost.

A new format is a module with `read(data, name, opener)`, and a line in `_SIGNATURES`.
"""

import hashlib
import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pkgutil import resolve_name
from typing import NamedTuple

from app.formats import html, text
from app.formats.limits import DEPTH, FILE_BYTES, MAIL, TURN_SECONDS, Limits
from app.formats.mail import parts
from app.formats.model import Deferred, Document, Found, Mail, Page, Unread, Unreadable
from app.formats.sandbox import child
from app.formats.tables import delimited

# Readers are named and not imported, so that their libraries are loaded only in the child.
_SIGNATURES = {
    "archive": rb"PK\x03\x04",
    "office.compound": rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
    "mail.winmail": rb"\x78\x9f\x3e\x22",
    "mail.smime": rb"\x30.{1,5}\x06[\x09\x0b]\x2a\x86\x48\x86\xf7\x0d\x01[\x07\x09]",
    "ocr.images": rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|II[*+]\0|MM\0[*+]|BM.{4}\0{4}|RIFF.{4}WEBP|\0{3}\x0cjP  "
    rb"|.{4}ftyp(?:hei[cxms]|hev[cx]|m[is]f1|avif)",
    "office.rtf": rb"\s*\{\\rtf",
    "pdf.pages": rb".{0,1024}?%PDF-",
    "invoices": rb"(?:\xef\xbb\xbf)?\s*(?:<[?!][^<]*)*"
    rb"<(?:[\w.-]+:)?(?:CrossIndustry(?:Invoice|Document)|(?:SelfBilled)?(?:Invoice|CreditNote))[\s>]",
}
_READERS = {module: re.compile(signature, re.S) for module, signature in _SIGNATURES.items()}
_PGP = b"-----BEGIN PGP MESSAGE-----"


class TesseractWanted(Exception):
    """The first scan has turned up. Look for Tesseract, then open the mail again."""


class TurnOver(Exception):
    """OCR has had its turn. Open the file again, with the pages that have been read."""


class Scanned(NamedTuple):
    """A page that OCR has just read."""

    key: str
    page: Page
    total: int  # Of the pages in its file.


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def page_key(digest: str, index: int) -> str:
    return f"{digest}-{index}"


@dataclass
class Opener:
    """Opens one mail with all that is packed in it."""

    limits: Limits = MAIL
    in_child: bool = False
    tesseract: str | None = None  # Its path; empty where it is missing, and None until somebody has looked.
    defers: frozenset[str] = frozenset()  # The kinds of file to give as `Deferred`.
    keeps_content: bool = False
    scanned: Mapping[str, Page] = field(default_factory=dict)  # In earlier turns, by `page_key`.
    needs_child: bool = False
    parts: int = 0
    depth: int = 0
    unpacked_bytes: int = 0
    ocr_pages: int = 0
    _pictures: int = 0  # That were prepared for OCR, blank ones too.
    _turn_ends: float | None = None

    def open(self, data: bytes, name: str, charset: str | None = None) -> Found:
        found = self._open_or_mark(data, name, charset)
        if not self.keeps_content:
            return found
        is_itself = (not one.content and (isinstance(one, Mail) or one.name == name) for one in found)
        return [replace(one, content=data) if own else one for one, own in zip(found, is_itself, strict=True)]

    def pages(
        self, data: bytes, count: int, read: Callable[[int], tuple[Page, Unread | None]]
    ) -> Iterator[Page]:
        """Those of a PDF or a scan. The parent hears of each that took OCR, so that none takes it twice."""
        digest = digest_of(data)
        self._turn_ends = self._turn_ends or time.monotonic() + TURN_SECONDS
        for index in range(count):
            if page := self.scanned.get(key := page_key(digest, index)):
                self.ocr_pages += bool(page.lines)
                yield page
                continue
            if self._pictures and time.monotonic() > self._turn_ends:
                raise TurnOver
            pictures, (page, unread) = self._pictures, read(index)
            page = replace(page, unread=unread)
            if self._pictures > pictures:
                child.report_progress(Scanned(key, page, count))
            yield page

    def _open_or_mark(self, data: bytes, name: str, charset: str | None) -> Found:
        try:
            with self.inside():
                return self._open(data, name, charset)
        except (TesseractWanted, TurnOver, ConnectionError):
            raise
        except Unreadable as refusal:
            return [Document(name, unread=refusal.why)]
        except (MemoryError, RecursionError) as error:
            return [
                Document(name, unread=Unread.TOO_LARGE if isinstance(error, MemoryError) else Unread.TOO_DEEP)
            ]
        except Exception:  # Parsers fail in many ways on broken input, and each ends with a person looking.
            return [Document(name, unread=Unread.DAMAGED)]

    @contextmanager
    def inside(self) -> Iterator[None]:
        """Count one more part, one level further in."""
        self.parts += 1
        if self.parts > self.limits.parts or self.depth >= DEPTH:
            raise Unreadable(Unread.TOO_DEEP if self.depth >= DEPTH else Unread.TOO_LARGE)
        self.depth += 1
        try:
            yield
        finally:
            self.depth -= 1

    def unpack(self, size: int, most: int = FILE_BYTES) -> None:
        """Ask before unpacking this many bytes."""
        if size > most or self.unpacked_bytes + size > self.limits.unpacked_bytes:
            raise Unreadable(Unread.TOO_LARGE)
        self.unpacked_bytes += size

    def expect_ocr(self) -> None:
        """Call it before preparing a picture for OCR, so that this is not done twice."""
        if self.tesseract is None:
            raise TesseractWanted
        self._pictures += 1

    def ocr_page(self) -> str:
        """Ask before reading a page by OCR. Gives the program to run."""
        self.expect_ocr()
        if not self.tesseract:
            raise Unreadable(Unread.NO_TESSERACT)
        self.ocr_pages += 1
        if self.ocr_pages > self.limits.ocr_pages:
            raise Unreadable(Unread.TOO_LARGE)
        return self.tesseract

    def _open(self, data: bytes, name: str, charset: str | None) -> Found:
        if not data:
            raise Unreadable(Unread.DAMAGED)
        module = format_of(data)
        if module is None:
            return [_text(data, name, charset, self.limits, is_deferred="text" in self.defers)]
        if module != "mail.mime" and not self.in_child:
            self.needs_child = True
            raise Unreadable(Unread.UNSUPPORTED)
        found: Found = resolve_name(f"app.formats.{module}:read")(data, name, self)
        return found


def format_of(data: bytes) -> str | None:
    """The name of the module that reads it. Text has none."""
    start = data[:20_000]
    matches = (module for module, signature in _READERS.items() if signature.match(start))
    if parts.is_mail(data):
        return "mail.mbox" if parts.is_mbox(data) else "mail.mime"
    return next(matches, None)


def _text(data: bytes, name: str, charset: str | None, limits: Limits, is_deferred: bool) -> Document:
    if not text.recognises(data):
        raise Unreadable(Unread.UNSUPPORTED)
    if data[:100].lstrip().startswith(_PGP):
        raise Unreadable(Unread.ENCRYPTED)
    if is_deferred and not html.recognises(data):
        return Deferred(name, kind="text", content=text.decode(data, charset).encode(errors="replace"))
    if len(data) > limits.text_bytes:
        raise Unreadable(Unread.TOO_LARGE)
    reader = (
        html.read if html.recognises(data) else delimited.read if delimited.recognises(data) else text.read
    )
    return reader(data, name, limits, charset)
