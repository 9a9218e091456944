"""Put a mail together, so that a forwarded reply is read and matched like a direct one.

A mail inside a mail may also be the office's own letter, sent back. It is known by coming from where the
outer mail went, and counts as quoted history. Or it is only enclosed in a reply, and counts as an attachment.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

from app.formats import limits
from app.formats.mail import headers, quoting
from app.formats.model import Cell, Deferred, Document, Found, Line, Mail, Page, Unread

# Possessive and bounded: a row of stars can be cut into tags in endlessly many ways.
_TAGS = r"(?:(?:\[[^\]]{0,30}\]|\*++[^*]{1,30}\*++|\*{2,}+|extern(?:al)?:)\s*+){0,8}"
_FORWARD_SUBJECT = re.compile(_TAGS + r"\[?(?:fwd?|wg|wtr|tr|weiterleitung)\s?:", re.I)
_REPLY_SUBJECT = re.compile(_TAGS + r"(?:re|aw|antw(?:ort)?)\s?:", re.I)
_SUBJECT = re.compile(r"\*?(?:subject|betreff)\s?:", re.I)
_OTHER_FIELD = re.compile(
    r"\*?(?:to|an|cc|kopie.{0,5}|reply-to|antwort an|importance|priorität|wichtigkeit"
    r"|attachments?|anlagen?|organi[sz]ation)\s?:",
    re.I,
)
_MAIL_SYSTEM = re.compile(r"(?:mailer-daemon|postmaster)@")
_PROVIDER = re.compile(r"(?:gmail|googlemail|gmx|web|t-online|outlook|hotmail|yahoo|icloud|posteo|bluewin)\.")
_MONTHS = (
    "jan|jän",
    "feb",
    "mar|mär|mrz",
    "apr",
    "ma[iy]",
    "jun",
    "jul",
    "aug",
    "sep",
    "o[ck]t",
    "nov",
    "de[cz]",
)
_DATES = (
    re.compile(r"(?P<day>\d{1,2})\.(?P<month>\d{1,2})\.(?P<year>\d{4}|\d\d)\b"),
    re.compile(r"(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)"),
    re.compile(r"(?P<day>\d{1,2})\.? (?P<month>[^\W\d]{3,9})\.?,? (?P<year>\d{4})"),
    re.compile(r"(?P<month>[^\W\d]{3,9})\.? (?P<day>\d{1,2}),? (?P<year>\d{4})"),
)
_BLOCK_LINES = 16


def assemble(envelope: Mail, lines: Sequence[Line], found: Found, unread: Unread | None = None) -> Mail:
    documents = tuple(one for one in found if isinstance(one, Document))
    mail = _with_words(replace(envelope, attachments=documents), lines, unread)
    forwarded, enclosed = [], []
    for inner in (one for one in found if isinstance(one, Mail)):
        if _is_sent_back(inner, envelope):
            ids = (*mail.thread_ids, inner.message_id) if inner.message_id else mail.thread_ids
            mail = replace(mail, thread_ids=ids, quoted=f"{mail.quoted}\n{inner.body.text}".strip())
        elif _is_forwarded(inner, mail):
            forwarded.append(inner)
        else:
            enclosed += _as_attachments(inner)
    mail = replace(mail, attachments=(*mail.attachments, *enclosed))
    if not forwarded:
        return mail
    if len(forwarded) > 1 or (not envelope.sender and _states_something(mail)):  # Or a ZIP has more.
        whole = (
            Document(
                one.subject or "message.eml", _every_page(one), Unread.SEVERAL_MAILS, content=one.content
            )
            for one in forwarded
        )
        return replace(mail, attachments=(*mail.attachments, *whole))
    [first] = forwarded
    if mail.body.text.strip() or _states_something(mail):  # A receipt is ignored, and these must not be.
        first = replace(first, report="")
    return replace(_merged(mail, first), content=b"")


def _every_page(mail: Mail) -> tuple[Page, ...]:
    """So that a legal step in it is found, should the mails stay together."""
    return tuple(Page(page.lines) for one in (mail.body, *mail.attachments) for page in one.pages)


def is_from_the_office(mail: Mail) -> bool:
    """An upload, or a mail from its scanner or its staff."""
    return not mail.sender or _is_at(mail.sender, mail.recipients)


def _is_forwarded(inner: Mail, outer: Mail) -> bool:
    """Whether the inner mail is the reply, so that its sender and date count."""
    if _is_at(outer.sender, outer.recipients):
        return True
    is_announced = not outer.sender or bool(_FORWARD_SUBJECT.match(outer.subject))
    if _states_something(outer):
        return is_announced and _states_something(inner) and not _is_at(inner.sender, [outer.sender])
    if not outer.body.text.strip():
        return True
    is_cover_note = _states_something(inner) and not _REPLY_SUBJECT.match(outer.subject)
    return not inner.report and (is_announced or is_cover_note)


def _states_something(mail: Mail) -> bool:
    """A file counts whether or not its pages were read, so that attachments always get the same order."""
    files = (one for one in mail.attachments if not one.decorative)
    has_file = any(one.pages or one.unread or isinstance(one, Deferred) for one in files)
    return has_file or bool(quoting.AMOUNT.search(mail.body.text))


def _as_attachments(inner: Mail) -> list[Document]:
    lines = (
        Line((Cell(inner.subject),)),
        Line(),
        *(line for page in inner.body.pages for line in page.lines),
    )
    is_receipt = inner.report == "disposition-notification"
    pages = () if is_receipt else (Page(lines),)
    return [
        Document(inner.subject or "message.eml", pages, inner.body.unread, is_receipt),
        *inner.attachments,
    ]


def _with_words(mail: Mail, lines: Sequence[Line], unread: Unread | None, depth: int = 0) -> Mail:
    inline = _inline(mail, lines) if depth < limits.DEPTH else None
    if inline is None:
        return quoting.with_body(mail, lines, unread)
    note, inner, words = inline
    inner = _with_words(inner, words, None, depth + 1)
    outer = quoting.with_body(mail, note, unread)
    if _is_sent_back(inner, mail):
        return replace(outer, quoted="\n".join(line.text.lstrip("> ") for line in lines[len(note) :]))
    # Without both addresses, only its being an answer shows that it is not the office's letter.
    is_known = (inner.sender and mail.recipients) or _is_at(mail.sender, mail.recipients)
    if is_known or _REPLY_SUBJECT.match(inner.subject):
        return _merged(outer, inner)
    return quoting.with_body(mail, lines, unread)


def _inline(mail: Mail, lines: Sequence[Line]) -> tuple[Sequence[Line], Mail, Sequence[Line]] | None:
    """The forwarder's note, and the headers and lines of the mail that is pasted below it."""
    texts = [line.text[: limits.HEADER_CHARACTERS].lstrip("> ") for line in lines]
    start = next((n for n, words in enumerate(texts) if quoting.FROM.match(words)), None)
    if start is None:
        return None
    above = range(max(start - 3, 0), start)
    marker = next((n for n in above if quoting.FORWARD.search(texts[n])), None)
    is_announced = marker is not None and not _REPLY_SUBJECT.match(mail.subject)
    if not is_announced and not _FORWARD_SUBJECT.match(mail.subject):
        return None
    first = start  # Thunderbird puts the subject and the date above the sender.
    while first and _is_field(texts[first - 1]):
        first -= 1
    last = start
    for number in range(start + 1, min(start + _BLOCK_LINES, len(texts))):
        if _is_field(texts[number]):
            last = number
        elif not texts[number] or number > last + 2:
            break
    if last == first:
        return None
    block = texts[first : last + 1]
    name, address = headers.mailbox(_field(quoting.FROM, block))
    inner = Mail(
        subject=_field(_SUBJECT, block),
        sender=address,
        sender_name=name,
        recipients=mail.recipients,
        date=_date(_field(quoting.SENT, block)),
    )
    words = lines[last + 1 :]
    if lines[start].text.startswith(">"):
        words = [_unquoted(line) for line in words]
    dividers = (n for n in range(max(first - 3, 0), first) if _is_divider(texts[n]))
    return lines[: next(dividers, first)], inner, words


