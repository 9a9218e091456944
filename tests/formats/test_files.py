import base64
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.formats import html, limits
from app.formats.files import open_file
from app.formats.model import Unread
from app.formats.office import rtf
from app.formats.opener import Opener
from tests.formats.builders import LETTER, cell, docx, mail, paragraph, pdf, rows

HEAD = b"From: A <a@b.example>\nSubject: Hi\n"

TIGHT = replace(limits.MAIL, text_characters=100)


@pytest.mark.parametrize("declared", ["utf-8", "iso-8859-1", "us-ascii", "nonsense"])
@pytest.mark.parametrize("actual", ["utf-8", "cp1252"])
def test_text_survives_a_wrong_charset(declared, actual):
    raw = HEAD + f"Content-Type: text/plain; charset={declared}\n\nGebühr\0 5 €".encode(actual)

    assert open_file(raw).body.text == "Gebühr 5 €"


def test_headers_after_a_broken_one_still_count():
    opened = open_file(HEAD + b"broken line\nDate: never\nMessage-ID: <m@b>\n\nText")

    assert (opened.message_id, opened.date, opened.body.text) == ("<m@b>", None, "Text")


def test_html_keeps_cells_and_leaves_out_what_is_hidden_or_quoted():
    opened = open_file(
        b"<html><p style='display:none'>1</p>"
        b"<table><tr><td>Total<td>5.00</table><blockquote>ours</blockquote>"
    )

    assert (rows(opened.body), opened.quoted) == ([["Total", "5.00"]], "ours")


def test_a_pdf_is_read_by_position_and_not_in_drawing_order():
    drawing = b"BT /F 10 Tf 400 700 Td (5.00) Tj ET BT /F 10 Tf 50 700 Td (Total due) Tj ET"

    (letter,) = open_file(pdf(drawing)).attachments

    assert rows(letter) == [["Total due", "5.00"]]
    assert letter.pages[0].lines[0].cells[1].box[:2] == pytest.approx((400, 91), abs=2)


@pytest.mark.parametrize(
    ("data", "why"),
    [
        (pdf(b""), Unread.ILLEGIBLE),
        (b"%PDF-1.7 cut off", Unread.DAMAGED),
        (b"\x89PNG\0\0\0", Unread.DAMAGED),
    ],
)
def test_what_cannot_be_read_says_why(data, why):
    assert open_file(data).attachments[0].unread is why


@settings(derandomize=True, deadline=None)
@given(
    st.sampled_from([b"", HEAD, HEAD + b"Content-Type: multipart/mixed; ", HEAD + b"To: =?", b"<html>"]),
    st.binary(),
)
def test_any_bytes_give_a_mail_that_a_database_can_store(start, rest):
    opened = open_file(start + rest)

    assert b"\0" not in f"{opened.subject}{opened.sender}{opened.message_id}{opened.body.text}".encode()


def test_a_large_mail_is_read_whole():
    opened = open_file(mail(files={"a.pdf": pdf() + b" " * 2**21}))

    assert (opened.body.text, rows(opened.attachments[0])) == ("Anbei.", LETTER)


def test_a_mail_past_the_size_limit_still_shows_whose_it_is():
    opened = open_file(HEAD + b"\n" + bytes(50 * 2**20))

    assert (opened.sender, opened.body.unread) == ("a@b.example", Unread.TOO_LARGE)


def test_a_mail_with_too_many_parts_is_marked():
    parts = b"Content-Type: multipart/mixed; boundary=b\n\n" + b"--b\n\ntext\n" * 400

    assert open_file(HEAD + parts).body.unread is Unread.TOO_LARGE


def test_the_worker_is_not_sent_more_text_than_it_can_hold():
    opened = open_file(mail(files={f"{n}.txt": b"word " * 70_000 for n in range(3)}))

    assert (opened.sender, opened.body.unread) == ("post@bank.example", Unread.TOO_LARGE)


def test_a_short_letter_with_a_comma_on_each_line_is_no_table():
    letter = b"Dear Sirs, hello\nThe balance is EUR 1,250.40"

    assert "1,250.40" in open_file(letter, "letter.txt").body.text


def test_preformatted_html_keeps_its_breaks_and_columns_and_drops_what_is_struck_out():
    opened = open_file(
        b"<html><pre>Seite 1<br>849,36 <s>999,00</s>\n\n  <b>Zinsen</b>   1,00<div>2,00</div></pre>"
    )

    assert rows(opened.body) == [["Seite 1"], ["849,36"], ["Zinsen", "1,00"], ["2,00"]]
    assert cell(opened.body, "Zinsen").left == 2


@pytest.mark.parametrize("last", [b"", b"--b\nContent-Type: text/html\n\n<p>Danke\n"], ids=["last", "middle"])
def test_a_plain_stub_does_not_hide_that_the_html_was_too_large(last):
    versions = b"--b\n\nDanke\n--b\nContent-Type: text/html\n\n" + b"<b></b>" * 21_000 + b"\n" + last

    opened = open_file(HEAD + b"Content-Type: multipart/alternative; boundary=b\n\n" + versions)

    assert (opened.body.text, opened.body.unread) == ("Danke", Unread.TOO_LARGE)


@pytest.mark.parametrize("between", [b"", b"\r\n"])
def test_base64_in_padded_chunks_is_read_to_its_end_but_not_into_a_footer(between):
    chunks = between.join(map(base64.b64encode, [b"Stand 100,00 EUR", b" plus", b" Kosten"]))

    opened = open_file(
        HEAD + b"Content-Transfer-Encoding: base64\n\n" + chunks + b"\nThis mail was scanned\n"
    )

    assert opened.body.text == "Stand 100,00 EUR plus Kosten"


@pytest.mark.parametrize(
    "read",
    [
        lambda words: rtf.document(b"{\\rtf1 %s}" % words, "a", TIGHT),
        lambda words: html.read(b"<pre>%s</pre>" % words, "a", TIGHT),
        lambda words: Opener(TIGHT, in_child=True).open(docx(paragraph(words.decode())), "a")[0],
    ],
    ids=["rtf", "html", "docx"],
)
def test_text_past_the_limit_is_never_cut_unmarked(read):
    assert read(b"Saldo " * 20 + b"5,00").unread is Unread.TOO_LARGE


def test_html_with_too_many_unclosed_tags_is_refused_before_it_is_parsed(monkeypatch):
    assert html.read(b"<div>a<br></div><p>" * 5000, "a", limits.MAIL).unread is None

    monkeypatch.delattr(html, "LexborHTMLParser")
    assert html.read(b"</div>" * 5000 + b"<DIV></span>" * 5000, "a", limits.MAIL).unread is Unread.TOO_DEEP


def test_headers_past_the_limit_are_not_read_as_the_body():
    opened = open_file(HEAD + b"References: " + b"<a@b> " * 40_000 + b"\n\nText")

    assert (opened.sender, opened.body.text, opened.body.unread) == ("a@b.example", "", Unread.TOO_LARGE)
