"""Files in the text of a mail, deep templates, and the cause that a review gives for what was not read."""

import binascii

import pytest

from app.formats.files import open_file
from app.formats.model import Unread
from app.reading.doubts import Doubt
from tests.formats.builders import LETTER, docx, only, pdf, rows, typeset, zipped
from tests.reading.letters import booked, reply

HEAD = b"From: post@bank.example\nSubject: Antwort\n\n"


def uuencoded(name, data, **options):
    lines = (binascii.b2a_uu(data[at : at + 45], **options) for at in range(0, len(data), 45))
    return b"begin 644 %s\n%s`\nend\n" % (name, b"".join(lines))


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_uuencoded_files_are_attachments_and_no_part_of_the_body(newline):
    files = uuencoded(b"Brief 1.pdf", pdf(), backtick=True) + uuencoded(b"b.txt", b"Offen 5,00")

    opened = open_file((HEAD + b"Anbei.\n\n" + files + b"Danke\n").replace(b"\n", newline))

    assert rows(opened.body) == [["Anbei."], ["Danke"]]
    assert [(one.name, rows(one)) for one in opened.attachments] == [
        ("Brief 1.pdf", LETTER),
        ("b.txt", [["Offen 5,00"]]),
    ]


def test_the_total_in_a_uuencoded_pdf_is_booked():
    file = uuencoded(b"a.pdf", pdf(typeset([["Gesamtforderung:", "1.034,56 EUR"]])))

    assert booked(reply(f"Anbei unser Schreiben.\n\n{file.decode()}")) == {"A": "1034.56"}


def test_a_uuencoded_file_that_is_cut_off_is_damaged():
    (file,) = open_file(HEAD + uuencoded(b"a.pdf", pdf())[:500]).attachments

    assert (file.name, file.unread) == ("a.pdf", Unread.DAMAGED)


def test_a_sentence_that_starts_like_a_uuencoded_file_stays():
    assert open_file(HEAD + b"begin 2026 with\nOffen 5,00").body.text == "begin 2026 with\nOffen 5,00"


@pytest.mark.parametrize("opening", [b"<div>", b"<span>", b"<table><tr><td>"])
def test_html_is_read_however_deep_its_template(opening):
    document = only(b"<html>" + opening * 3000 + b"Offen 5,00")

    assert (rows(document), document.unread) == ([["Offen 5,00"]], None)


def test_quotations_within_quotations_cost_a_line_only_so_many_marks():
    row, *_ = rows(only(b"<html>" + b"<blockquote>" * 3000 + b"Offen"))

    assert row == [*">" * 20, "Offen"]


@pytest.mark.parametrize(
    ("data", "doubt"),
    [
        (b"<html>" + b"<div>" * 5000, "too_deep"),
        (docx("<sdt>" * 5000 + "</sdt>" * 5000), "too_deep"),
        (b"<Invoice><Total>5.00</Total></Invoice>", "unsupported"),
        (rb"{\rtf1 {\pict\pngblip 89504e47}}", "unsupported"),
        (
            docx(
                '<p><r><blip embed="a"/></r></p>',
                {"word/_rels/document.xml.rels": '<all><one Id="a" Target="media/1.emf"/></all>'},
            ),
            "unsupported",
        ),
        (zipped({"a.txt": "Offen"})[:-30], "damaged"),
    ],
    ids=["html", "docx", "foreign invoice", "picture in rtf", "drawing in docx", "cut zip"],
)
def test_a_review_names_the_true_cause(data, doubt):
    assert reply("Anbei.", attach=data).doubts[0] == doubt


def test_each_cause_has_its_doubt():
    assert {why.name for why in Unread} <= {doubt.name for doubt in Doubt}
