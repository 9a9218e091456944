"""A model's recorded answers, through the real SDK, the webhook and the worker."""

import pytest

from app.cli import scoring
from app.cli.scoring import Outcome
from benchmarks import replay
from tests.support.llm_server import LlmServer
from training import samples


@pytest.fixture(params=["anthropic", "openai"])
def provider(request):
    with LlmServer(request.param) as server:
        server.answer = replay.Recording()
        yield server


@pytest.fixture
def more_settings(provider):
    return provider.settings


def test_a_part_of_the_recording_is_booked_as_labelled(office, provider):
    listed = [sample for writer in replay.WRITERS for sample in samples.of_writer(writer)]
    # No scans: another build of Tesseract reads other words, and so asks a question that was not recorded.
    typed = [sample for sample in listed if all(part.form != "scan" for part in sample.parts)]
    sent = typed[provider.provider == "openai" :: 6]

    jobs = replay.post(office, listed, sent)
    office.work()

    assert not provider.answer.unanswered, "the question has changed: record the answers again"
    score = scoring.score([sample.label for sample in sent], replay.readings(office, jobs), least=0)
    assert (score.outcomes[Outcome.WRONG_BOOKING], score.outcomes[Outcome.LOST_REPLY]) == (0, 0)
    assert score.share >= 0.9
