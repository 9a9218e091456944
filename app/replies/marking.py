"""Make a reply's facsimile, and the outline from which its form may be learned."""

import io
import json
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, repeat
from uuid import UUID

import sqlalchemy as sa

from app.db.pipelines import Statement
from app.formats.model import Cell, Document, Mail, Page, Unread
from app.formats.page_images import page_image
from app.formats.spool import Content
from app.jobs.store import files
from app.jobs.store.tables import job_files
from app.reading.model import Evidence, Reading
from app.reading.text import outline
from app.reading.text.letter import BODY
from app.reading.text.numbering import documents
from app.reading.text.tokens import Quantity, amounts_in
from app.replies.facsimile import FILE, IMAGE, Facsimile, Part, Piece, Sheet
from app.reviews.layouts import OUTLINE

MOST_IMAGES = 12
MOST_AMOUNTS = 3_000  # that are marked: twice as many as the rules will read
LONGEST_SIDE = 1600
_QUOTED_CHARACTERS = 20_000

_name = job_files.c.name
_DROP_EARLIER = Statement(
    job_files.delete().where(
        job_files.c.job_id == sa.bindparam("job_id"),
        (_name == FILE) | (_name == OUTLINE) | _name.startswith(IMAGE),
    )
)


def files_for(mail: Mail, reading: Reading, original: Callable[[], Content] | None) -> dict[str, bytes]:
    """By name. Page images are made only given the `original`, as they are large and few are looked at."""
    evidence = [one for claim in reading.claims for one in claim.evidence]
    room = repeat(None, MOST_AMOUNTS)
    parts = {at: _part(at, one, evidence, room) for at, one in documents(mail) if not one.decorative}
    made = dict(_images(parts, original)) if original else {}
    quoted = mail.quoted[:_QUOTED_CHARACTERS]
    facsimile = Facsimile(
        sender_name=mail.sender_name, date=mail.date, quoted=quoted, parts=list(parts.values())
    )
    if mail.sender and (words := outline.of(mail)):
        made[OUTLINE] = json.dumps(words).encode()
    return made | {FILE: facsimile.model_dump_json(exclude_defaults=True).encode()}


def store(tx: sa.Connection, job_id: UUID, made: dict[str, bytes]) -> None:
    _DROP_EARLIER.send(tx, job_id=job_id)
    for name, content in made.items():
        files.write(tx, job_id, name, io.BytesIO(content))


def _images(parts: dict[int, Part], original: Callable[[], Content]) -> Iterator[tuple[str, bytes]]:
    sheets = [(position, sheet) for position, part in parts.items() for sheet in part.sheets if sheet.number]
    sheets.sort(
        key=lambda one: not any(piece.field for line in one[1].lines for cell in line for piece in cell)
    )
    content = original() if sheets else b""
    for position, sheet in sheets[:MOST_IMAGES]:
        if jpeg := page_image(content, position, sheet.number or 1, LONGEST_SIDE):
            sheet.image = f"{IMAGE}{position}-{sheet.number}"
            yield sheet.image, jpeg


def _part(position: int, document: Document, evidence: Sequence[Evidence], room: Iterator[None]) -> Part:
    attachment = None if position == BODY else position
    own = [one for one in evidence if (one.attachment, one.source) == (attachment, document.name)]
    # A person may make out what OCR could not.
    pages = document.pages or ((Page((), number=1),) if document.unread is Unread.ILLEGIBLE else ())
    sheets = [_sheet(page, [one for one in own if one.page == page.number], room) for page in pages]
    return Part(name=document.name, attachment=attachment, unread=document.unread, sheets=sheets)


def _sheet(page: Page, evidence: Sequence[Evidence], room: Iterator[None]) -> Sheet:
    # Quotes were rejoined from lines and cells, so they are looked for with all white space left out.
    letters = "".join("".join(cell.text.split()) for line in page.lines for cell in line.cells)
    fields: list[str | None] = [None] * len(letters)
    for one in sorted(
        evidence, key=lambda one: (one.field == "stop", one.field == "total", one.field != "kind")
    ):
        quote = "".join(one.quote.split())
        if (start := letters.rfind(quote)) >= 0:
            fields[start : start + len(quote)] = [one.field] * len(quote)
    remaining = iter(fields)
    lines = [[_pieces(cell, remaining, room) for cell in line.cells] for line in page.lines]
    return Sheet(number=page.number, width=page.width, height=page.height, lines=lines)


def _pieces(cell: Cell, fields: Iterator[str | None], room: Iterator[None]) -> list[Piece]:
    """Each amount that is marked takes one from `room`."""
    amounts = {at: found for found, _ in zip(amounts_in(cell.text), room, strict=False) for at in found[0]}

    def marks() -> Iterator[tuple[str | None, tuple[range, Quantity] | None]]:
        field = None
        for at, character in enumerate(cell.text):
            field = field if character.isspace() else next(fields)
            yield field, amounts.get(at)

    pieces, start = [], 0
    for (field, found), run in groupby(marks()):
        end = start + sum(1 for _ in run)
        piece = Piece(text=cell.text[start:end], field=field)
        if found:
            piece.amount, piece.currency = found[1].value, found[1].currency
        if cell.box and (field or found):
            # By its share of the characters: near enough to point at, in any font.
            step = (cell.box.right - cell.box.left) / len(cell.text)
            piece.box = cell.box._replace(left=cell.box.left + step * start, right=cell.box.left + step * end)
        pieces.append(piece)
        start = end
    return pieces
