import pytest

from tests.support.letters import OFFICE, Case


@pytest.fixture
def changed():
    """Parametrize this to change some of the settings."""
    return {}


@pytest.fixture
def more_settings(smtp, changed):
    return smtp.settings | OFFICE | changed


@pytest.fixture
def case(office, smtp):
    return Case(office, smtp)


@pytest.fixture
def letterhead(office):
    def put(**fields):
        head = {"address": "4 Quay Street, Leith EH6 6RA", "language": "en"} | fields
        return office.request("PUT", "/letterhead", json=head)

    put().raise_for_status()
    return put
