"""The one way in: any bytes give a mail. What could not be read is marked in it, never raised."""

import io
import threading
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Concatenate, ParamSpec, TypeVar

from app.formats import forwards, limits, parts, quoting, sandbox, tesseract, text
from app.formats.model import Document, Mail, Unread, Unreadable
from app.formats.opener import Opener, TesseractWanted

P = ParamSpec("P")
T = TypeVar("T")

_large_mail = threading.Lock()


def open_file(data: bytes, name: str = "") -> Mail:
    """Open a raw mail or a bare letter. `name` is only for showing: the format is told by content.

    Raises ConnectionError where the machine is at fault and not the file, so that it is tried again.
    """
    name = text.clean(name) or "letter"
    if len(data) > limits.FILE_BYTES:
        return _outline(data, name, Unread.TOO_LARGE)
    if len(data) <= limits.WORKER_BYTES:
        opener = Opener()
        mail = open_with(data, name, opener)
        if not opener.needs_child:
            return mail
    try:
        return in_child(_open_for_worker, data, name)
    except Unreadable as refusal:
        return _outline(data, name, refusal.why)


def open_chunks(chunks: Iterator[bytes], name: str = "") -> Mail:
    """As `open_file`, for threads: a large mail waits its turn before it is fetched, and not in memory."""
    fetched = io.BytesIO()
    for chunk in chunks:
        if fetched.write(chunk) and fetched.tell() > limits.WORKER_BYTES:
            with _large_mail, fetched:
                fetched.writelines(chunks)
                return open_file(fetched.getvalue(), name)
    return open_file(fetched.getvalue(), name)


def open_with(data: bytes, name: str, opener: Opener) -> Mail:
    match opener.open(data, name):
        case [Mail() as mail]:
            return mail
        case [Document(pages=[page], invoice=None) as letter] if page.number is None:
            return quoting.with_body(Mail(), page.lines, letter.unread)
        case found:
            return forwards.assemble(Mail(), [], found)


def in_child(
    function: Callable[Concatenate[bytes, Opener, P], T], data: bytes, *args: P.args, **kwargs: P.kwargs
) -> T:
    """Call it in the sandbox with a fresh opener. Tesseract is looked for only once a scan turns up."""

    def call(program: str | None) -> T:
        return sandbox.shared.call(function, data, Opener(in_child=True, tesseract=program), *args, **kwargs)

    try:
        return call(tesseract.known())
    except TesseractWanted:
        return call(tesseract.locate())


def _open_for_worker(data: bytes, opener: Opener, name: str) -> Mail:
    """The worker has no limit on its memory, so it is sent no more text than it can hold."""
    mail = open_with(data, name, opener)
    if (
        len(mail.quoted) + sum(len(one.text) for one in (mail.body, *mail.attachments))
        > limits.MAIL_CHARACTERS
    ):
        raise Unreadable(Unread.TOO_LARGE)
    return mail


def _outline(data: bytes, name: str, why: Unread) -> Mail:
    """What is safe to read of a mail that could not be opened, so that a person sees whose it is."""
    if not parts.is_mail(data):
        return Mail(attachments=(Document(name, unread=why),))
    mail = open_with(data[: limits.WORKER_BYTES], name, Opener())
    attachments = (replace(one, unread=why) if one.unread else one for one in mail.attachments)
    return replace(mail, body=replace(mail.body, unread=why), attachments=tuple(attachments))
