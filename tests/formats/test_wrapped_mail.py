from datetime import date

import pytest
from asn1crypto import cms

from app.formats.files import open_file
from app.formats.model import Unread
from tests.formats.builders import LETTER, mail, msg, pdf, rows, signed, winmail, zipped

ASKED = "<asked@office.example>"
OURS = mail(
    "Wir schätzen 900,00 EUR.",
    {"ours.txt": b"900,00"},
    From="rat@office.example",
    To="post@bank.example",
    Subject="Anfrage",
    Message_ID=ASKED,
)
THEIRS = mail(
    "Offen sind 5,00 EUR.", {"a.pdf": pdf()}, In_Reply_To=ASKED, Date="Thu, 1 Jan 2026 10:00:00 +0000"
)
TODAY = "Mon, 9 Nov 2026 10:00:00 +0000"
RECEIPT = (
    b"From: post@bank.example\nSubject: Gelesen\nDate: Thu, 1 Jan 2026 10:00:00 +0000\n"
    b"Auto-Submitted: auto-replied\nContent-Type: multipart/report; boundary=r\n\n"
    b"--r\n\nGelesen.\n--r\nContent-Type: message/disposition-notification\n\nDisposition: displayed\n--r--\n"
)
BLOCKS = {
    "outlook": "________\nVon: Bank <{sender}>\nGesendet: Donnerstag, 1. Januar 2026 10:00\nAn: Rat\n"
    "Betreff: AW: Anfrage\n\n{words}",
    "gmail": "---------- Forwarded message ---------\n"
    "From: Bank <{sender}>\nDate: Thu, Jan 1, 2026 at 10:00\n"
    "Subject: AW: Anfrage\nTo: Rat\n\n{words}",
    "apple": "> Anfang der weitergeleiteten Nachricht:\n>\n> Von: Bank <{sender}>\n> Betreff: AW: Anfrage\n"
    "> Datum: 1. Januar 2026 um 10:00\n>\n> {words}",
    "thunderbird": "-------- Weitergeleitete Nachricht --------\n"
    "Betreff: AW: Anfrage\nDatum: 01.01.2026 10:00\n"
    "Von: Bank <{sender}>\nAn: Rat\n\n{words}",
}


def assert_is_the_banks_reply(opened):
    assert (opened.sender, opened.subject) == ("post@bank.example", "AW: Anfrage")
    assert opened.date.date() == date(2026, 1, 1)
    assert " ".join(opened.body.text.split()) == "Zur Akte. Offen sind 5,00 EUR."


@pytest.mark.parametrize("forwarder", ["kollegin@office.example", "klient@home.example"])
@pytest.mark.parametrize(
    "reply",
    [THEIRS, msg("AW: Anfrage", "post@bank.example", "Offen sind 5,00 EUR.", "a.pdf", pdf())],
    ids=["eml", "msg"],
)
def test_an_attached_reply_is_read_like_a_direct_one(forwarder, reply):
    opened = open_file(mail("Zur Akte.", enclosed=[reply], From=forwarder, Subject="WG: AW: Anfrage"))

    assert_is_the_banks_reply(opened)
    assert opened.thread_ids == (ASKED,)
    assert rows(opened.attachments[0]) == LETTER


@pytest.mark.parametrize("program", BLOCKS)
def test_a_reply_forwarded_inline_is_read_without_the_letter_that_it_quotes(program):
    words = "Offen sind 5,00 EUR.\n\n-----Original Message-----\nWir schätzen 900,00 EUR."
    body = "Zur Akte.\n\n" + BLOCKS[program].format(sender="post@bank.example", words=words)

    assert_is_the_banks_reply(open_file(mail(body, From="klient@home.example", Subject="Fwd: AW: Anfrage")))


def test_a_reply_forwarded_twice_is_still_the_creditors():
    once = mail("", enclosed=[THEIRS], From="empfang@office.example", Subject="WG: AW: Anfrage")

    assert_is_the_banks_reply(
        open_file(mail("Zur Akte.", enclosed=[once], From="k@office.example", Subject="WG: AW: Anfrage"))
    )


