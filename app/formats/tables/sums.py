"""Work out the formulas that the writing program left open, as far as they are sums and differences."""

import re
from decimal import Decimal

from app.formats.tables.cells import Number
from app.formats.tables.grids import Grid
from app.formats.tables.xlsx import place

_TERM = re.compile(r"([-+]?)(?:SUM\(([A-Z]+\d+):([A-Z]+\d+)\)|([A-Z]+\d+))")
_NUMERAL = re.compile(r"-?\d+(?:[.,]\d\d?)?")


def evaluated(formula: str, grid: Grid, unknown: set[tuple[int, int]]) -> Decimal | None:
    """Only sums and differences of known cells, which is what a statement's total is."""
    formula = re.sub(r"[$ =]", "", formula).upper()
    if _TERM.sub("", formula):
        return None
    total = Decimal(0)
    for sign, first, last, single in _TERM.findall(formula):
        (top, left), (bottom, right) = place(first or single), place(last or single)
        for row, column in (*grid, *unknown):
            if top <= row <= bottom and left <= column <= right:
                value = grid.get((row, column), "=")
                # SUM passes over text. A cell that is named alone counts as the number that it spells.
                if single and isinstance(value, str) and _NUMERAL.fullmatch(value.strip()):
                    value = Number(Decimal(value.replace(",", ".")))
                if isinstance(value, Number):
                    total += -value.value if sign == "-" else value.value
                elif single or str(value).startswith("="):
                    return None
    return total
