import pytest

from app.jobs.states import OPEN
from tests.articles.site import Site, a_digest
from tests.support.llm_server import LlmServer
from tests.support.office import working
from tests.support.waiting import until


@pytest.fixture
def publisher():
    with Site() as site:
        yield site


@pytest.fixture
def provider():
    return None


@pytest.fixture
def model(provider):
    with LlmServer(provider or "openai") as server:
        server.answer = a_digest
        yield server


@pytest.fixture
def changes():
    return {}


@pytest.fixture
def more_settings(provider, model, changes):
    crawling = {"crawl_allow_private": True, "crawl_gap_seconds": 0, "poll_interval_seconds": 0.1}
    embedding = {"embedding_provider": "openai", "embedding_rate_limit_rpm": 600_000}
    return (
        crawling
        | (model.settings if provider else {})
        | (embedding if provider == "openai" else {})
        | changes
    )


@pytest.fixture
def finish(office):
    """Work until these jobs have ended, with any settings changed, and return them."""

    def finish(*job_ids, **changes):
        with working(office.settings.model_copy(update=changes)):
            for job_id in job_ids:
                until(lambda job_id=job_id: office.job(job_id)["status"] not in OPEN)
        return [office.job(job_id) for job_id in job_ids]

    return finish


@pytest.fixture
def ask(office, finish):
    """The finished job of each address; for one address, the job itself."""

    def ask(*urls, **changes):
        jobs = finish(*(office.post("/articles", {"url": url})["job_id"] for url in urls), **changes)
        return jobs if len(urls) > 1 else jobs[0]

    return ask
