import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.formats.files import open_file
from app.formats.model import Unread

HEAD = b"From: A <a@b.example>\nSubject: Hi\n"


def pdf(drawing):
    return (
        b"%%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
        b"2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R"
        b"/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj\n"
        b"4 0 obj<</Length %d>>stream\n%s\nendstream endobj\ntrailer<</Root 1 0 R>>"
    ) % (len(drawing), drawing)


def cells(document):
    return [[cell.text for cell in line.cells] for line in document.pages[0].lines if line.cells]


@pytest.mark.parametrize("declared", ["utf-8", "iso-8859-1", "us-ascii", "nonsense"])
@pytest.mark.parametrize("actual", ["utf-8", "cp1252"])
def test_text_survives_a_wrong_charset(declared, actual):
    raw = HEAD + f"Content-Type: text/plain; charset={declared}\n\nGebühr\0 5 €".encode(actual)

    assert open_file(raw).body.text == "Gebühr 5 €"


def test_headers_after_a_broken_one_still_count():
    mail = open_file(HEAD + b"broken line\nDate: never\nMessage-ID: <m@b>\n\nText")

    assert (mail.message_id, mail.date, mail.body.text) == ("<m@b>", None, "Text")


def test_html_keeps_cells_and_leaves_out_what_is_hidden_or_quoted():
    mail = open_file(
        b"<html><p style='display:none'>1</p>"
        b"<table><tr><td>Total<td>5.00</table><blockquote>ours</blockquote>"
    )

    assert (cells(mail.body), mail.quoted) == ([["Total", "5.00"]], "ours")


def test_a_pdf_is_read_by_position_and_not_in_drawing_order():
    drawing = b"BT /F 10 Tf 400 700 Td (5.00) Tj ET BT /F 10 Tf 50 700 Td (Total due) Tj ET"

    (letter,) = open_file(pdf(drawing)).attachments

    assert cells(letter) == [["Total due", "5.00"]]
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
    mail = open_file(start + rest)

    assert b"\0" not in f"{mail.subject}{mail.sender}{mail.message_id}{mail.body.text}".encode()
