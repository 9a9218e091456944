"""A raw mail, taken apart into headers, the sender's own words, quoted history and attachments."""

import re
from dataclasses import dataclass, field, replace
from email.message import Message
from itertools import chain, islice

from app.formats import html, spool, superscripts, text
from app.formats.mail import forwards, headers, parts, quoting, uuencoded
from app.formats.mail.parts import Part
from app.formats.model import Document, Found, Line, Mail, Page, Unread, Unreadable, WrappedBody
from app.formats.opener import Opener, format_of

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
_NUMBER = re.compile(r"\d{2,}")
_RAISED = re.compile(f"[{superscripts.DIGITS}]")
_AMOUNT = re.compile(r"\d{1,9}[.,]\d\d(?![.,]?\d)|(?<=[€$£])\d{1,9}")
_REPORTS = {"message/delivery-status", "message/global-delivery-status", "message/disposition-notification"}
_RETURNED = {"message/rfc822", "message/global", "text/rfc822-headers", "message/global-headers"}
_DECORATION = re.compile(
    r"text/(?:(?:x-)?vcard|calendar|directory)$|application/(?:(?:x-)?(?:pkcs7|pgp)-signature|pgp-keys)$"
)
_PGP = re.compile(rb"^-----BEGIN PGP MESSAGE-----", re.M)


def read(data: bytes, name: str, opener: Opener) -> Found:
    top = parts.parse(data)
    contents = Contents(opener)
    contents.collect(top)
    return [contents.as_mail(envelope(top.head))]


def envelope(head: Message) -> Mail:
    name, address = headers.sender(head)
    return Mail(
        subject=headers.value(head, "subject"),
        sender=address,
        sender_name=name,
        recipients=headers.recipients(head),
        message_id=next(iter(headers.message_ids(head, "message-id")), ""),
        date=headers.date(head),
        thread_ids=headers.message_ids(head, "in-reply-to", "references"),
        headers={name: headers.value(head, name).lower() for name in _MACHINE_HEADERS if name in head},
    )


