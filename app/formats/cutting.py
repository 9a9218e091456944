"""Cut a file into files of their own, each with some of its pages and nothing of the others."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from email.headerregistry import Address
from email.message import EmailMessage
from itertools import groupby, pairwise
from pathlib import Path, PurePosixPath
from pkgutil import resolve_name
from typing import NamedTuple

from app.formats import files
from app.formats.mail.forwards import is_from_the_office
from app.formats.model import Deferred, Document, Mail, Page, Unread, Unreadable
from app.formats.opener import Opener, digest_of, page_key
from app.formats.sandbox import child
from app.formats.spool import Content

_CUTTERS = {"pdf": "app.formats.pdf.pages:cut", "picture": "app.formats.ocr.images:cut"}


class Leaf(NamedTuple):
    """A page of a PDF or a scan. Any other file, and a mail, cannot be cut and counts as one page."""

    attachment: int
    place: int  # In that attachment, from 0.
    page: Page
    is_attached_by_itself: bool  # It is the first of a file that was not packed in another.

    @property
    def is_first(self) -> bool:
        return self.place == 0


@dataclass(frozen=True)
class Cutting:
    name: str
    path: Path
    is_a_mail: bool  # That came whole, and may hold several letters in its turn.
    scanned: dict[str, Page]  # Those of its pages that OCR has read.


class _Wanted(NamedTuple):
    attachment: int
    indexes: list[int]
    is_whole: bool


def leaves_of(mail: Mail) -> list[Leaf]:
    return [
        Leaf(at, index, page, index == 0 and "/" not in document.name)
        for at, document in enumerate(mail.attachments)
        for index, page in enumerate(_pages(document))
    ]


def _pages(document: Document) -> Sequence[Page]:
    if document.decorative or not (document.pages or document.unread):
        return ()
    if document.pages and document.pages[0].width and not document.invoice:
        return document.pages
    return [Page(tuple(line for page in document.pages for line in page.lines), unread=document.unread)]


def spans(starts: Sequence[int], count: int) -> list[range]:
    """The page numbers of each letter."""
    return [range(start, end) for start, end in pairwise([*starts, count + 1])]


def cut(original: Content, name: str, mail: Mail, letters: Sequence[range], folder: Path) -> list[Cutting]:
    """`mail` is what the original opened as. Raises `Unreadable`."""
    leaves = leaves_of(mail)
    wanted = [list(_by_attachment(mail, [leaves[number - 1] for number in pages])) for pages in letters]
    envelope = (
        Mail()
        if is_from_the_office(mail)
        else Mail(sender=mail.sender, sender_name=mail.sender_name, date=mail.date)
    )
    made = files.in_child(_write, original, name, envelope, wanted, folder)
    return [
        Cutting(
            own_name,
            folder / str(number),
            len(pieces) == 1 and mail.attachments[pieces[0].attachment].unread is Unread.SEVERAL_MAILS,
            dict(
                one
                for piece, digest in zip(pieces, digests, strict=True)
                for one in _scanned(mail, piece, digest)
            ),
        )
        for number, (pieces, (own_name, digests)) in enumerate(zip(wanted, made, strict=True))
    ]


def _by_attachment(mail: Mail, leaves: Sequence[Leaf]) -> Iterator[_Wanted]:
    for at, own in groupby(leaves, lambda leaf: leaf.attachment):
        indexes = [leaf.place for leaf in own]
        yield _Wanted(at, indexes, len(indexes) == len(_pages(mail.attachments[at])))


def _scanned(mail: Mail, piece: _Wanted, digest: str) -> Iterator[tuple[str, Page]]:
    pages = _pages(mail.attachments[piece.attachment])
    for index, page in enumerate(pages[one] for one in piece.indexes):
        is_typed = page.lines and all(cell.confidence is None for line in page.lines for cell in line.cells)
        if page.width and not is_typed and page.unread is not Unread.NO_TESSERACT:
            yield page_key(digest, index), replace(page, number=index + 1)


def _write(
    original: Content,
    opener: Opener,
    name: str,
    envelope: Mail,
    letters: Sequence[Sequence[_Wanted]],
    folder: Path,
) -> list[tuple[str, list[str]]]:
    """The name of each letter, and the digest of each of its files."""
    opener.defers, opener.keeps_content = frozenset(_CUTTERS), True
    attachments, made = files.open_with(original, name, opener).attachments, []
    for number, wanted in enumerate(letters):
        child.report_progress()
        documents = [attachments[one.attachment] for one in wanted]
        with _as_damage():
            pieces = [_piece(*both) for both in zip(documents, wanted, strict=True)]
            is_bare = len(pieces) == 1 and (
                not envelope.sender or documents[0].unread is Unread.SEVERAL_MAILS
            )
            own_name, content = pieces[0] if is_bare else ("letter.eml", _as_mail(envelope, pieces))
        try:
            (folder / str(number)).write_bytes(content)
        except OSError as error:
            raise ConnectionError(
                f"Cannot write a temporary file: {error.strerror}. Check TMPDIR."
            ) from error
        made.append((own_name, [digest_of(content) for _, content in pieces]))
    return made


@contextmanager
def _as_damage() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Writers fail in many ways on a broken page or address.
        raise Unreadable(Unread.DAMAGED) from error


def _piece(document: Document, wanted: _Wanted) -> tuple[str, bytes]:
    path = PurePosixPath(document.name)
    if isinstance(document, Deferred) and not wanted.is_whole:
        first, last = wanted.indexes[0] + 1, wanted.indexes[-1] + 1
        pages = f"{first}-{last}" if first < last else first
        cutter = resolve_name(_CUTTERS[document.kind])
        return f"{path.stem} p{pages}{path.suffix}", cutter(document.content, wanted.indexes)
    # What has no bytes of its own is an enclosed mail's text, or could not be unpacked.
    return path.name, document.content or document.text.encode() or bytes(16)


def _as_mail(envelope: Mail, pieces: Sequence[tuple[str, bytes]]) -> bytes:
    """Without the subject and the note of the mail that brought them, which may name other clients."""
    mail = EmailMessage()
    if envelope.sender:
        mail["From"] = Address(" ".join(envelope.sender_name.split()), *envelope.sender.rsplit("@", 1))
    if envelope.date:
        mail["Date"] = envelope.date
    mail.set_content("")
    for name, content in pieces:
        mail.add_attachment(content, "application", "octet-stream", filename=" ".join(name.split()))
    return bytes(mail)
