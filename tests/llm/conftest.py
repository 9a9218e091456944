import pytest

from tests.support.llm_server import LlmServer


@pytest.fixture(params=["anthropic", "openai"])
def provider(request):
    with LlmServer(request.param) as server:
        yield server
