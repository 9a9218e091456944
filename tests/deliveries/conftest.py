import pytest

from tests.support.callback_server import CallbackServer


@pytest.fixture
def callback():
    with CallbackServer() as server:
        yield server
