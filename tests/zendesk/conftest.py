import pytest

from tests.support.zendesk_server import ZendeskServer


@pytest.fixture
def zendesk():
    with ZendeskServer() as server:
        yield server


@pytest.fixture
def changed():
    """Parametrize this to change some of the settings."""
    return {}


@pytest.fixture
def more_settings(zendesk, changed):
    quiet = {"zendesk_sweep_seconds": 0, "max_retries": 2, "public_url": "https://sortroom.office.example"}
    return zendesk.settings | quiet | changed


@pytest.fixture
def ticket(zendesk, office):
    office.ask()
    return zendesk.ticket(tags=["debt"])


@pytest.fixture
def read(office):
    """The job of a webhook's payload, once it has been worked."""

    def read(payload):
        job_id = office.post_zendesk(payload).raise_for_status().json()["job_id"]
        office.work()
        return office.job(job_id)

    return read
