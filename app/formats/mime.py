"""A raw mail, taken apart into headers, the sender's own words, quoted history and attachments."""

import re
from dataclasses import dataclass, field, replace
from email import message_from_bytes
from email.message import Message

from app.formats import documents, headers, html, limits, quoting, text
from app.formats.model import Document, Line, Mail, Page, Unread

_MACHINE_HEADERS = (
    "auto-submitted",
    "list-id",
    "list-unsubscribe",
    "precedence",
    "return-path",
    "x-autoreply",
    "x-autorespond",
    "x-failed-recipients",
)
_HEADER = re.compile(rb"From |[!-9;-~]+[ \t]*:")
_MAIL_HEADER = re.compile(
    rb"^(from|to|subject|date|message-id|received|content-type|mime-version) *:", re.I | re.M
)
_BLANK_LINE = re.compile(rb"\r?\n\r?\n")
_NUMBER = re.compile(r"\d{2,}")
_REPORTS = {"message/delivery-status", "message/global-delivery-status", "message/disposition-notification"}
_DECORATION = re.compile(r"(?:text/(?:x-)?vcard|text/calendar|application/(?:x-)?(?:pkcs7|pgp)-signature)$")
_LOGO_NAME = re.compile(r"logo|signat|banner|icon|badge|footer|facebook|linkedin|instagram|twitter", re.I)
_LOGO_BYTES, _EMBEDDED_LOGO_BYTES, _NAMED_LOGO_BYTES = 2_000, 15_000, 100_000


def recognises(data: bytes) -> bool:
    start = _trimmed(data[:100_000])
    head = _BLANK_LINE.split(start, maxsplit=1)[0]
    return bool(_HEADER.match(start)) and len({name.lower() for name in _MAIL_HEADER.findall(head)}) >= 2


def read(data: bytes) -> Mail:
    message = message_from_bytes(_mended(_trimmed(data)))
    parts = _Parts()
    parts.collect(message)
    name, address = headers.sender(message)
    return replace(
        with_body(parts.lines, parts.unread),
        subject=headers.value(message, "subject"),
        sender=address,
        sender_name=name,
        message_id=next(iter(headers.message_ids(message, "message-id")), ""),
        date=headers.date(message),
        thread_ids=(*headers.message_ids(message, "in-reply-to", "references"), *parts.returned_ids),
        headers={name: headers.value(message, name).lower() for name in _MACHINE_HEADERS if name in message},
        report=parts.report,
        attachments=tuple(parts.attachments),
    )


def with_body(lines: list[Line], unread: Unread | None = None) -> Mail:
    own, quoted = quoting.split(lines)
    return Mail(body=Document("body", (Page(tuple(own)),), unread), quoted=quoted)


def _trimmed(data: bytes) -> bytes:
    return data.removeprefix(b"\xef\xbb\xbf").lstrip()


def _mended(data: bytes) -> bytes:
    """The parser takes the first broken header line for the start of the body, and loses the rest."""
    gap = _BLANK_LINE.search(data)
    if gap is None:
        return data
    lines = data[: gap.start()].replace(b"\0", b"").splitlines()
    broken = [line for line in lines if not _HEADER.match(line) and not line[:1].isspace()]
    if broken and not any(_MAIL_HEADER.match(line) for line in lines[lines.index(broken[0]) :]):
        return data  # No blank line stood before the body.
    folded = [
        re.sub(rb"^([!-9;-~]+)[ \t]+:", rb"\1:", line) if _HEADER.match(line) else b" " + line
        for line in lines
    ]
    return b"\n".join(folded) + data[gap.start() :]


@dataclass
class _Parts:
    lines: list[Line] = field(default_factory=list)
    attachments: list[Document] = field(default_factory=list)
    returned_ids: list[str] = field(default_factory=list)
    report: str = ""
    unread: Unread | None = None
    seen: int = 0

    def collect(self, part: Message, depth: int = 0) -> None:
        self.seen += 1
        media_type = part.get_content_type()
        children = (
            [child for child in part.get_payload() if isinstance(child, Message)]
            if part.is_multipart()
            else []
        )
        if depth > limits.MIME_DEPTH or self.seen > limits.MIME_PARTS:
            self.unread = Unread.TOO_LARGE
        elif media_type in _REPORTS:
            self.report = media_type.removeprefix("message/").removeprefix("global-")
        elif media_type.startswith("message/"):
            self._enclosed(part, children)
        elif media_type == "multipart/alternative" and children:
            self._alternatives(children, depth)
        elif children:
            for child in children:
                self.collect(child, depth + 1)
        else:
            self._leaf(part)

    def _enclosed(self, part: Message, children: list[Message]) -> None:
        if self.report:  # Our own letter, sent back.
            self.returned_ids += [
                one for child in children for one in headers.message_ids(child, "message-id")
            ]
        name = headers.file_name(part) or "message.eml"
        self.attachments.append(Document(name, unread=Unread.UNSUPPORTED, decorative=bool(self.report)))

    def _alternatives(self, children: list[Message], depth: int) -> None:
        """The plainest version marks its quotations best, so it is read unless a richer one says more."""
        versions = []
        for child in children:
            version = _Parts(attachments=self.attachments, seen=self.seen)
            version.collect(child, depth + 1)
            self.seen = version.seen
            versions.append(version)
        chosen = versions[-1] if _says_more(versions[-1].lines, versions[0].lines) else versions[0]
        self.lines += chosen.lines
        self.unread = self.unread or chosen.unread

    def _leaf(self, part: Message) -> None:
        payload = part.get_payload(decode=True)
        data = payload if isinstance(payload, bytes) else b""
        name, media_type, charset = (
            headers.file_name(part),
            part.get_content_type(),
            part.get_content_charset(),
        )
        is_text = media_type in ("text/plain", "text/html") or media_type.startswith("multipart/")
        if is_text and (not name or not self.lines) and part.get_content_disposition() != "attachment":
            is_html = media_type == "text/html" or html.recognises(data)
            body = (html if is_html else text).read(data, "body", charset)
            self.lines += [line for page in body.pages for line in page.lines]
            # A multipart without parts has lost its boundary, and whatever was attached with it.
            lost_parts = media_type.startswith("multipart/") and b"base64" in data
            self.unread = self.unread or body.unread or (Unread.DAMAGED if lost_parts else None)
            if name:
                self.attachments.append(Document(name))
        elif _is_decoration(part, name, len(data)):
            self.attachments.append(Document(name or "image", decorative=True))
        else:
            self.attachments.append(documents.read(data, name or "attachment", charset))


def _is_decoration(part: Message, name: str, size: int) -> bool:
    if part.get_content_maintype() != "image":
        return bool(_DECORATION.match(part.get_content_type()))
    if _LOGO_NAME.search(name):
        return size < _NAMED_LOGO_BYTES
    return size < (_EMBEDDED_LOGO_BYTES if "content-id" in part else _LOGO_BYTES)


def _says_more(rich: list[Line], plain: list[Line]) -> bool:
    """Whether it has a table, other numbers or far more words."""
    own = quoting.split(rich)[0]
    has_table = any(len(line.cells) > 1 and _NUMBER.search(line.text) for line in own)
    rich_text, plain_text = (" ".join(line.text for line in lines).strip() for lines in (own, plain))
    has_other_numbers = not set(_NUMBER.findall(rich_text)) <= set(_NUMBER.findall(plain_text))
    return has_table or has_other_numbers or len(rich_text) > 2 * len(plain_text)
