"""Have the model read a mail too. How it is asked, and for how long, is left to the caller."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from app.formats.bounds import room_to_read
from app.formats.model import Mail, Page, Unread
from app.formats.page_images import page_image
from app.formats.spool import Content
from app.llm.client import Llm
from app.llm.model import Question
from app.reading import case
from app.reading.doubts import Doubt
from app.reading.layouts.layout import Layout
from app.reading.model import Decision, Inquiry, Kind, Reading, SecondOutcome, SecondReading
from app.reading.reader import read
from app.reading.readers.model import Answer, question
from app.reading.text.numbering import CONFIDENT

MOST_IMAGES = 3
MOST_CHARACTERS, FEWEST_CHARACTERS = 48_000, 1_000  # of each attachment

_BEYOND_READING = {Doubt.UNREADABLE.code, Doubt.TOO_LARGE.code}


@dataclass(frozen=True)
class ModelReader:
    llm: Llm
    reads: str  # As `LLM_READS`.
    threshold: float

    def wants(self, first: Reading) -> bool:
        """Not a bounce, nor noise that names no client: there is nothing in either to book."""
        if self.reads == "none" or first.kind is Kind.BOUNCE or _BEYOND_READING.intersection(first.doubts):
            return False
        if first.decision is Decision.IGNORE:
            return self.reads == "all" and first.kind is Kind.AUTO_REPLY and bool(first.candidates)
        return self.reads == "all" or first.decision is Decision.REVIEW

    def read(
        self,
        mail: Mail,
        candidates: Sequence[Inquiry],
        first: Reading,
        *,
        layouts: Sequence[Layout] = (),
        original: Callable[[], Content],
        ask: Callable[[Question], dict[str, Any]],
        tripped: Callable[[Exception], None] = lambda error: None,
    ) -> Reading:
        """`first` is the reading without the model. Raises what `ask` raises."""
        pages = _poorly_read_pages(mail)[:MOST_IMAGES]
        content = original() if pages else b""
        images = {page: jpeg for page in pages if (jpeg := page_image(content, *page))}
        with room_to_read(mail):
            asked, is_whole = self._question(case.prepare(mail, candidates), images)
        answer = Answer(ask(asked), is_whole, frozenset(list(images)[: len(asked.images)]))
        with room_to_read(mail):
            reading = read(
                mail, candidates, tripped=tripped, answer=answer, layouts=layouts, threshold=self.threshold
            )
        mark = SecondReading(outcome=_outcome(first, reading), kind=answer.said["kind"], totals=answer.totals)
        return self._marked(reading, mark)

    def without(self, first: Reading, why: Exception) -> Reading:
        return self._marked(first, SecondReading(outcome=SecondOutcome.UNAVAILABLE, note=str(why)))

    def _marked(self, reading: Reading, mark: SecondReading) -> Reading:
        mark.model = self.llm.provider.model
        return reading.model_copy(update={"second_reading": mark})

    def _question(self, prepared: case.Case, images: dict[tuple[int, int], bytes]) -> tuple[Question, bool]:
        """As much of the mail as one call may hold. The images go first, and then the text."""
        characters, shown = MOST_CHARACTERS, list(images.items())
        while True:
            asked, is_whole = question.about(prepared, characters, dict(shown))
            if self.llm.cost(asked) <= self.llm.largest_call or characters <= FEWEST_CHARACTERS:
                return asked, is_whole
            if shown:
                shown.pop()
            else:
                characters //= 2


def _outcome(first: Reading, second: Reading) -> SecondOutcome:
    if first.decision is Decision.REVIEW:
        return SecondOutcome.UNCONFIRMED if second.decision is Decision.REVIEW else SecondOutcome.LIFTED
    return SecondOutcome.AGREED if second.decision is first.decision else SecondOutcome.DISAGREED


def _poorly_read_pages(mail: Mail) -> list[tuple[int, int]]:
    """Each as its attachment's position and its number, those with the most unsure figures first."""
    unsure = {
        (position, page.number or 1): _unsure_figures(page) or int(document.unread is Unread.ILLEGIBLE)
        for position, document in enumerate(mail.attachments)
        if not document.decorative
        for page in document.pages or (Page(()),)
    }
    return sorted(filter(unsure.get, unsure), key=lambda page: -unsure[page])


def _unsure_figures(page: Page) -> int:
    cells = (cell for line in page.lines for cell in line.cells if any(map(str.isdigit, cell.text)))
    return sum(cell.confidence is not None and cell.confidence < CONFIDENT for cell in cells)
