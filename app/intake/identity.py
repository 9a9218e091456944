"""When two raw mails are the same mail, and two letters the same letter.

Each relay adds headers and may change line ends, so the bytes differ. A Message-ID alone will not do
either: some mailers leave it out, and some use one for every letter.
"""

import hashlib
import re
from typing import IO

from app.errors import BadInput
from app.settings import MEGABYTE

_ANY_HEADER = re.compile(rb"^(?:\xef\xbb\xbf)?[A-Za-z][\w-]*[ \t]*:", re.MULTILINE)
_OWN_HEADER = re.compile(
    rb"^(message-id|from|date|subject|in-reply-to)[ \t]*:(.*(?:\n[ \t].*)*)", re.MULTILINE | re.IGNORECASE
)
_END_OF_HEADERS = re.compile(rb"\n\r?\n")
# A typed letter may begin with "From:" and "Date:" too, and its other such lines must count in its key.
_BY_A_MAILER = re.compile(
    rb"^(?:(?:message-id|received|mime-version)[ \t]*:|from[ \t]*:(?:.*\n[ \t])?.*@)",
    re.MULTILINE | re.IGNORECASE,
)
_HEAD_BYTES = 200_000


def is_mail(file: IO[bytes]) -> bool:
    file.seek(0)
    start = file.read(_HEAD_BYTES).removeprefix(b"\xef\xbb\xbf").lstrip()
    head = _END_OF_HEADERS.split(start, maxsplit=1)[0]
    return bool((head.startswith(b"From ") or _ANY_HEADER.match(head)) and _BY_A_MAILER.search(head))


def letter_key(letter: IO[bytes]) -> str:
    letter.seek(0)
    digest = hashlib.sha256()
    while chunk := letter.read(MEGABYTE):
        digest.update(chunk)
    return f"letter:{digest.hexdigest()}"


def mail_key(mail: IO[bytes]) -> str:
    mail.seek(0)
    start = mail.read(MEGABYTE).lstrip()
    end = _END_OF_HEADERS.search(start)
    head = start[: end.start()] if end else start
    if not _ANY_HEADER.search(head):
        raise BadInput("body: this is not a mail. Send it raw (message/rfc822), beginning with its headers.")
    own = sorted(name.lower() + b":" + b"".join(value.split()) for name, value in _OWN_HEADER.findall(head))
    digest = hashlib.sha256(b"\n".join(own) + b"\n\n")
    # In a broken mail the text can run on from the headers, and must then count as well.
    chunk = start[end.end() :] if end and _is_all_headers(head) else start
    while True:
        digest.update(chunk.translate(None, b"\r\n"))
        if not (chunk := mail.read(MEGABYTE)):
            return f"mail:{digest.hexdigest()}"


def _is_all_headers(head: bytes) -> bool:
    return all(
        line[:1].isspace() or line.startswith(b"From ") or _ANY_HEADER.match(line)
        for line in head.split(b"\n")
    )