@pytest.mark.parametrize("program", BLOCKS)
def test_our_letter_below_a_creditors_forward_is_not_its_words(program):
    body = "Erledigt.\n\n" + BLOCKS[program].format(
        sender="rat@office.example", words="Wir schätzen 900,00 EUR."
    )

    opened = open_file(mail(body, Subject="WG: Anfrage"))

    assert (opened.sender, opened.body.text) == ("post@bank.example", "Erledigt.")
    assert "900,00" in opened.quoted


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"To": "alias@relay.example", "In_Reply_To": ASKED},
        {"From": "mailer-daemon@x.example", "To": "b@relay.example"},
    ],
    ids=["from the office", "answered", "bounced"],
)
def test_our_attached_letter_gives_the_thread_and_no_words(headers):
    opened = open_file(mail("Erledigt.", enclosed=[OURS], **headers))

    assert (opened.body.text, opened.attachments) == ("Erledigt.", ())
    assert ASKED in opened.thread_ids


def test_several_forwarded_mails_are_not_mixed_unnoticed():
    opened = open_file(
        mail(enclosed=[THEIRS, mail("7,00 EUR", From="x@shop.example")], From="k@office.example")
    )

    assert opened.attachments[-1].unread is Unread.SEVERAL_MAILS


def test_winmail_gives_its_body_once_and_its_attachments():
    wrapped = winmail(b"<table><tr><td>Saldo<td>15,00</table>", "Übersicht.pdf", pdf())

    opened = open_file(mail("Saldo 15,00", {"winmail.dat": wrapped}))

    assert rows(opened.body) == [["Saldo", "15,00"]]
    assert [(one.name, rows(one)) for one in opened.attachments] == [("Übersicht.pdf", LETTER)]


def test_an_opaque_signature_is_taken_off():
    opened = open_file(mail("", {"smime.p7m": signed(THEIRS)}))

    assert (opened.body.text.strip(), rows(opened.attachments[0])) == ("Offen sind 5,00 EUR.", LETTER)


def test_encrypted_mail_says_so():
    enveloped = cms.ContentInfo({"content_type": "enveloped_data"}).dump()

    assert open_file(mail("", {"smime.p7m": enveloped})).attachments[0].unread is Unread.ENCRYPTED
    assert open_file(mail("-----BEGIN PGP MESSAGE-----\nabc")).body.unread is Unread.ENCRYPTED


@pytest.mark.parametrize("subject", ["AW: Anfrage", "Akte 7", "WG: Anfrage"])
@pytest.mark.parametrize(
    "enclosed",
    [RECEIPT, THEIRS, mail("Keine Antwort.", From="jo@shop.example", To="post@bank.example")],
    ids=["receipt", "own earlier mail", "third party"],
)
@pytest.mark.parametrize("files", [{}, {"a.pdf": pdf()}], ids=["in the body", "attached"])
def test_a_statement_stays_its_senders_whatever_mail_is_attached(subject, enclosed, files):
    body = "" if files else "Offen sind 7,00 EUR."

    opened = open_file(mail(body, files, [enclosed], Subject=subject, Date=TODAY))

    assert (opened.sender, opened.date.date()) == ("post@bank.example", date(2026, 11, 9))
    assert (opened.report, opened.headers, opened.body.text) == ("", {}, body)


def test_a_mail_that_is_enclosed_in_an_answer_is_read_as_an_attachment():
    opened = open_file(mail("Das ist erledigt.", enclosed=[THEIRS], Date=TODAY))

    *_, words, letter = opened.attachments
    assert opened.date.date() == date(2026, 11, 9)
    assert ("Offen sind 5,00 EUR." in words.text, rows(letter)) == (True, LETTER)


def test_a_client_may_forward_a_statement_under_any_subject():
    opened = open_file(mail("Zur Akte.", enclosed=[THEIRS], From="klient@home.example", Subject="Post"))

    assert (opened.sender, opened.date.date()) == ("post@bank.example", date(2026, 1, 1))


@pytest.mark.parametrize(("note", "report"), [("", "disposition-notification"), ("Sie rief an.", "")])
def test_a_forwarded_receipt_is_a_report_only_without_a_note(note, report):
    assert open_file(mail(note, enclosed=[RECEIPT], From="k@office.example")).report == report


@pytest.mark.parametrize("pack", [bytes, lambda data: zipped({"a.p7m": data})], ids=["bare", "zipped"])
def test_a_signed_attachment_does_not_replace_the_body(pack):
    letter = signed(b"Content-Type: text/plain\n\nOffen waren 9,00 EUR.\n> 900,00 EUR")

    opened = open_file(mail("Offen sind 5,00 EUR.", {"a.p7m": pack(letter)}))

    last = opened.attachments[-1]
    assert opened.body.text == "Offen sind 5,00 EUR."
    assert (last.name, last.text) == ("a.p7m", "Offen waren 9,00 EUR.")
