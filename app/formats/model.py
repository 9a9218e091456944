"""What a file holds, as plain data: text in pages, lines and cells, whatever format it came in."""

from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from enum import StrEnum
from typing import Literal, NamedTuple


class Unread(StrEnum):
    """Why a document, or a part of it, gave no text."""

    UNSUPPORTED = "unsupported"
    ILLEGIBLE = "illegible"
    NO_TESSERACT = "no_tesseract"
    PASSWORD = "password"
    DAMAGED = "damaged"
    TOO_LARGE = "too_large"
    ENCRYPTED = "encrypted"
    SEVERAL_MAILS = "several_mails"
    TOO_DEEP = "too_deep"
    OBSCURED = "obscured"  # An amount on the page is crossed by a line, or only a part of it shows.


class Unreadable(Exception):
    """Raised by a parser that gives up on a file. It ends as that document's `unread`."""

    def __init__(self, why: Unread) -> None:
        super().__init__(why)
        self.why = why


class Box(NamedTuple):
    """A place on a page as it is shown, in points from its top left corner."""

    left: float
    top: float
    right: float
    bottom: float


@dataclass(frozen=True, slots=True)
class Cell:
    """Words that stand together. `left` and `right` tell columns apart, in the page's own unit."""

    text: str
    left: float = 0
    right: float = 0
    box: Box | None = None
    confidence: float | None = None  # From OCR, 0 to 1: that of its weakest word with a digit, else the mean.


@dataclass(frozen=True, slots=True)
class Line:
    """One line of a page. A line without cells is the gap between paragraphs."""

    cells: tuple[Cell, ...] = ()

    @property
    def text(self) -> str:
        return "  ".join(cell.text for cell in self.cells)


@dataclass(frozen=True, slots=True)
class Page:
    lines: tuple[Line, ...]
    number: int | None = None
    width: float | None = None
    height: float | None = None
    unread: Unread | None = None


@dataclass(frozen=True, slots=True)
class Invoice:
    """What the XML of an e-invoice states."""

    payable: Decimal  # After prepayments, and signed as in the XML: a credit note's is mostly positive.
    currency: str
    iban: str | None
    is_credit_note: bool  # Or any other under which its issuer pays: self-billed, or with a negative total.
    quote: str  # The element that states the amount, for showing.
    issued: date | None = None
    buyer: str = ""
    buyer_email: str = ""  # In lower case.


@dataclass(frozen=True, slots=True)
class Document:
    """A body or an attachment. It may have both pages and `unread`, where only some of it gave text."""

    name: str
    pages: tuple[Page, ...] = ()
    unread: Unread | None = None
    decorative: bool = False  # A logo, a business card or a signature: it cannot hold a statement.
    invoice: Invoice | None = None
    content: bytes = b""  # The file itself, only where the opener was asked for it.

    @property
    def text(self) -> str:
        return "\n".join(line.text for page in self.pages for line in page.lines)


@dataclass(frozen=True, slots=True)
class Mail:
    """A received mail. A bare letter is a mail without headers."""

    subject: str = ""
    sender: str = ""  # The address alone, in lower case.
    sender_name: str = ""
    recipients: tuple[str, ...] = ()
    message_id: str = ""  # With its angle brackets, as are the thread ids.
    date: datetime | None = None
    thread_ids: tuple[str, ...] = ()
    headers: dict[str, str] = field(default_factory=dict)  # Those that mark a machine's mail, in lower case.
    report: str = ""  # "delivery-status" or "disposition-notification", where the mail is such a report.
    body: Document = Document("body")  # The sender's own words.
    quoted: str = ""  # The history below or between them.
    attachments: tuple[Document, ...] = ()
    content: bytes = b""  # As a document's.


@dataclass(frozen=True, slots=True)
class WrappedBody(Document):
    """A mail's own words, which came inside a signature or a winmail.dat."""


@dataclass(frozen=True, slots=True)
class Deferred(Document):
    """A file whose pages are left for the caller to read or draw, one at a time."""

    kind: Literal["pdf", "picture", "text"] = "pdf"
    count: int = 1


Found = list[Document | Mail]
"""What one file turns out to hold. An archive may hold many things, and among them mails."""
