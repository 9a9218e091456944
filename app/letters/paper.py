"""A letter as an A4 page whose address shows in a window envelope. Lengths are in mm from the top left."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, groupby

from reportlab.lib.pagesizes import A4
from reportlab.lib.units import mm
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import (
    BaseDocTemplate,
    Flowable,
    Frame,
    KeepInFrame,
    KeepTogether,
    PageTemplate,
    Spacer,
    Table,
    TableStyle,
)

from app import pdfs
from app.clients import addresses
from app.letters.letterhead import Letterhead
from app.letters.model import Letter
from app.letters.templating import Missing
from app.letters.wording import phrase
from app.settings import Settings
from app.translations.notation import Notation

_LEFT, _WIDTH, _TEXT_ENDS = 25, 165, 268
_SIZE = 10
_MOST_ADDRESS_LINES = 7
_ITEM = re.compile(r"(-|\d\.) ")
_ROW = re.compile(r"- (.+): (£?\d[^;:]{0,40}(?:; [^;:]{1,40}){1,2})")  # As `fields` writes a share.
_UNBROKEN = re.compile(r"(§|\bAbs\.|\bNr\.) ")


@dataclass(frozen=True)
class _Layout:
    return_line: float | None  # In the window too, where the post expects it.
    address: float
    address_height: float
    text: float
    folds: tuple[float, float]


_LAYOUTS = {
    # Form B: the window's field is 85 by 45 at 20 and 45, and its top 17.7 are for the sender and notes.
    "din_5008": _Layout(return_line=57.5, address=62.7, address_height=27.3, text=103.4, folds=(105, 210)),
    # A DL envelope's window is 90 by 35, 20 from its left and 18 from its foot. Folded in thirds, the
    # sheet has 11 of play, and 57 to 81 always shows.
    "uk": _Layout(return_line=None, address=57, address_height=24, text=103.4, folds=(99, 198)),
}


def check(recipient: str, address: str, text: str) -> None:
    if len(addresses.lines(address)) >= _MOST_ADDRESS_LINES:
        raise Missing(
            "creditor_address", "The address has too many lines for an envelope's window. Shorten it."
        )
    if lacking := pdfs.unprintable(recipient + address + text):
        raise Missing("text", f"The typeface has no {' '.join(lacking)}. Spell it otherwise.")


def render(
    letter: Letter,
    head: Letterhead,
    settings: Settings,
    ours: str,
    theirs: str,
    *,
    is_a_preview: bool = False,
) -> bytes:
    """`ours` and `theirs` are the references. The authority is added when it is printed."""
    layout, out = _LAYOUTS[head.layout], io.BytesIO()
    details = {
        "their_reference": theirs,
        "our_reference": ours,
        "code": letter.code,
        "email": settings.reply_address or "",
        "date": Notation(letter.language).day(settings.today()),
    }
    every_page = partial(_foot, letter, head, is_a_preview)
    first = PageTemplate(
        "first",
        [_frame(_LEFT, layout.text, _WIDTH, _TEXT_ENDS - layout.text)],
        onPage=lambda canvas, _: _head(canvas, letter, head, layout, details),
        onPageEnd=every_page,
        autoNextPageTemplate="later",
    )
    later = PageTemplate("later", [_frame(_LEFT, 25, _WIDTH, _TEXT_ENDS - 25)], onPageEnd=every_page)
    BaseDocTemplate(
        out,
        pagesize=A4,
        pageTemplates=[first, later],
        title=letter.code,
        author=head.name,
        initialFontName=pdfs.font(),
    ).build(_text(letter))
    return out.getvalue()


def _text(letter: Letter) -> list[Flowable]:
    subject = letter.subject.removesuffix(f" [{letter.code}]")
    *paragraphs, closing = map(_paragraph, _UNBROKEN.sub("\\1\N{NO-BREAK SPACE}", letter.text).split("\n\n"))
    *lines, last = [pdfs.paragraph(subject, _SIZE, bold=True, after=16), *chain(*paragraphs)]
    enclosure = [pdfs.paragraph(phrase(letter.language, "enclosure"), _SIZE)] * letter.has_authority
    room_to_sign = [Spacer(0, 11 * mm)] * (len(closing) > 2)
    # The closing never stands alone on a page.
    return [
        *lines[:-2],
        KeepTogether([*lines[-2:], last, closing[0], *room_to_sign, *closing[1:], *enclosure]),
    ]


def _paragraph(text: str) -> list[Flowable]:
    """A list gets a hanging indent, and one whose items have figures becomes a table."""
    flowables: list[Flowable] = []
    for width, group in groupby(text.split("\n"), lambda line: len(_cells(line))):
        lines = list(group)
        flowables += [_table([_cells(line) for line in lines])] if width else map(_line, lines)
    return [*flowables, Spacer(0, 8)]


def _line(text: str) -> Flowable:
    item = _ITEM.match(text)
    if item is None:
        return pdfs.paragraph(text or "\N{NO-BREAK SPACE}", _SIZE)
    return pdfs.paragraph(text[item.end() :], _SIZE, bullet=item[1].replace("-", "–"))


def _cells(line: str) -> list[str]:
    row = _ROW.fullmatch(line)
    return [row[1], *row[2].split("; ")] if row else []


def _table(rows: Sequence[Sequence[str]]) -> Flowable:
    figures = [36 * mm] * (len(rows[0]) - 1)
    cells = [[pdfs.paragraph(cell, _SIZE - 1, right=bool(at)) for at, cell in enumerate(row)] for row in rows]
    style = TableStyle()
    style.add("VALIGN", (0, 0), (-1, -1), "TOP")
    style.add("LINEBELOW", (0, 0), (-1, -1), 0.25, "grey")
    for side, padding in {"LEFT": 0, "RIGHT": 0, "TOP": 1, "BOTTOM": 2}.items():
        style.add(f"{side}PADDING", (0, 0), (-1, -1), padding)
    return Table(cells, [_WIDTH * mm - sum(figures), *figures], style=style, splitInRow=1)


def _head(canvas: Canvas, letter: Letter, head: Letterhead, layout: _Layout, details: dict[str, str]) -> None:
    office = addresses.lines(head.address)
    _place(canvas, [pdfs.paragraph(head.name, 15, bold=True)], _LEFT, 15, 95, 26)
    _place(canvas, [pdfs.paragraph("\n".join([*office, head.contact]), 8.5)], 125, 15, 75, 31)
    if layout.return_line:
        _place(
            canvas, [pdfs.paragraph(" · ".join([head.name, *office]), 7)], _LEFT, layout.return_line, 80, 4
        )
    recipient = "\n".join([letter.recipient, *addresses.lines(letter.address)])
    _place(canvas, [pdfs.paragraph(recipient, _SIZE)], _LEFT, layout.address, 80, layout.address_height)
    lines = (f"{phrase(letter.language, name)}: {value}" for name, value in details.items() if value)
    _place(canvas, [pdfs.paragraph(line, _SIZE, after=2) for line in lines], 125, 50, 75, 45)
    canvas.setLineWidth(0.3)
    for top, length in ((layout.folds[0], 4), (148.5, 6), (layout.folds[1], 4)):
        canvas.line(5 * mm, A4[1] - top * mm, (5 + length) * mm, A4[1] - top * mm)


def _foot(letter: Letter, head: Letterhead, is_a_preview: bool, canvas: Canvas, _: BaseDocTemplate) -> None:
    _place(canvas, [pdfs.paragraph(head.footer, 7.5)], _LEFT, 273, 115, 15)
    page = phrase(letter.language, "page", number=canvas.getPageNumber())
    _place(canvas, [pdfs.paragraph(f"{letter.code} · {page}", 7.5, right=True)], 140, 273, 50, 5)
    if is_a_preview:
        canvas.setFont(pdfs.font(bold=True), 90)
        canvas.setFillGray(0.5, alpha=0.25)
        canvas.rotate(45)
        canvas.drawCentredString(180 * mm, 20 * mm, phrase(letter.language, "draft"))


def _place(
    canvas: Canvas, content: Sequence[Flowable], left: float, top: float, width: float, height: float
) -> None:
    """What is too long is set smaller, and never runs out of its box."""
    fitted = KeepInFrame(width * mm, height * mm, list(content), mode="shrink")
    _frame(left, top, width, height).add(fitted, canvas)


def _frame(left: float, top: float, width: float, height: float) -> Frame:
    return Frame(left * mm, A4[1] - (top + height) * mm, width * mm, height * mm, 0, 0, 0, 0)
