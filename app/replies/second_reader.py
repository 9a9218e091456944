"""Have the model read a reply too. It may delay the reply until a deadline, and can never fail it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from app.formats.bounds import room_to_read
from app.formats.model import Mail, Page, Unread
from app.formats.page_images import page_image
from app.jobs.attempt import Attempt
from app.jobs.errors import JobError, LeaseLost, Transient, Wait
from app.llm.budget import URGENT
from app.llm.client import Llm
from app.llm.model import Question
from app.reading import second
from app.reading.model import Decision, Inquiry, Kind, Reading, SecondOutcome, SecondReading
from app.reading.text.numbering import CONFIDENT
from app.replies import originals, question
from app.settings import Settings

MOST_IMAGES = 2
MOST_CHARACTERS, FEWEST_CHARACTERS = 32_000, 1_000  # of each attachment


@dataclass(frozen=True)
class SecondReader:
    llm: Llm
    settings: Settings

    def wants(self, first: Reading) -> bool:
        if first.decision is Decision.IGNORE or first.kind is Kind.BOUNCE:
            return False
        return self.settings.llm_reads == "all" or first.decision is Decision.REVIEW

    def read(self, attempt: Attempt, mail: Mail, candidates: Sequence[Inquiry], first: Reading) -> Reading:
        """Raises `Wait` or `Transient` for as long as there is hope of an answer."""
        proposed = {claim.inquiry_id for claim in first.claims}
        asked = self._question(attempt, mail, [one for one in candidates if one.id in proposed])
        try:
            answer = self.llm.ask(attempt, asked, rank=URGENT)
        except LeaseLost:
            raise
        except JobError as error:
            self._raise_if_there_is_hope(attempt, error)
            return self._marked(first, SecondReading(outcome=SecondOutcome.UNAVAILABLE, note=str(error)))
        opinion = question.opinion_of(answer, saw_the_page=bool(asked.images))
        with room_to_read(mail):
            reading, outcome = second.weigh(first, opinion, mail, candidates)
        totals = opinion.totals if opinion.kind is Kind.CLAIM_STATEMENT else []
        return self._marked(reading, SecondReading(outcome=outcome, kind=opinion.kind, totals=totals))

    def _raise_if_there_is_hope(self, attempt: Attempt, error: JobError) -> None:
        waited = (datetime.now(UTC) - attempt.job.enqueued_at).total_seconds()
        if (left := self.settings.llm_deadline_seconds - waited) <= 0:
            return
        if isinstance(error, Wait):
            error.seconds = min(error.seconds, left)
            raise error
        if isinstance(error, Transient) and attempt.job.attempts <= self.settings.max_retries:
            raise error

    def _marked(self, reading: Reading, mark: SecondReading) -> Reading:
        mark.model = self.llm.provider.model
        return reading.model_copy(update={"second_reading": mark})

    def _question(self, attempt: Attempt, mail: Mail, inquiries: list[Inquiry]) -> Question:
        """As much of the mail as one call may hold."""
        pages = _poorly_read_pages(mail)[:MOST_IMAGES]
        original = originals.raw(attempt.db, attempt.job.id) if pages else b""
        images = tuple(filter(None, (page_image(original, *page) for page in pages)))
        characters = MOST_CHARACTERS
        while True:
            asked = question.about(mail, inquiries, characters, images)
            if self.llm.cost(asked) <= self.llm.largest_call or characters <= FEWEST_CHARACTERS:
                return asked
            characters, images = characters // 2, images[:-1]


def _poorly_read_pages(mail: Mail) -> list[tuple[int, int]]:
    """Each as its attachment's position and its number."""
    found = []
    for position, document in enumerate(mail.attachments):
        is_illegible = document.unread is Unread.ILLEGIBLE
        for page in () if document.decorative else document.pages or (Page(()),):
            cells = (cell for line in page.lines for cell in line.cells if any(map(str.isdigit, cell.text)))
            if is_illegible or any(
                cell.confidence is not None and cell.confidence < CONFIDENT for cell in cells
            ):
                found.append((position, page.number or 1))
    return found
