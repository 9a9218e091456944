"""A real server, with its deadlines shortened."""

import socket
import threading
from contextlib import ExitStack

import httpx2
import pytest
import uvicorn

from app.api import stalling
from app.web import create_app
from tests.support.office import TOKEN, Office, a_mail
from tests.support.waiting import until

HEAD = (
    f"POST /webhooks/email HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {TOKEN}\r\n"
    "Content-Length: 9999999\r\n\r\n"
)


@pytest.fixture
def address(settings, monkeypatch):
    shortened = {"MOST_READ": 2, "MOST_WAITING": 3, "_TICK_SECONDS": 0.05, "CROWDED_DEADLINE_SECONDS": 0.5}
    for name, value in shortened.items():
        monkeypatch.setattr(stalling, name, value)
    server = uvicorn.Server(uvicorn.Config(create_app(settings), log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        until(lambda: server.started)
        yield listener.getsockname()
        server.should_exit = True
        thread.join()


@pytest.fixture
def stall(address):
    with ExitStack() as connections:

        def after(size):
            connection = connections.enter_context(socket.create_connection(address, timeout=60))
            connection.sendall(HEAD.encode() + b"x" * size)
            return connection

        yield after


def status(connection):
    return int(connection.recv(12).split()[1])


def test_a_body_that_stops_or_only_drips_is_dropped(stall, monkeypatch):
    monkeypatch.setattr(stalling, "DEADLINE_SECONDS", 0.3)
    stopped, dripping = stall(10), stall(10)
    dripping.settimeout(0.02)

    def drip():
        try:
            return status(dripping)
        except TimeoutError:
            dripping.sendall(b"x")

    assert (until(drip), status(stopped)) == (408, 408)


def test_stalled_uploads_are_capped_and_keep_no_sender_out(stall, address, settings, monkeypatch):
    monkeypatch.setattr(stalling, "DEADLINE_SECONDS", 600)
    stalled = [stall(stalling.LARGE_BYTES + 1) for _ in range(6)]

    assert (status(stalled[-1]), status(stalled[0])) == (503, 408)
    with httpx2.Client(base_url="http://{}:{}".format(*address), timeout=60) as client:
        assert Office(client, settings).post_mail(a_mail("A long letter.\n" * 50_000)).is_success
