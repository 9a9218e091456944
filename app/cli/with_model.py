"""`--model`: read with the configured provider, as a worker would, but with no database."""

from collections.abc import Sequence
from functools import cached_property

from app.cli.common import load_settings
from app.formats.model import Mail
from app.jobs.errors import JobError
from app.llm import client
from app.llm.direct import Direct, Meter
from app.llm.faults import Blocked
from app.reading.model import Inquiry, Reading
from app.replies.model_reading import ModelReader
from app.settings import BadSettings


class Model:
    """Each reading process gets a copy, which connects by itself and shares the meter."""

    def __init__(self) -> None:
        self._settings = settings = load_settings()
        if settings.llm_provider == "none":
            raise BadSettings("--model needs a provider. Set LLM_PROVIDER and its key: see docs/models.md.")
        if settings.llm_reads == "none":
            raise BadSettings(
                "LLM_READS is none, so the model would read nothing. Set it to all or doubtful."
            )
        client.access(settings, settings.llm_provider)
        self.meter = Meter()

    @cached_property
    def _direct(self) -> Direct:
        llm = client.connect(self._settings, on_hold=lambda tx, cause: None)
        assert llm
        return Direct(llm, self._settings, self.meter)

    def read(
        self, mail: Mail, candidates: Sequence[Inquiry], first: Reading, content: bytes
    ) -> Reading | str:
        """The reading, or why no call can succeed."""
        reader = ModelReader(self._direct.llm, self._settings.llm_reads, self._settings.booking_confidence)
        if not reader.wants(first):
            return first
        try:
            return reader.read(mail, candidates, first, original=lambda: content, ask=self._direct.ask)
        except Blocked as cause:
            return f"{cause} {self.meter.used}"
        except JobError as error:
            return reader.without(first, error)
