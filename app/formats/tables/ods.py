"""OpenDocument spreadsheets, in memory that does not grow with their rows.

calamine cannot serve: it holds them whole, and tells no merged cell, number format, hidden row or font.
"""

import re
from collections.abc import Iterator
from datetime import date, time
from itertools import groupby
from xml.etree.ElementTree import Element

from app.formats.model import Unread, Unreadable
from app.formats.office.package import Parts
from app.formats.tables import cells
from app.formats.tables.cells import Entry, Font, Row, Sheet, Value

_FIGURE = re.compile(r"\d[\d.,' \xa0\u202f]*\d|\d")
_CLOCK = re.compile(r"PT(\d+)H(\d+)M")
_SPACES = {"s": " ", "tab": " ", "line-break": "\n"}
_MOST_CELLS = 20_000_000  # A few bytes can ask for a cell to be repeated over the whole sheet.


class Ods:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._styles: dict[str, dict[str, str]] = {}
        for style in parts.elements("styles.xml", "style"):
            self._learn(style)

    def sheets(self) -> Iterator[Sheet]:
        for (_, name), elements in groupby(self._of_shown_tables(), key=lambda one: one[0]):
            yield name, self._rows(element for _, element in elements)

    def _of_shown_tables(self) -> Iterator[tuple[tuple[int, str], Element]]:
        """All sheets are in one part, below its styles."""
        wanted = ("style", "table-column", "table-row", "tracked-changes", "shapes", "dde-links")
        number, name, is_shown = 0, "", False
        for one in self._parts.elements("content.xml", *wanted, starts=("table",)):
            if one.tag == "style":
                self._learn(one)
            elif one.tag == "table":
                number, name = number + 1, one.get("name", "")
                # The copy of another file's sheet, which formulas refer to, is named 'file'#sheet.
                is_shown = self._style(one.get("style-name")).get("display") != "false" and "'#" not in name
            if is_shown and one.tag.startswith("table"):
                yield (number, name), one

    def _learn(self, style: Element) -> None:
        own = {
            name: value
            for part in style
            for name, value in part.attrib.items()
            if name in ("display", "text-line-through-style", "text-position")
        }
        self._styles[style.get("name", "")] = self._style(style.get("parent-style-name")) | own

    def _style(self, name: str | None) -> dict[str, str]:
        return self._styles.get(name or "", {})

    def _font(self, name: str | None, outer: Font) -> Font:
        line, position = map(self._style(name).get, ("text-line-through-style", "text-position"))
        return Font(
            outer.is_struck if line is None else line != "none",
            outer.is_raised if position is None else bool(re.match(r"super|[1-9]", position)),
        )

    def _rows(self, elements: Iterator[Element]) -> Iterator[Row]:
        columns: list[Element] = []
        row = count = 0
        for one in elements:
            if one.tag == "table-column":
                columns += [one] * min(_times(one, "columns"), cells.MOST_COLUMNS - len(columns))
            elif one.tag == "table-row":
                entries, times = dict(self._entries(one, columns)), _times(one, "rows")
                if (count := count + len(entries) * times) > _MOST_CELLS:
                    raise Unreadable(Unread.TOO_LARGE)
                if entries:
                    yield from ((row + again, entries) for again in range(times))
                row += times

    def _entries(self, row: Element, columns: list[Element]) -> Iterator[tuple[int, Entry]]:
        end = 0
        for cell in row:
            start, end = end, min(end + _times(cell, "columns"), cells.MOST_COLUMNS)
            if cell.tag != "table-cell" or (value := self._value(cell)) == "":
                continue
            height = int(cell.get("number-rows-spanned", 1))
            for column in range(start, end):
                holders = (row, *columns[column : column + 1])
                styles = (cell.get("style-name"), *(one.get("default-cell-style-name") for one in holders))
                font = self._font(next(filter(None, styles), None), Font())
                is_hidden = any(one.get("visibility", "visible") != "visible" for one in holders)
                yield column, Entry(value, font, is_hidden, height)

    def _value(self, cell: Element) -> Value:
        shown = "\n".join(self._words(one, Font()) for one in cell.findall("p"))
        match cell.get("value-type"):
            case "float" | "currency" if "value" in cell.attrib:
                stored = float(cell.attrib["value"])
                return cells.number(stored, _number_style(stored, shown or cell.get("currency", "")))
            case "percentage":
                return cells.number(float(cell.attrib["value"]), "0%")
            case "date":
                return date.fromisoformat(cell.attrib["date-value"][:10])
            case "time" if clock := _CLOCK.search(cell.get("time-value", "")):
                return time(int(clock[1]) % 24, int(clock[2]) % 60)
            case "boolean":
                return cell.get("boolean-value") == "true"
        return shown or cell.get("string-value", "")

    def _words(self, element: Element, outer: Font) -> str:
        font = self._font(element.get("style-name"), outer)
        inner = (
            (_SPACES.get(one.tag) or self._words(one, font)) + font.shows(one.tail or "") for one in element
        )
        return font.shows(element.text or "") + "".join(inner)


def _times(element: Element, what: str) -> int:
    return max(int(element.get(f"number-{what}-repeated", 1)), 1)


def _number_style(stored: float, shown: str) -> str:
    """Excel's format for a number, from the way that its cell shows it."""
    shown = re.sub('["%;]', "", shown)
    has_cents = re.search(r"[.,]\d\d(?![.,]?\d)", shown)
    if "E+" in shown or (shown in ("", f"{stored:.15g}") and not has_cents):
        return ""
    if re.sub(r"\D", "", shown).lstrip("0") == f"{stored:.15g}" and not re.search(r"\d[.,]\d", shown):
        return re.sub(r"\D+", r'"\g<0>"', re.sub(r"\d", "0", shown))
    return f'#,##0{".00" if has_cents else ""}"{_FIGURE.sub(" ", shown)}"'
