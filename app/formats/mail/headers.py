"""Header values as text, however they were encoded or broken."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from email.utils import collapse_rfc2231_value, parsedate_to_datetime

from app.formats import limits, text

_ENCODED_WORDS = re.compile(r"=\?[^?\s]+\?[bq]\?[^?]*\?=(?:\s*=\?[^?\s]+\?[bq]\?[^?]*\?=)*", re.I)
_ADDRESS = re.compile(r"[\w.+'=%-]{1,64}@[\w.-]+")


def value(message: Message, name: str) -> str:
    raw = next((str(raw) for key, raw in message.raw_items() if key.strip().lower() == name), "")
    eight_bit = raw[: limits.HEADER_CHARACTERS].encode("utf-8", "surrogateescape")
    return _readable(text.decode(eight_bit))


def sender(message: Message) -> tuple[str, str]:
    return mailbox(value(message, "from"))


def recipients(message: Message) -> tuple[str, ...]:
    found = _ADDRESS.findall(" ".join(value(message, name) for name in ("to", "delivered-to")))
    return tuple(dict.fromkeys(address.lower() for address in found))


def mailbox(header: str) -> tuple[str, str]:
    """A name and an address. The address comes last, after a name that may look like one."""
    addresses = _ADDRESS.findall(header)
    return re.split(r"<|\[mailto:", header)[0].strip('"* '), addresses[-1].lower() if addresses else ""


def message_ids(message: Message, *names: str) -> tuple[str, ...]:
    found: list[str] = []
    for name in names:
        header = value(message, name)
        found += re.findall(r"<([^<>]+)>", header) or [word for word in header.split() if "@" in word]
    return tuple(dict.fromkeys(f"<{one.replace(' ', '')}>" for one in found))


def date(message: Message) -> datetime | None:
    with suppress(ValueError, OverflowError):
        sent = parsedate_to_datetime(value(message, "date"))
        sent = sent if sent.tzinfo else sent.replace(tzinfo=UTC)
        sent.astimezone(UTC)  # Overflows at the ends of the calendar.
        return sent
    return None


def file_name(part: Message) -> str:
    for header, parameter in (("content-disposition", "filename"), ("content-type", "name")):
        # The parser turns a header with raw 8-bit bytes into question marks, so it gets a decoded copy.
        decoded = Message()
        decoded[header] = value(part, header)
        with suppress(ValueError, LookupError, TypeError):
            if name := decoded.get_param(parameter, header=header):
                return _readable(collapse_rfc2231_value(name))
    return value(part, "content-location")


def _readable(header: str) -> str:
    return " ".join(text.clean(_ENCODED_WORDS.sub(_decode_words, header)).split())


def _decode_words(words: re.Match[str]) -> str:
    with suppress(HeaderParseError, ValueError):
        pieces = decode_header(words[0])
        return "".join(
            text.decode(raw, charset) if isinstance(raw, bytes) else raw for raw, charset in pieces
        )
    return words[0]
