"""The model's reading in a worker. It may delay a reply until a deadline, and can never fail it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

from app.formats.model import Mail
from app.jobs.attempt import Attempt
from app.jobs.errors import JobError, LeaseLost, Transient, Wait
from app.llm.budget import URGENT
from app.reading.layouts.layout import Layout
from app.reading.model import Inquiry, Reading
from app.replies import originals
from app.replies.model_reading import ModelReader
from app.settings import Settings


@dataclass(frozen=True)
class SecondReader:
    model: ModelReader
    settings: Settings

    def read(
        self,
        attempt: Attempt,
        mail: Mail,
        candidates: Sequence[Inquiry],
        layouts: Sequence[Layout],
        first: Reading,
        tripped: Callable[[Exception], None],
    ) -> Reading:
        """Raises `Wait` or `Transient` for as long as there is hope of an answer."""
        original = partial(originals.raw, attempt.db, attempt.job.id)
        ask = partial(self.model.llm.ask, attempt, rank=URGENT)
        try:
            return self.model.read(
                mail, candidates, first, layouts=layouts, original=original, ask=ask, tripped=tripped
            )
        except LeaseLost:
            raise
        except JobError as error:
            self._raise_if_there_is_hope(attempt, error)
            return self.model.without(first, error)

    def _raise_if_there_is_hope(self, attempt: Attempt, error: JobError) -> None:
        waited = (datetime.now(UTC) - attempt.job.enqueued_at).total_seconds()
        if (left := self.settings.llm_deadline_seconds - waited) <= 0:
            return
        if isinstance(error, Wait):
            error.seconds = min(error.seconds, left)
            raise error
        if isinstance(error, Transient) and attempt.job.attempts <= self.settings.max_retries:
            raise error
