"""Each parser of our own as a function of bytes, which raises where the parser breaks its promise."""

import io
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from app.clients import mail_text
from app.clients.redacting import Redactor
from app.documents import schemas
from app.errors import BadInput, Unauthorized
from app.formats import files
from app.formats.opener import Opener
from app.importing import inquiry_list
from app.intake import identity, signatures
from app.reading import reader
from app.reading.matching.keys import inquiry_keys, mail_keys
from app.reading.model import Inquiry, Reading
from app.replies import marking
from app.replies.accept import Source
from app.reviews import search_words
from app.settings import Settings
from app.zendesk import as_mail, messages, payloads
from tests.formats import builders as build
from tests.reading.letters import INQUIRY, OFFER

SAMPLES = Path(files.__file__).parents[1] / "local/demo/samples"
HEAD = b"From: desk@quellbank.example\nSubject: Vollmer 5501773492\nDate: 10 Mar 2026 09:00 +0100\n\n"
_SECOND = {"id": "B", "client_name": "Ada Brandt", "creditor_reference": "K-204418", "message_id": ""}
_CANDIDATES = [INQUIRY, OFFER.model_copy(update=_SECOND)]
_REDACT = Redactor(_CANDIDATES)
_SETTINGS = Settings(_env_file=None, webhook_secret="c2VjcmV0IGZvciB0aGUgZnV6emVy")
_PARTING = b"\n=====\n"


def _opened(data):
    """As in the sandbox, but in this process, where coverage is seen. No picture goes to Tesseract."""
    mail = files.open_with(data, "file", Opener(in_child=True, tesseract=""))
    texts = [mail.subject, mail.sender, mail.sender_name, mail.message_id, mail.quoted, *mail.thread_ids]
    _storable(*texts, *(one.name + one.text for one in (mail.body, *mail.attachments)))
    return mail


def _storable(*texts):
    assert b"\0" not in "".join(texts).encode()


def reply(data):
    """All that a worker does with a reply before it writes."""
    mail = _opened(data)
    _storable(*mail_keys(mail))
    faults = []
    reading = reader.read(mail, _CANDIDATES, tripped=faults.append)
    if faults:
        raise faults[0]
    Reading.model_validate_json(reading.model_dump_json())
    marking.files_for(mail, reading, None)
    _storable(*search_words.own(mail.body.text))


def words(data):
    reply(HEAD + data)


def _zipped(data):
    """A mutated ZIP seldom passes its checksums, so the members are mutated, and packed afterwards."""
    members = (member.partition(b"\n") for member in data.split(_PARTING))
    return build.zipped({name.decode("latin-1").replace("\0", "") or "x": body for name, _, body in members})


def _unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        names = (name for name in archive.namelist() if not name.startswith(("docProps", "xl/theme")))
        return _PARTING.join(name.encode() + b"\n" + archive.read(name) for name in names)


def inquiries(data):
    with suppress(BadInput), inquiry_list.opened(io.BytesIO(data)) as rows:
        for row in rows:
            _storable(*map(str, vars(row).values()))
            if isinstance(row, Inquiry):
                _storable(*inquiry_keys(row))


def intake(data):
    identity.is_mail(io.BytesIO(data))
    with suppress(BadInput):
        identity.mail_key(io.BytesIO(data))
    for source in Source:
        _REDACT("\n".join(mail_text._unread(data, source)))


def signature(data):
    names = ("x-zendesk-webhook-signature-timestamp", "webhook-timestamp", "webhook-id", "webhook-signature")
    headers = dict(zip((*names, "x-zendesk-webhook-signature"), data.decode("latin-1").split("\n")))  # noqa: B905
    for scheme in (signatures.zendesk, signatures.standard):
        with suppress(Unauthorized):
            scheme(headers, _SETTINGS).verify(io.BytesIO(data))
            raise AssertionError("a made-up signature passed")


