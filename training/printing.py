"""Lay a sample's letter out as a PDF, and put it through a scanner of middling quality."""

import io
import re
from itertools import groupby
from random import Random

import pypdfium2 as pdfium
from PIL import Image, ImageFilter
from reportlab.lib.utils import simpleSplit
from reportlab.pdfbase.pdfmetrics import stringWidth
from reportlab.pdfgen.canvas import Canvas

_FONTS = (("Helvetica", "Helvetica-Bold"), ("Times-Roman", "Times-Bold"))
_LEFT, _WIDTH, _TOP, _BOTTOM, _SIZE, _SMALL = 55, 490, 790, 85, 10, 7.5
_MONEY = re.compile(r"\d[.,]\d\d\b(?![./]\d)")
# The standard fonts have no glyphs for these.
_PLAIN = str.maketrans("ąćęłńśźżĄĆĘŁŃŚŹŻčřěůňğşıİăţțșőű−", "acelnszzACELNSZZcreungsiIattsou-")


def printed(text: str, chance: Random) -> bytes:
    lines = text.translate(_PLAIN).splitlines()
    footer = [line.removeprefix("footer:") for line in lines if line.startswith("footer:")]
    letter = _Letter(*chance.choice(_FONTS), list(dict.fromkeys(footer))[:4])
    for is_table, run in groupby((line for line in lines if not line.startswith("footer:")), _is_row):
        if is_table:
            letter.table([[cell.strip() for cell in row.removeprefix("# ").split("|")] for row in run])
        else:
            for line in run:
                letter.line(line)
    return letter.finish()


def scanned(pdf: bytes, chance: Random) -> bytes:
    """Skewed, blurred and grainy, at 130 to 200 dots an inch, and with no text layer."""
    dpi, pages = chance.choice((130, 150, 200, 200)), []
    for page in pdfium.PdfDocument(pdf):
        image = page.render(scale=dpi / 72, grayscale=True).to_pil().convert("L")
        image = image.rotate(chance.uniform(-1.2, 1.2), Image.Resampling.BICUBIC, fillcolor=255)
        grain = Image.frombytes("L", image.size, chance.randbytes(image.width * image.height))
        pages.append(Image.blend(image.filter(ImageFilter.GaussianBlur(0.6)), grain, 0.08))
    out = io.BytesIO()
    undated = {"creationDate": None, "modDate": None}
    pages[0].save(out, "PDF", save_all=True, append_images=pages[1:], resolution=dpi, quality=45, **undated)
    return out.getvalue()


def _is_row(line: str) -> bool:
    return "|" in line and "||" not in line and not line.startswith("small:")


class _Letter:
    def __init__(self, font: str, bold: str, footer: list[str]) -> None:
        self._font, self._bold, self._footer = font, bold, footer
        self._canvas, self._y = Canvas(None, invariant=True), float(_TOP)

    def line(self, line: str) -> None:
        if line.strip() == "~~~":
            self._turn_page()
            return
        font = self._bold if line.startswith("# ") else self._font
        size = _SMALL if line.startswith("small:") else _SIZE
        blocks = line.removeprefix("# ").removeprefix("small:").split("||")
        share = _WIDTH / len(blocks)
        wrapped = [simpleSplit(block.strip(), font, size, share - 15) for block in blocks]
        for row in range(max(1, *map(len, wrapped))):
            pieces = [(n * share, block[row]) for n, block in enumerate(wrapped) if row < len(block)]
            self._draw(pieces, font, size)

    def table(self, rows: list[list[str]]) -> None:
        count = max(map(len, rows))
        rows = [row[:1] + [""] * (count - len(row)) + row[1:] for row in rows]
        columns = list(zip(*rows, strict=True))
        widths = [max(map(self._width, column)) + 24 for column in columns]
        is_money = [n > 0 and any(map(_MONEY.search, column)) for n, column in enumerate(columns)]
        scale = min(1, _WIDTH / sum(widths))
        for row in rows:
            starts = (
                sum(widths[:n]) + is_money[n] * (widths[n] - 24 - self._width(cell))
                for n, cell in enumerate(row)
            )
            self._draw(
                [(x * scale, cell) for x, cell in zip(starts, row, strict=True)], self._font, _SIZE * scale
            )

    def finish(self) -> bytes:
        self._turn_page()
        return bytes(self._canvas.getpdfdata())

    def _width(self, text: str) -> float:
        return float(stringWidth(text, self._font, _SIZE))

    def _draw(self, pieces: list[tuple[float, str]], font: str, size: float) -> None:
        if self._y < _BOTTOM:
            self._turn_page()
        self._canvas.setFont(font, size)
        for x, text in pieces:
            self._canvas.drawString(_LEFT + x, self._y, text)
        self._y -= max(size, _SMALL) * 1.4

    def _turn_page(self) -> None:
        for row, line in enumerate(self._footer):
            blocks = [block.strip() for block in line.split("||")]
            share = _WIDTH / len(blocks)
            for n, block in enumerate(blocks):
                self._canvas.setFont(self._font, min(7, _SIZE * (share - 12) / max(self._width(block), 1)))
                self._canvas.drawString(_LEFT + n * share, 60 - 9 * row, block)
        self._canvas.showPage()
        self._y = _TOP
