"""The one way in: any bytes give a mail. What could not be read is marked in it, never raised."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Concatenate, ParamSpec, TypeVar, cast

from app.formats import bounds, limits, sandbox, spool, text
from app.formats.mail import forwards, parts, quoting
from app.formats.model import Document, Mail, Page, Unread, Unreadable
from app.formats.ocr import tesseract
from app.formats.opener import Opener, Scanned, TesseractWanted, TurnOver
from app.formats.spool import Content

P = ParamSpec("P")
T = TypeVar("T")
C = TypeVar("C", bound=Content)


@dataclass
class Scanning:
    """The pages that OCR has read of a file. It reads in turns, and a caller may stop between two."""

    pages: dict[str, Page] = field(default_factory=dict)

    def add(self, scanned: Scanned) -> None:
        self.pages[scanned.key] = scanned.page

    def end_turn(self) -> None:
        pass


def open_file(data: Content, name: str = "") -> Mail:
    """Open a raw mail or a bare letter. The format is told by content, though `name` may mark a logo.

    Raises ConnectionError where the machine is at fault and not the file, so that it is tried again.
    """
    return bounds.within_limits(open_post(data, name, Scanning()))


def open_post(data: Content, name: str, scanning: Scanning) -> Mail:
    """As `open_file`, with room for a day's post. Cut it up, or bring it within a mail's limits."""
    name = text.clean(name) or "letter"
    if len(data) > limits.FILE_BYTES:
        return _outline(data, name, Unread.TOO_LARGE)
    if len(data) <= limits.WORKER_BYTES:
        opener = Opener()
        mail = open_with(data, name, opener)
        if not opener.needs_child:
            return bounds.within_limits(mail)
    while True:
        try:
            with sandbox.listening(scanning.add):
                return in_child(_open_for_worker, data, name, scanning.pages)
        except Unreadable as refusal:
            return _outline(data, name, refusal.why)
        except TurnOver:
            scanning.end_turn()


def gather(chunks: Iterator[bytes]) -> Content:
    """A file to open, which is not held in memory if it is large."""
    if not sandbox.is_light():
        return spool.gather(chunks)
    content = spool.start(chunks, limits.LIGHT_BYTES)
    if len(content) > limits.LIGHT_BYTES:
        raise sandbox.TooHeavy
    return content


def open_with(content: Content, name: str, opener: Opener) -> Mail:
    # A mail is only searched and sliced, which it can be on disk. The other readers need real bytes.
    data = cast(bytes, content)
    if not isinstance(content, bytes) and not parts.is_mail(data):
        data = content[:]
        spool.release(content)
    match opener.open(data, name):
        case [Mail() as mail]:
            return mail
        case [Document(pages=[page], invoice=None) as letter] if page.number is None:
            return quoting.as_letter(page.lines, letter.unread)
        case found:
            return forwards.assemble(Mail(), [], found)


def in_child(
    function: Callable[Concatenate[C, Opener, P], T], data: C, *args: P.args, **kwargs: P.kwargs
) -> T:
    """Call it in the sandbox with a fresh opener. Tesseract is looked for only once a scan turns up."""

    def call(child: sandbox.Sandbox, program: str | None) -> T:
        return child.call(function, data, Opener(in_child=True, tesseract=program), *args, **kwargs)

    if sandbox.is_light():
        try:
            return call(sandbox.small, None)
        except (TesseractWanted, Unreadable):  # The large child has the last word on a file.
            raise sandbox.TooHeavy from None
    try:
        return call(sandbox.large, tesseract.known())
    except TesseractWanted:
        return call(sandbox.large, tesseract.locate())


def _open_for_worker(data: Content, opener: Opener, name: str, scanned: dict[str, Page]) -> Mail:
    opener.scanned = scanned
    mail = open_with(data, name, opener)
    is_on_paper = any(page.width for one in mail.attachments for page in one.pages)
    room = (limits.POST_CHARACTERS, limits.POST_CELLS) if is_on_paper else ()
    return bounds.within_limits(mail, *room)


def _outline(data: Content, name: str, why: Unread) -> Mail:
    """What is safe to read of a mail that could not be opened, so that a person sees whose it is."""
    start = data[: limits.WORKER_BYTES]
    if not parts.is_mail(start):
        return Mail(attachments=(Document(name, unread=why),))
    mail = bounds.within_limits(open_with(start, name, Opener()))
    attachments = (replace(one, unread=why) if one.unread else one for one in mail.attachments)
    return replace(mail, body=replace(mail.body, unread=why), attachments=tuple(attachments))