def zendesk(data):
    """Its attachments are only named here. Nothing is fetched."""
    payloads.is_other_event(data)
    try:
        payload = payloads.parse(data)
    except BadInput:
        return
    _storable(payload.key or "")
    message = messages.from_payload(payload)
    _opened(b"".join(as_mail.chunks(message, ((file, [b"text"]) for file in message.files))))


def schema(data):
    try:
        parsed = schemas.parse(schemas.decode(data))
    except BadInput:
        return
    for value in ("a" * 40 + "!", 19.99, None, [1, "a"], {"a": {}}):
        parsed.problems(dict.fromkeys(parsed.fields, value))


class Target(NamedTuple):
    run: Callable[[bytes], None]
    seeds: list[bytes]


def targets():
    mails = [path.read_bytes() for path in sorted(SAMPLES.glob("*.eml"))]
    bodies = [_opened(mail).body.text.encode() for mail in mails]
    bodies += [b"Vollmer 5501773492: 12,50 EUR\nBrandt K-204418: Saldo 7,00 EUR per 1.3.2026"]
    forward = "Von: a@b.example\nDatum: 1.1.2026\nAn: c@d.example\nBetreff: AW: x\n\n> 5,00"
    mails += [build.mail(enclosed=[build.mail(forward, Subject="WG: x")], files={"a.csv": b"a;b\n1;2\n"})]
    wrapped = [
        build.msg("a", "a@b.example", "5,00", "a.txt", b"text"),
        build.winmail(b"<p>5,00", "a.txt", b"x"),
    ]
    wrapped += [build.signed(build.mail()), build.cii(), build.ubl(), rb"{\rtf1\ansi a\'fc\cell 5,00\row}"]
    wrapped += [b"<html><table><tr><td colspan=2>Saldo<td>5,00</table>", b'a;b;c\n1;"2,00";3\n']
    rows = [["id", "client_name", "amount", "sent_at"], [1, "Ada", 1.5, 46000], [2, "Bo", "=C2", "1.2.26"]]
    book = _unzipped(build.xlsx(lambda _, sheet: [sheet.write_row(n, 0, row) for n, row in enumerate(rows)]))
    letter = _unzipped(build.docx(f"<tbl><tr><tc>{build.paragraph('Saldo 5,00')}</tc></tr></tbl>"))
    lists = [
        (SAMPLES / "inquiries.csv").read_bytes()[:600],
        b'[{"id": 1, "client_name": "A", "amount": 1e2}]',
    ]
    lists += ["Nr;Name;Betrag (€);Datum\n1;Ada;1.234,-;Mo, 3. März 2026\nSumme;;5".encode()]
    tickets = [path.read_bytes() for path in sorted(SAMPLES.glob("*.json"))]
    tickets += [b'{"ticket_id": 1, "attachments": [{"url": "x", "filename": "a.png"}], "body_html": "<p>a"}']
    a_schema = b"""{"$schema": "http://json-schema.org/draft-07/schema#", "required": ["a"], "properties": {
        "a": {"pattern": "^(a+)b$", "format": "date"}, "b": {"multipleOf": 0.01, "enum": [1, null]},
        "c": {"anyOf": [{"$ref": "#/$defs/d"}, {"items": [true]}]}},
        "$defs": {"d": {"patternProperties": {"a": {}}}}}"""
    return {
        "mail": Target(reply, mails),
        "words": Target(words, bodies),
        "files": Target(reply, wrapped),
        "office": Target(lambda data: reply(_zipped(data)), [book, letter]),
        "inquiries": Target(inquiries, lists),
        "workbook": Target(lambda data: inquiries(_zipped(data)), [book]),
        "intake": Target(intake, [mails[0], mails[-1], tickets[0]]),
        "signature": Target(signature, [b"2026-01-15T09:30:00+01:00\n1768469400\na\nv1,YQ==\nYQ=="]),
        "zendesk": Target(zendesk, tickets),
        "schema": Target(
            schema, [a_schema, a_schema.replace(b'"$schema"', b'"$id"').replace(b"[true]", b"{}")]
        ),
    }
