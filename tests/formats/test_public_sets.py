"""Mail from other projects' test suites, read as those projects expect."""

import json

from app.formats.files import open_file
from app.reading.reader import read


def cases(folder):
    for line in (folder / "expected.jsonl").read_text("utf-8").splitlines():
        expected = json.loads(line)
        path = folder / expected["file"]
        media_type = {".txt": b"text/plain", ".html": b"text/html"}.get(path.suffix)
        head = b"Subject: Re\nContent-Type: %s; charset=utf-8\n\n" % media_type if media_type else b""
        yield expected, open_file(head + path.read_bytes())


def flat(text):
    return " ".join(text.split())


def faults(expected, mail):
    body, names = flat(mail.body.text), [document.name for document in mail.attachments]
    yield from (f"lacks {words}" for words in expected.get("body_has", ()) if flat(words) not in body)
    yield from (f"has {words}" for words in expected.get("body_lacks", ()) if flat(words) in body)
    yield from (f"no {name} in {names}" for name in expected.get("attachments", ()) if name not in names)
    if flat(expected.get("subject", mail.subject)) != mail.subject:
        yield f"subject {mail.subject}"


def all_faults(folder):
    return [(expected["file"], fault) for expected, mail in cases(folder) for fault in faults(expected, mail)]


def test_quoted_history_is_removed_whichever_program_wrote_it(shared):
    assert all_faults(shared / "public/quoting") == []


def test_subjects_bodies_and_attachment_names_survive_odd_mime(shared):
    assert all_faults(shared / "public/mime") == []


def test_bounces_and_automatic_replies_are_told_apart(shared):
    kinds = [
        (one["file"], one["kind"], read(mail, []).kind) for one, mail in cases(shared / "public/bounces")
    ]

    assert [(name, got) for name, wanted, got in kinds if got != wanted] == []
