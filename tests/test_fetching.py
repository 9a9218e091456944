"""Only our own loopback servers are connected to. Other ranges are judged without a socket."""

import gzip
import io
import shutil
import socket
import ssl
import subprocess
import time
from itertools import repeat

import httpx2
import pytest

from app import fetching
from app.fetching import Fetcher, Home, Oversized, Refused, Unreachable, is_public
from tests.support.zendesk_server import Loopback

ANYWHERE = Fetcher(allow_private=True)


def download(fetcher, url, seconds=30):
    content = io.BytesIO()
    fetcher.download(url, content, max_bytes=1000, seconds=seconds)
    return content.getvalue()


def resolving_to(monkeypatch, *answers):
    """Gives a made-up name these addresses, one list for each time that it is asked."""
    real, answers = socket.getaddrinfo, list(answers)

    def resolve(host, port, *more, **options):
        if host not in (b"files.test", "files.test"):
            return real(host, port, *more, **options)
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (one, port)) for one in answers.pop(0)]

    monkeypatch.setattr(socket, "getaddrinfo", resolve)


@pytest.fixture
def server():
    with Loopback(lambda call: (200, b"content")) as server:
        yield server


def test_only_public_addresses_are_public():
    private = """0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.1 169.254.1.1 172.16.0.1 192.0.0.192
        192.168.1.1 224.0.0.1 255.255.255.255 :: ::1 ::10.0.0.1 ::ffff:10.0.0.1 64:ff9b::a00:1
        2002:a00:1:: fc00::1 fe80::1%1 fec0::1 ff0e::1"""
    assert [one for one in private.split() if is_public(one)] == []
    assert all(
        map(is_public, ["93.184.215.14", "2606:2800::1", "::ffff:93.184.215.14", "64:ff9b::5db8:d70e"])
    )


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"])
def test_loopback_is_refused_however_it_is_spelled(server, host):
    with pytest.raises(Refused):
        download(Fetcher(), f"http://{host}:{server.port}/")
    assert server.calls == []


@pytest.mark.parametrize(
    "url", ["file:///a.pdf", "ftp://{}/", "http://a:b@{}/", "//{}/", "", "http://", "http://["]
)
def test_only_plain_http_urls_are_taken(server, url):
    with pytest.raises(Refused):
        download(ANYWHERE, url.format(f"127.0.0.1:{server.port}"))
    assert server.calls == []


def test_one_private_address_among_public_ones_is_refused(monkeypatch):
    resolving_to(monkeypatch, ["93.184.215.14", "10.0.0.1"])

    with pytest.raises(Refused):
        Fetcher().addresses(httpx2.URL("http://files.test/"))


def test_the_connection_goes_to_the_address_that_was_checked(server, monkeypatch):
    resolving_to(monkeypatch, ["127.0.0.1"], [])

    assert download(ANYWHERE, f"http://files.test:{server.port}/") == b"content"
    assert server.calls[0].headers["Host"] == f"files.test:{server.port}"


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not there to make a certificate")
def test_the_certificate_must_fit_the_name(tmp_path, monkeypatch):
    pem, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=DNS:files.test"
    subprocess.run([*command.split(), "-keyout", key, "-out", pem], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem, key)
    monkeypatch.setattr(fetching, "_tls", lambda: ssl.create_default_context(cafile=pem))
    resolving_to(monkeypatch, ["127.0.0.1"])

    with Loopback(lambda call: (200, b"content"), tls) as server:
        assert download(ANYWHERE, f"https://files.test:{server.port}/") == b"content"
        with pytest.raises(Unreachable):
            download(ANYWHERE, f"https://127.0.0.1:{server.port}/")


def test_every_hop_is_checked_and_only_home_gets_the_credentials(server):
    with Loopback(lambda call: (302, b"", {"Location": call.query["to"]})) as home:
        fetcher = Fetcher(Home(httpx2.URL(home.url), lambda: {"Authorization": "secret"}))

        assert download(fetcher, f"{home.url}/?to={server.url}") == b"content"
        with pytest.raises(Refused):
            download(fetcher, f"{home.url}/?to=http://localhost:{server.port}")

    assert [call.headers["Authorization"] for call in home.calls + server.calls] == ["secret", "secret", None]


def drip():
    while True:
        yield b"."
        time.sleep(0.1)


@pytest.mark.parametrize(
    ("answer", "error"),
    [
        ((302, b"", {"Location": "/secret"}), Refused),
        ((200, repeat(b"x" * 100)), Oversized),
        ((200, gzip.compress(b"x" * 100_000), {"Content-Encoding": "gzip"}), Oversized),
        ((200, b"half", {"Content-Length": 8}), Unreachable),
        ((200, drip()), Unreachable),
    ],
    ids=["loop", "endless", "packed", "cut off", "dripping"],
)
def test_a_download_has_limits_and_its_error_names_no_url(server, answer, error):
    server.answer = lambda call: answer

    with pytest.raises(error) as raised:
        download(ANYWHERE, f"{server.url}/secret", seconds=1 if error is Unreachable else 30)
    assert "secret" not in str(raised.value)
