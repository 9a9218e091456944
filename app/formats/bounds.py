"""Keep the text of the mails in a worker's slots within its memory."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from itertools import takewhile

from app.formats import limits, sandbox
from app.formats.model import Document, Line, Mail, Unread

_NAME_CHARACTERS = 200


def within_limits(
    mail: Mail, characters: int = limits.MAIL_CHARACTERS, cells: int = limits.MAIL_CELLS
) -> Mail:
    """If anything is cut, the mail is marked too large. What is left is only for a person to see."""
    room = _Room(characters, cells)
    body, *attachments = (room.fit(one) for one in (mail.body, *mail.attachments))
    if not room.is_exceeded and len(mail.quoted) <= room.characters:
        return mail
    return replace(
        mail,
        body=replace(body, unread=Unread.TOO_LARGE),
        attachments=tuple(attachments),
        quoted=mail.quoted[: max(room.characters, 0)],
    )


def room_to_read(mail: Mail) -> AbstractContextManager[None]:
    """Reading takes a few hundred bytes a character, so long mails take turns, and with the child too."""
    is_long = sum(len(one.text) for one in (mail.body, *mail.attachments)) > limits.LONG_CHARACTERS
    if is_long and sandbox.is_light():
        raise sandbox.TooHeavy
    return sandbox.large.paused() if is_long else nullcontext()


@dataclass
class _Room:
    characters: int
    cells: int

    @property
    def is_exceeded(self) -> bool:
        return self.characters < 0 or self.cells < 0

    def fit(self, document: Document) -> Document:
        self.characters -= len(document.name)  # In an archive within archives, it can be very long.
        if self.characters < 0:
            document = replace(document, name=document.name[-_NAME_CHARACTERS:])
        pages = []
        for page in document.pages:
            if not self.is_exceeded:
                self.cells -= 1
                pages.append(replace(page, lines=tuple(takewhile(self._takes, page.lines))))
        is_cut = self.is_exceeded and document.pages
        return replace(document, pages=tuple(pages), unread=Unread.TOO_LARGE) if is_cut else document

    def _takes(self, line: Line) -> bool:
        self.characters -= len(line.text) + 1
        self.cells -= len(line.cells) or 1
        return not self.is_exceeded
