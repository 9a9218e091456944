"""Mail addresses that are safe in a header and in an SMTP command."""

import re
from contextlib import suppress

_ADDRESS = re.compile(
    r"(?<![^\s<,;:\"(])([A-Za-z0-9_+'=%&-]+(?:\.[A-Za-z0-9_+'=%&-]+)*)@([\w-]+(?:\.[\w-]+)+)"
)
_LONGEST = 254


def first_in(written: str) -> str | None:
    """A list may have a name beside it, or two in one cell. A domain with umlauts comes back encoded."""
    if found := _ADDRESS.search(written):
        with suppress(UnicodeError):
            address = f"{found[1]}@{found[2].encode('idna').decode()}"
            return address if len(address) <= _LONGEST else None
    return None


def with_tag(address: str, tag: str) -> str:
    mailbox, _, domain = address.rpartition("@")
    return f"{mailbox}+{tag}@{domain}"
