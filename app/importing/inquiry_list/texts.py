"""Names and references, as they were typed. What a spreadsheet has spoilt is refused, never guessed at."""

import re
from datetime import date

from app.formats.tables.cells import Number
from app.formats.text import clean
from app.importing.inquiry_list.model import CELL_CHARACTERS, BadCell, Cell, Merged, Unusable, quoted

_AS_TEXT = "Format the column as text and enter it again."
_SCIENTIFIC = re.compile(r"\d(?:[.,]\d+E\+?|E\+)\d{1,3}", re.IGNORECASE)
_FORMULA_ERROR = re.compile(r"#(?:N/A|NV|(?:REF|BEZUG|VALUE|WERT|DIV/0|NUM|ZAHL|NULL)!|NAME\?|#{2,})")
_KEPT_AS_TEXT = re.compile(r'="(.*)"|\'([\d=+@-].*)')
# What umlauts in a DOS or Macintosh code page look like when they are read as Windows-1252.
_MISREAD = re.compile(r"\ufffd|[a-z][ŸŠ]|[A-Za-z][Ÿ„”†][a-z]")
_UNASSIGNED = re.compile(r"(?<![^\x00-\x7f])[\x81\x8d\x8f\x90\x9d]")
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")  # of a list that was copied from a terminal
_NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}  # full-width letters and digits
_PLACEHOLDERS = {"-", "--", "–", "—", "n/a", "n.a.", "k.a.", "k. a.", "null", "\\n"}
_PATTERN_PIECE = re.compile(r'"[^"]*"|\\.|\[[^\]]*\]|[_*].|.')


def text(cell: Cell) -> str:
    if isinstance(cell, Merged):
        raise BadCell("is merged with the row above. Give each inquiry a row of its own.")
    if isinstance(cell, Unusable):
        raise BadCell(f"{cell.why}. Correct it.")
    if isinstance(cell, date):
        raise BadCell(f"was turned into the date {cell} by a spreadsheet. {_AS_TEXT}")
    shown = _as_shown(cell) if isinstance(cell, Number) else cell
    if len(shown) > CELL_CHARACTERS:
        raise BadCell(f"is longer than {CELL_CHARACTERS} characters. Shorten it.")
    if "\0" in shown:
        raise BadCell("holds a NUL character. Enter it again.")
    if not (shown.isascii() and shown.isprintable()):
        stored, shown = shown, clean(_COLOUR_CODE.sub("", shown)).translate(_NARROW)
        if _UNASSIGNED.search(stored) or _MISREAD.search(shown):
            raise BadCell(
                "has letters that are not UTF-8, UTF-16 or Windows-1252. "
                "Save the list as UTF-8, or set the option encoding, such as cp850 or mac-roman."
            )
    shown = " ".join(shown.split())
    if _FORMULA_ERROR.fullmatch(shown):
        raise BadCell(f"holds the spreadsheet's error {quoted(shown)}. Correct the cell.")
    if kept := _KEPT_AS_TEXT.fullmatch(shown):
        return kept[1] or kept[2] or ""
    return shown


def optional(cell: Cell) -> str:
    return "" if (shown := text(cell)).lower() in _PLACEHOLDERS else shown


def reference(cell: Cell) -> str:
    if _SCIENTIFIC.fullmatch(shown := optional(cell)):
        raise _rounded(shown)
    return shown


def _rounded(shown: str) -> BadCell:
    return BadCell(f"was rounded to {shown[:40]} by a spreadsheet, and its digits are lost. {_AS_TEXT}")


def _as_shown(number: Number) -> str:
    value = number.value
    if not value.is_finite() or "E" in str(value):
        raise _rounded(str(value))
    if value != value.to_integral_value():
        return str(value)
    digits = str(value.to_integral_value())
    pieces = _PATTERN_PIECE.findall(number.style.partition(";")[0])
    if value < 0 or "0" not in pieces or not {".", ",", "%", "E", "?"}.isdisjoint(pieces):
        return digits
    return _filled(pieces, digits)


def _filled(pieces: list[str], digits: str) -> str:
    """Put the digits into a number format such as 000000 or "AZ-"00-000, from the right."""
    places = [index for index, piece in enumerate(pieces) if piece in ("0", "#")]
    shown = ["" if piece[0] in "[_*" else piece.strip('"').removeprefix("\\") for piece in pieces]
    for index in reversed(places):
        shown[index], digits = digits[-1:] or pieces[index].strip("#"), digits[:-1]
    shown[places[0]] = digits + shown[places[0]]
    return "".join(shown)