@dataclass
class Contents:
    """What the parts of one mail hold."""

    opener: Opener
    lines: list[Line] = field(default_factory=list)
    found: Found = field(default_factory=list)
    returned_ids: list[str] = field(default_factory=list)
    report: str = ""
    unread: Unread | None = None

    def as_mail(self, envelope: Mail) -> Mail:
        mail = replace(envelope, thread_ids=(*envelope.thread_ids, *self.returned_ids), report=self.report)
        return forwards.assemble(mail, self.lines, self.found, self.unread)

    def collect(self, part: Part) -> None:
        try:
            with self.opener.inside():
                self._collect(part)
        except Unreadable as refusal:
            self.unread = refusal.why

    def add_body(self, body: Document) -> None:
        self.lines += [line for page in body.pages for line in page.lines]
        self.unread = self.unread or body.unread

    def add_versions(self, *versions: "Contents") -> None:
        """The plainest version marks its quotations best, so it is read unless a richer one says more."""
        plain, rich = versions[0], versions[-1]
        chosen = rich if _says_more(rich.lines, plain.lines) or _is_truer(rich.lines, plain.lines) else plain
        self.lines += chosen.lines
        # Nobody knows whether a richer version that could not be read says more.
        self.unread = self.unread or next((one.unread for one in (chosen, *versions[1:]) if one.unread), None)

    def attach(self, data: bytes, name: str, charset: str | None = None) -> None:
        for one in self.opener.open(data, name, charset):
            if not isinstance(one, WrappedBody):
                self.found.append(one)
            elif format_of(data) == "mail.winmail" or not any(line.cells for line in self.lines):
                # Outlook sends a plain copy of the body beside the wrapped one.
                plain, rich = Contents(self.opener, self.lines), Contents(self.opener)
                rich.add_body(one)
                self.lines = []
                self.add_versions(plain, rich)
            elif one.text.strip() or one.unread:
                own = quoting.split([line for page in one.pages for line in page.lines])[0]
                self.found.append(Document(name, (Page(tuple(own)),), one.unread))

    def unwrapped(self) -> Found:
        """Left for the mail around the wrapping to put together, as only that knows who wrote to whom."""
        return [WrappedBody("body", (Page(tuple(self.lines)),), self.unread), *self.found]

    def _collect(self, part: Part) -> None:
        if part.is_head_cut:
            raise Unreadable(Unread.TOO_LARGE)
        children = part.children()
        first = next(children, None)
        if part.media_type in _REPORTS:
            self.report = part.media_type.removeprefix("message/").removeprefix("global-")
        elif self.report and part.media_type in _RETURNED:
            self.returned_ids += headers.message_ids(Part(part.body).head, "message-id")
            self.found.append(Document(headers.file_name(part.head) or "message.eml", decorative=True))
        elif part.media_type == "multipart/encrypted":
            self.unread = Unread.ENCRYPTED
        elif first is None:
            self._leaf(part)
        elif part.media_type == "multipart/alternative":
            versions = []
            for child in islice(chain([first], children), self.opener.limits.parts):
                versions.append(Contents(self.opener, found=self.found))
                versions[-1].collect(child)
            worded = [version for version in versions if version.lines or version.unread] or versions
            self.add_versions(*worded)
        else:
            for child in islice(chain([first], children), self.opener.limits.parts):
                self.collect(child)

    def _leaf(self, part: Part) -> None:
        name, charset = headers.file_name(part.head), part.head.get_content_charset()
        if _DECORATION.match(part.media_type):
            self.found.append(Document(name or "attachment", decorative=True))
            return
        data = part.content()
        spool.release(part.body.obj)
        is_text = part.media_type in ("text/plain", "text/html") or part.media_type.startswith("multipart/")
        is_inline = (not name or not self.lines) and part.head.get_content_disposition() != "attachment"
        if is_text and is_inline and not data.startswith(b"%PDF-"):
            self._text(part, data, charset)
            if name:
                self.found.append(Document(name))
        elif part.media_type.startswith("message/"):
            self.found.append(Document(name or "message.eml"))
            self.attach(data, name or "message.eml")
        else:
            self.attach(data, name or "attachment", charset)

    def _text(self, part: Part, data: bytes, charset: str | None) -> None:
        data, files = uuencoded.split(data)
        for name, content in islice(files, self.opener.limits.parts):
            self.attach(content, name)
        if len(data) > self.opener.limits.text_bytes:
            raise Unreadable(Unread.TOO_LARGE)
        if _PGP.search(data):
            raise Unreadable(Unread.ENCRYPTED)
        is_html = part.media_type == "text/html" or html.recognises(data)
        self.add_body((html if is_html else text).read(data, "body", self.opener.limits, charset))
        if part.media_type.startswith("multipart/") and b"base64" in data:
            raise Unreadable(Unread.DAMAGED)  # It has lost its boundary, and whatever was attached with it.


def _says_more(rich: list[Line], plain: list[Line]) -> bool:
    """Whether it has a table, other numbers or far more words."""
    own = quoting.split(rich)[0]
    has_table = any(len(line.cells) > 1 and _NUMBER.search(line.text) for line in own)
    rich_text, plain_text = (" ".join(line.text for line in lines).strip() for lines in (own, plain))
    has_other_numbers = not set(_NUMBER.findall(rich_text)) <= set(_NUMBER.findall(plain_text))
    return has_table or has_other_numbers or len(rich_text) > 2 * len(plain_text)


def _is_truer(rich: list[Line], plain: list[Line]) -> bool:
    """Whether the plain copy has levelled raised digits, or kept an amount that is struck out or hidden."""
    rich_text, plain_text = (" ".join(line.text for line in quoting.split(one)[0]) for one in (rich, plain))
    is_no_stub = len(rich_text) > len(plain_text) / 2
    has_fewer_amounts = not set(_AMOUNT.findall(plain_text)) <= set(_AMOUNT.findall(rich_text))
    return is_no_stub and (has_fewer_amounts or bool(_RAISED.search(rich_text)))
