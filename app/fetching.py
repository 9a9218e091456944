"""Download from an address that a stranger chose, without letting them reach into our own network.

Every hop is checked, and the connection goes to the very address that passed, so a name cannot answer
differently the second time. No proxy is used, as it would resolve the name itself. A URL may be a secret,
so no error names one.
"""

import ipaddress
import re
import socket
import ssl
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from typing import IO, Any

import httpx2

from app import retry_after
from app.errors import SortroomError

MOST_REDIRECTS = 5
CONNECT_SECONDS = 10
_HOST = re.compile(rb"[\w.:-]{1,253}")
_GLOBAL_UNICAST = ipaddress.ip_network("2000::/3")
_NAT64 = ipaddress.ip_network("64:ff9b::/96")
# Python releases disagree on whether all of this block is private.
_PROTOCOL_ASSIGNMENTS = ipaddress.ip_network("192.0.0.0/24")


class FetchError(SortroomError):
    """Nothing usable was downloaded."""


class Refused(FetchError):
    """The guard does not go there."""


class Oversized(FetchError):
    """The content is past the caller's limit."""


class Unreachable(FetchError):
    """No whole answer came in time. The next try may get one."""


class Declined(FetchError):
    """The server answered, but not with the content."""

    def __init__(self, response: httpx2.Response, *, at_home: bool) -> None:
        super().__init__(f"The server answered {response.status_code}.")
        self.status, self.at_home = response.status_code, at_home
        self.retry_after = retry_after.or_a_minute(response.headers)


@dataclass(frozen=True)
class Home:
    """A server that the operator named. Its host may be private, and only its origin gets the credentials."""

    url: httpx2.URL
    credentials: Callable[[], Mapping[str, str]] = field(default=dict, repr=False)

    def is_origin_of(self, url: httpx2.URL) -> bool:
        return (url.scheme, url.host, url.port) == (self.url.scheme, self.url.host, self.url.port)


@dataclass(frozen=True)
class Fetched:
    url: httpx2.URL = field(repr=False)  # after the redirects
    content_type: str
    size: int


@dataclass(frozen=True)
class Fetcher:
    home: Home | None = None
    allow_private: bool = False
    headers: Mapping[str, str] = field(default_factory=lambda: {"User-Agent": "Sortroom"})

    def download(
        self,
        url: str,
        into: IO[bytes],
        *,
        max_bytes: int,
        seconds: float,
        before_hop: Callable[[httpx2.URL], None] = lambda url: None,
    ) -> Fetched:
        """Both limits hold for all hops together, and bytes are counted after unpacking.

        `before_hop` may raise to keep us from an address. The clock stands still while it runs.
        """
        target = web_address(url)
        for _ in range(MOST_REDIRECTS + 1):
            before_hop(target)
            deadline = time.monotonic() + seconds
            with self._get(target, deadline) as response:
                if response.status_code == httpx2.codes.OK:
                    size = _copy(response, into, max_bytes)
                    return Fetched(target, response.headers.get("content-type", ""), size)
                if not response.has_redirect_location:
                    raise Declined(response, at_home=bool(self.home and self.home.is_origin_of(target)))
                target = _joined(target, response.headers["location"])
            seconds = _left_until(deadline)
        raise Refused(f"The address redirects more than {MOST_REDIRECTS} times.")

    def addresses(self, url: httpx2.URL) -> list[str]:
        """Where the host is, if all of that is allowed."""
        try:
            found = socket.getaddrinfo(url.raw_host, None, type=socket.SOCK_STREAM)
        except OSError:
            raise Unreachable("The host's name could not be resolved.") from None
        addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
        is_trusted = self.allow_private or (self.home and self.home.url.host == url.host)
        if not (is_trusted or all(map(is_public, addresses))):
            raise Refused("The address is in a private network.")
        return addresses

    @contextmanager
    def _get(self, url: httpx2.URL, deadline: float) -> Iterator[httpx2.Response]:
        headers = {**self.headers, "Host": url.netloc.decode()}
        addresses = self.addresses(url)
        if self.home and self.home.is_origin_of(url):
            headers |= self.home.credentials()
        try:
            with ExitStack() as stack:
                transport = stack.enter_context(httpx2.HTTPTransport(verify=_tls()))
                extensions = {"sni_hostname": url.raw_host.decode(), "trace": _watchdog(stack, deadline)}
                for address in addresses:
                    left = _left_until(deadline)
                    timeout = httpx2.Timeout(left, connect=min(left, CONNECT_SECONDS)).as_dict()
                    request = httpx2.Request(
                        "GET",
                        url.copy_with(host=address),
                        headers=headers,
                        extensions=extensions | {"timeout": timeout},
                    )
                    with suppress(httpx2.ConnectError, httpx2.ConnectTimeout):
                        response = stack.enter_context(closing(transport.handle_request(request)))
                        break
                else:
                    raise Unreachable("The host takes no connection, or its certificate is not valid.")
                yield response
                _left_until(deadline)  # to an answer of no stated length, being cut off looks like its end
        except httpx2.HTTPError as error:
            raise Unreachable(f"The download broke off ({type(error).__name__}).") from None


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv4Address):
        return ip.is_global and not ip.is_multicast and ip not in _PROTOCOL_ASSIGNMENTS
    if ip in _NAT64:
        return is_public(str(ipaddress.IPv4Address(ip.packed[-4:])))
    if inner := ip.ipv4_mapped or ip.sixtofour:
        return is_public(str(inner))
    return ip.is_global and ip in _GLOBAL_UNICAST


def web_address(text: str) -> httpx2.URL:
    return _joined(httpx2.URL(), text)


def _joined(base: httpx2.URL, link: str) -> httpx2.URL:
    with suppress(httpx2.InvalidURL, ValueError):
        url = base.join(link.strip())
        is_web = url.scheme in ("http", "https") and _HOST.fullmatch(url.raw_host)
        if is_web and not url.userinfo and 0 <= (url.port or 0) < 2**16:
            return url
    raise Refused("The address must be a valid http or https URL, with no password in it.")


def _copy(response: httpx2.Response, into: IO[bytes], max_bytes: int) -> int:
    size = 0
    for chunk in response.iter_bytes():
        if (size := size + len(chunk)) > max_bytes:
            raise Oversized(f"The content is larger than {max_bytes:,} bytes.")
        into.write(chunk)
    return size


def _left_until(deadline: float) -> float:
    if (left := deadline - time.monotonic()) <= 0:
        raise Unreachable("The download took too long.")
    return left


def _watchdog(stack: ExitStack, deadline: float) -> Callable[[str, dict[str, Any]], None]:
    """Cuts the connection at the deadline. A time-out alone starts afresh with each byte that drips in."""

    def cut(connection: socket.socket) -> None:
        with suppress(OSError):
            connection.shutdown(socket.SHUT_RDWR)

    def trace(event: str, info: dict[str, Any]) -> None:
        if event == "connection.connect_tcp.complete":
            # A copy, since TLS takes the first one over.
            connection = stack.enter_context(info["return_value"].get_extra_info("socket").dup())
            timer = threading.Timer(deadline - time.monotonic(), cut, [connection])
            timer.daemon = True
            timer.start()
            stack.callback(timer.cancel)

    return trace


@cache
def _tls() -> ssl.SSLContext:
    return httpx2.create_ssl_context()
