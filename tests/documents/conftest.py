import pytest

from app.jobs.admin import control
from tests.documents.books import read_entries
from tests.support.llm_server import LlmServer


@pytest.fixture
def provider():
    return "openai"


@pytest.fixture
def limits():
    return {}


@pytest.fixture
def model(provider, limits):
    with LlmServer(provider, **limits) as server:
        server.answer = read_entries
        yield server


@pytest.fixture
def more_settings(model):
    alerts = {"smtp_host": "127.0.0.1", "admin_email": "admin@office.example"}
    return model.settings | alerts | {"max_retries": 0, "shutdown_timeout": 0.2}


@pytest.fixture(autouse=True)
def _alerts_stay_in_the_queue(request):
    if "database_url" in request.fixturenames:
        request.getfixturevalue("queue").do(control.pause, "delivery", "test", known=["delivery"])
