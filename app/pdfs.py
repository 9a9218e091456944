"""What the PDFs that Sortroom writes share: a typeface with the letters of European names, and safe text."""

import unicodedata
from functools import cache
from importlib.resources import files
from xml.sax.saxutils import escape

from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.platypus import Paragraph


@cache
def _typeface(weight: str) -> TTFont:
    font = TTFont(f"OpenSans-{weight}", str(files("ttf_opensans") / "ttf" / f"OpenSans-{weight}.ttf"))
    pdfmetrics.registerFont(font)
    return font


def font(*, bold: bool = False) -> str:
    return _typeface("Bold" if bold else "Regular").fontName


def unprintable(text: str) -> list[str]:
    """The characters that the typeface lacks, and that would come out as boxes."""
    known = _typeface("Regular").face.charToGlyph
    return sorted({one for one in _composed(text) if ord(one) not in known and not one.isspace()})


def paragraph(
    text: str,
    size: float,
    *,
    bold: bool = False,
    right: bool = False,
    after: float = 0,
    bullet: str | None = None,
) -> Paragraph:
    """Nothing in the text is taken for markup, and its line breaks stay."""
    style = ParagraphStyle(
        "text",
        fontName=font(bold=bold),
        fontSize=size,
        leading=size * 1.3,
        alignment=2 if right else 0,
        spaceAfter=after,
        allowWidows=0,
        leftIndent=1.5 * size if bullet else 0,
        bulletFontName=font(),
        bulletFontSize=size,
    )
    return Paragraph(escape(_composed(text)).replace("\n", "<br/>"), style, bullet)


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)
