"""What every workbook reader gives: sheets of rows, whose cells say what they hold and how they look."""

import re
from collections.abc import Iterator, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple, Protocol

EPOCH, EPOCH_1904 = date(1899, 12, 30), date(1904, 1, 1)
MOST_COLUMNS = 16_384

# Excel's own formats show the currency and the order of dates of whoever opens the file.
BUILT_IN_STYLES = (
    dict.fromkeys((2, 4, 5, 6, 7, 8, 39, 40, 42, 43, 44), "0.00")
    | dict.fromkeys((9, 10), "0%")
    | dict.fromkeys((14, 15, 16, 17, 22), "dmy")
    | dict.fromkeys((18, 19, 20, 21, 45, 46, 47), "h:mm")
)
_LITERALS = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|(?<=s)\.0+')
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


class Number(NamedTuple):
    value: Decimal
    style: str = ""  # Excel's number format, which may add leading zeros or a currency.


Value = str | Number | date | time | bool


class Font(NamedTuple):
    is_struck: bool = False
    is_raised: bool = False

    def shows(self, words: str) -> str:
        """Raised digits must not join those of an amount, and struck-out ones are none."""
        return "" if self.is_struck else words.translate(_RAISED) if self.is_raised else words


class Formula(NamedTuple):
    text: str
    style: str


class Entry(NamedTuple):
    value: Value
    font: Font = Font()
    is_hidden: bool = False  # With its row or its column.
    height: int = 1  # The rows that it is merged over.
    formula: Formula | None = None  # Only where the writing program did not work it out.


Row = tuple[int, Mapping[int, Entry]]
"""A row's number, and its cells that are not empty by column. Both count from 0."""

Sheet = tuple[str, Iterator[Row]]


class Workbook(Protocol):
    def sheets(self) -> Iterator[Sheet]:
        """The visible sheets by name. A sheet's rows can be read until the next sheet is taken."""


def number(stored: float, style: str = "", epoch: date = EPOCH) -> Number | date | time:
    """Excel stores dates and times as numbers too, and only the format tells them apart."""
    style, kind = _understood(style)
    if kind is date and 0 < stored < 100_000:
        return epoch + timedelta(int(stored))
    if kind is time and 0 <= stored < 100_000:
        return (datetime.min + timedelta(seconds=round(stored * 86_400))).time()  # noqa: DTZ901
    return Number(Decimal(f"{stored:.15g}"), style)  # Excel keeps 15 digits.


@lru_cache(maxsize=256)
def _understood(style: str) -> tuple[str, type]:
    if style.lower() in ("general", "standard"):
        return "", Number
    codes = _LITERALS.sub("", style.lower())
    if re.search("[0#]|general", codes):
        return style, Number
    return style, date if re.search("[dy]", codes) else time if re.search("[hs]", codes) else Number


def with_merged(rows: Iterator[Row]) -> Iterator[tuple[int, Mapping[int, Entry], Mapping[int, Entry]]]:
    """Each row, and apart from its own cells those that are merged into it from above."""
    reaching: dict[int, tuple[int, Entry]] = {}
    for row, own in rows:
        reaching = {column: one for column, one in reaching.items() if row < one[0]}
        # Some programs keep what a cell held before it was covered.
        own = {column: entry for column, entry in own.items() if column not in reaching} if reaching else own
        yield row, own, {column: entry for column, (_, entry) in reaching.items()}
        reaching |= {column: (row + entry.height, entry) for column, entry in own.items() if entry.height > 1}
