"""Of the words in a PDF's text layer, those that a person reads: neither covered nor struck out."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from statistics import median

import pypdfium2 as pdfium

from app.formats import layout
from app.formats.model import Box
from app.formats.pdf import drawing, strikes
from app.formats.pdf.drawing import Sheet
from app.formats.pdf.strikes import Strike
from app.formats.pdf.visibility import Sight

_AMOUNT = re.compile(r"\d[.,](?:\d\d(?![.,]?\d)|-)|[€$£]\d|\d[€$£]")


@dataclass(eq=False)
class Run:
    """Characters that touch, by their indexes in the text layer."""

    letters: dict[int, str]
    box: Box  # With the page turned so that the text is level.
    lost: set[int] = field(default_factory=set)  # Covered or struck out.
    is_ruled: bool = False  # Crossed by a line that may as well belong to a table.

    @cached_property
    def is_an_amount(self) -> bool:
        return bool(_AMOUNT.search("".join(self.letters.values())))

    @property
    def is_obscured(self) -> bool:
        """What is left of an amount would pass for another one."""
        digits = {index for index, letter in self.letters.items() if letter.isdigit()}
        is_cut = bool(digits & self.lost) and not digits <= self.lost
        return self.is_an_amount and (is_cut or (self.is_ruled and not digits <= self.lost))

    @property
    def kept(self) -> list[int]:
        """A word that is only grazed stays whole."""
        telling = [index for index, letter in self.letters.items() if letter.isalnum()] or [*self.letters]
        lost = [index for index in telling if index in self.lost]
        if len(lost) == len(telling) or (self.is_obscured and not self.is_ruled):
            return []
        if 2 * len(lost) < len(telling) and not any(self.letters[index].isdigit() for index in lost):
            return [*self.letters]
        return [index for index in self.letters if index not in self.lost]


@dataclass
class Marker:
    """Marks what is lost of each run."""

    characters: pdfium.PdfTextPage
    sheet: Sheet
    turn: int
    sight: Sight

    def mark_covered(self, runs: Sequence[Run]) -> None:
        for run in runs if self.sight.has_suspects else ():
            for index in run.letters:
                text = pdfium.raw.FPDFText_GetTextObject(self.characters, index)
                if self.sight.suspects(text) and not self.sight.shows(text, self._ink(index)):
                    run.lost.add(index)

    def mark_struck(self, runs: Sequence[Run], candidates: Sequence[Strike]) -> None:
        crossings = [(one, *crossed) for one in candidates if (crossed := self._crossed(one, runs))[1]]
        paths = [strike.drawn for strike, _, _ in crossings if strike.drawn]
        ink = self.sight.ink_of(paths) if paths else None
        for strike, line, words in crossings:
            is_a_rule = bool(strike.drawn) and strikes.overshoots(line, list(words.values()))
            for run in words:
                under = [one for one in run.letters if line.left <= self._middle(one) <= line.right]
                place = reduce(layout.union, map(self._ink, under)) if under else None
                # The line itself may be white, or lie under a cover with new text on it.
                if not place or (ink and strike.drawn and not ink.has_ink(place)):
                    continue
                if is_a_rule:
                    run.is_ruled = True
                else:
                    run.lost.update(under)

    def pictured_over(self, runs: Sequence[Run]) -> Iterator[Box]:
        """The amounts in whose place a picture shows something else."""
        for run in runs:
            if run.lost and run.is_an_amount:
                place = drawing.core(reduce(layout.union, map(self._ink, run.letters)))
                if self.sight.is_pictured(place):
                    yield run.box

    def _crossed(self, strike: Strike, runs: Sequence[Run]) -> tuple[Box, dict[Run, Box]]:
        line = self.sheet.box(strike.bounds, self.turn)
        near = {run: self._body(run) for run in runs if drawing.overlap(run.box, line)}
        return line, {
            run: body for run, body in near.items() if strikes.crosses(line, body, not strike.drawn)
        }

    def _body(self, run: Run) -> Box:
        """From the top of its letters to the line that they stand on."""
        inks = [self._ink(index, self.turn) for index, letter in run.letters.items() if letter.isalnum()]
        if not inks:
            return drawing.core(run.box)
        return run.box._replace(top=min(one.top for one in inks), bottom=median(one.bottom for one in inks))

    def _middle(self, index: int) -> float:
        box = self._ink(index, self.turn)
        return (box.left + box.right) / 2

    def _ink(self, index: int, quarters: int | None = None) -> Box:
        return self.sheet.box(self.characters.get_charbox(index), quarters)
