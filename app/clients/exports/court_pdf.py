"""The sheets for the court as a PDF. Each begins on a new page, so the list of gaps can stay behind."""

import io
from collections.abc import Collection, Iterator
from datetime import date
from decimal import Decimal
from typing import Any

from reportlab.lib.pagesizes import A4, landscape
from reportlab.lib.units import mm
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Flowable, PageBreak, SimpleDocTemplate, Spacer, Table

from app import pdfs
from app.clients.exports import court
from app.clients.exports.headings import translated
from app.clients.model import File
from app.errors import Conflict
from app.spreadsheets import Language, Sheet
from app.translations.notation import Notation

_MARGIN, _SIZE = 14 * mm, 7.5
_WIDTH = A4[1] - 2 * _MARGIN


def render(file: File, language: Language) -> bytes:
    claims, creditors, gaps = sheets = court.sheets(file, language)
    if lacking := pdfs.unprintable(
        " ".join(str(one) for sheet in sheets for row in (sheet.preamble, *sheet.rows) for one in row)
    ):
        raise Conflict(
            f"The PDF's typeface has no {' '.join(lacking)}. Spell it otherwise, or take the XLSX."
        )
    signature = [
        Spacer(0, 12 * mm),
        pdfs.paragraph(f"{'_' * 70}\n{translated('signature', language)}", _SIZE),
    ]
    story = [*_sheet(claims, court.CLAIMS.values(), language), *signature, PageBreak()]
    story += _sheet(creditors, court.CREDITORS.values(), language)
    story += [PageBreak(), *_sheet(gaps, court.GAPS.values(), language)] if gaps.rows else []

    def foot(canvas: Canvas, _: object) -> None:
        canvas.setFont(pdfs.font(), _SIZE)
        canvas.drawRightString(A4[1] - _MARGIN, 8 * mm, f"{file.name} · {canvas.getPageNumber()}")

    out, inset = io.BytesIO(), _MARGIN - 6  # A frame has a padding of its own.
    margins: dict[str, Any] = {
        "leftMargin": inset,
        "rightMargin": inset,
        "topMargin": _MARGIN,
        "bottomMargin": _MARGIN,
    }
    SimpleDocTemplate(out, pagesize=landscape(A4), title=claims.preamble[0], **margins).build(
        story, foot, foot
    )
    return out.getvalue()


def _sheet(sheet: Sheet, widths: Collection[int], language: Language) -> Iterator[Flowable]:
    title, *lines = sheet.preamble
    yield pdfs.paragraph(title, 12, bold=True, after=4)
    yield pdfs.paragraph("\n".join(lines), 9, after=10)
    rows = [[_cell(one, Notation(language)) for one in row] for row in sheet.rows]
    style: list[Any] = [
        ("VALIGN", (0, 0), (-1, -1), "TOP"),
        ("LINEBELOW", (0, 0), (-1, -1), 0.25, "grey"),
        ("LINEBELOW", (0, 0), (-1, 0), 0.8, "black"),
        ("LEFTPADDING", (0, 0), (-1, -1), 5),
        ("RIGHTPADDING", (0, 0), (-1, -1), 4),
    ]
    is_a_figure = [
        any(isinstance(one, Decimal) for one in column)
        for column in zip(sheet.heading, *sheet.rows, strict=True)
    ]
    heading = [
        pdfs.paragraph(one, 6.5, bold=True, right=right)
        for one, right in zip(sheet.heading, is_a_figure, strict=True)
    ]
    yield Table(
        [heading, *rows],
        [_WIDTH * one / sum(widths) for one in widths],
        style=style,
        repeatRows=1,
        splitInRow=1,
    )


def _cell(value: object, write: Notation) -> Flowable:
    if isinstance(value, Decimal):
        return pdfs.paragraph(write.number(value), _SIZE, right=True)
    return pdfs.paragraph(write.day(value) if isinstance(value, date) else str(value or ""), _SIZE)
