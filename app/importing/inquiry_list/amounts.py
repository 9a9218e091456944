"""Amounts and currencies, in German, English and Swiss spelling."""

import re
from decimal import Decimal

from app.formats.tables.cells import Number
from app.importing.inquiry_list import texts
from app.importing.inquiry_list.model import BadCell, Cell, quoted
from app.reading.text.currencies import is_currency

_CODES = {"€": "EUR", "EURO": "EUR", "EUROS": "EUR", "£": "GBP", "FR": "CHF", "SFR": "CHF", "US$": "USD"}
_CODES |= {"$": "USD", "FRANKEN": "CHF"}
_CURRENCY = re.compile(
    r"[€£]|(?:US)?\$|(?<![A-Z])(?:EUROS?|S?FR\b\.?|EUR|CHF|GBP|USD)(?![A-Z])", re.IGNORECASE
)
_NO_CENTS = re.compile(r"(?<=\d)([.,])[-–—]{1,2}$")
_EXPONENT = re.compile(r"-?\d(?:[.,]\d+)?[Ee][+-]?\d{1,2}", re.ASCII)
_NEGATIVE = re.compile(r"[-−–](.+)|(.+)-|\((.+)\)")
_SPELLINGS = {
    "point": re.compile(r"(\d*|[1-9]\d{0,2}(?:[,'’ ]\d{3})+)(?:\.(\d+))?", re.ASCII),
    "comma": re.compile(r"(\d*|[1-9]\d{0,2}(?:[.'’ ]\d{3})+)(?:,(\d+))?", re.ASCII),
}
_CENT, _FLOAT_NOISE, _TOO_MUCH = Decimal("0.01"), Decimal("1e-6"), Decimal("999999999999.99")


def currency(cell: Cell) -> str:
    shown = texts.optional(cell)
    name = shown.upper().rstrip(".")
    code = _CODES.get(name, name)
    if code and not is_currency(code):
        raise BadCell(f"{quoted(shown)} is no currency. Write its code, such as EUR.")
    return code


def currency_in(cell: Cell) -> str:
    """The currency that an amount, its number format or its heading names."""
    shown = cell.style.replace("[$", "[") if isinstance(cell, Number) else str(cell)
    return currency(found[0]) if (found := _CURRENCY.search(shown)) else ""


def readings(cell: Cell) -> dict[str, Decimal]:
    """The value under each decimal mark that it can be read with."""
    if isinstance(cell, Number):
        return dict.fromkeys(_SPELLINGS, cell.value)
    if _EXPONENT.fullmatch(shown := texts.text(cell)):
        return dict.fromkeys(_SPELLINGS, Decimal(shown.replace(",", ".")))
    bare = _NO_CENTS.sub(r"\g<1>00", _CURRENCY.sub("", shown, count=1).strip())
    negative = _NEGATIVE.fullmatch(bare)
    digits = (negative[1] or negative[2] or negative[3] if negative else bare).removeprefix("+").strip()
    return {
        mark: Decimal(f"{'-' if negative else ''}0{re.sub('[^0-9]', '', found[1])}.{found[2] or 0}")
        for mark, spelling in _SPELLINGS.items()
        if digits and (found := spelling.fullmatch(digits))
    }


def amount(cell: Cell, mark: str | None) -> Decimal | None:
    """`mark` settles what the cell alone does not."""
    shown = str(cell.value) if isinstance(cell, Number) else texts.optional(cell)
    if not shown:
        return None
    possible = readings(cell)
    if not possible:
        raise BadCell(f"{quoted(shown)} is no amount. Write it as 1234.56 or 1.234,56, or leave it empty.")
    if len(set(possible.values())) > 1 and mark is None:
        raise BadCell(
            f"{quoted(shown)} may have a thousands mark or a decimal mark, and the column does not tell. "
            "Set the option decimal to comma or point."
        )
    value = possible[mark] if mark in possible else next(iter(possible.values()))
    if not value.is_finite() or value.copy_abs() > _TOO_MUCH:
        raise BadCell(f"{quoted(shown)} is too large. Correct it.")
    if abs(value - (cents := value.quantize(_CENT))) > _FLOAT_NOISE:
        raise BadCell(f"{quoted(shown)} has more than two decimals. Round it, or check the option decimal.")
    return cents