def _is_divider(words: str) -> bool:
    return len(words) < 70 and bool(quoting.FORWARD.search(words) or quoting.DIVIDER.match(words))


def _is_field(words: str) -> bool:
    return any(label.match(words) for label in (quoting.SENT, _SUBJECT, _OTHER_FIELD))


def _field(label: re.Pattern[str], block: Sequence[str]) -> str:
    return next(
        (" ".join(one.partition(":")[2].lstrip("*").split()) for one in block if label.match(one)), ""
    )


def _unquoted(line: Line) -> Line:
    if not line.text.startswith(">"):
        return line
    first, *others = line.cells
    rest = first.text[1:].lstrip()
    return Line((replace(first, text=rest), *others) if rest else tuple(others))


def _date(written: str) -> datetime | None:
    for form in _DATES:
        if date := form.search(written):
            named = (n for n, month in enumerate(_MONTHS, 1) if re.match(month, date["month"], re.I))
            with suppress(ValueError):
                year = int(date["year"]) + (2000 if len(date["year"]) == 2 else 0)
                return datetime(year, next(named, 0) or int(date["month"]), int(date["day"]), 12, tzinfo=UTC)
    return None


def _is_sent_back(inner: Mail, outer: Mail) -> bool:
    if outer.report or "x-failed-recipients" in outer.headers or _MAIL_SYSTEM.match(outer.sender):
        return True
    answers_it = inner.message_id in outer.thread_ids and not _FORWARD_SUBJECT.match(outer.subject)
    return answers_it or _is_at(inner.sender, outer.recipients)


def _is_at(address: str, others: Sequence[str]) -> bool:
    """Whether it is one of these addresses, or a colleague's."""
    domain = address.partition("@")[2]
    shares_domain = bool(domain) and any(other.endswith(f"@{domain}") for other in others)
    return address in others or (shares_domain and not _PROVIDER.match(domain))


def _merged(outer: Mail, inner: Mail) -> Mail:
    note, words = ([line for page in one.body.pages for line in page.lines] for one in (outer, inner))
    is_retitled = bool(outer.subject) and inner.subject not in outer.subject
    if is_retitled:  # Either subject may hold the reference.
        words = [Line((Cell(inner.subject),)), Line(), *words]
    lines = (*note, Line(), *words) if note else tuple(words)
    return replace(
        inner,
        subject=outer.subject if is_retitled else inner.subject or outer.subject,
        recipients=outer.recipients,
        message_id=outer.message_id or inner.message_id,
        date=inner.date or outer.date,
        thread_ids=tuple(dict.fromkeys((*inner.thread_ids, *outer.thread_ids))),
        body=Document("body", (Page(lines),), outer.body.unread or inner.body.unread),
        quoted=f"{inner.quoted}\n{outer.quoted}".strip(),
        attachments=(*inner.attachments, *outer.attachments),
    )
