"""Only what a reader of the letter sees is read."""

import pytest

from app.formats.files import open_file
from tests.formats.builders import docx, only, rows
from tests.formats.word_files import odt

SEEN = [["Offen 5,00"]]


def page(old, sheet="", around=""):
    return f"<html><style>{sheet}</style><body><div {around}>Offen <span {old}>9,00</span>5,00</div>".encode()


@pytest.mark.parametrize(
    ("old", "sheet"),
    [
        ("hidden", ""),
        ('style="opacity: 0"', ""),
        ('style="font-size:0px"', ""),
        ('style="visibility:hidden"', ""),
        ('style="max-height:0;overflow:hidden"', ""),
        ('style="color:#FFF"', ""),
        ('style="color:black;background-color:rgb(0, 0, 0)"', ""),
        ('style="text-decoration-line: line-through"', ""),
        ('class="old"', "<!-- /* was */ p.x, div .old { text-decoration: line-through !important } -->"),
        ('id="old" class="new"', "#old {display:none} .new {display:inline}"),
    ],
)
def test_html_drops_what_is_hidden_or_struck_out(old, sheet):
    assert rows(only(page(old, sheet))) == SEEN


@pytest.mark.parametrize(
    ("old", "sheet", "around"),
    [
        ('style="opacity:0.8;font-size:0.9em"', "", ""),
        ('style="color:white"', "", 'style="background:#003366"'),
        ('style="color:white"', "div {background-image:url(a.png);background-color:#fff}", ""),
        ('class="wide"', "@media (max-width:600px) { .wide {display:none} }", ""),
        ('class="a" style="display:inline"', ".a {display:none}", ""),
        ("", "span:hover {display:none} ..x {display:none} } {", ""),
    ],
)
def test_html_keeps_what_only_looks_hidden(old, sheet, around):
    assert rows(only(page(old, sheet, around))) == [["Offen 9,005,00"]]


def test_a_template_may_set_no_size_around_text_that_has_one():
    assert rows(only(b'<div style="font-size:0">x<p style="font-size:14px">Offen 5,00</p></div>')) == SEEN


def test_the_plain_copy_of_a_mail_does_not_bring_back_what_is_struck_out():
    raw = (
        b"From: a@b.example\nContent-Type: multipart/alternative; boundary=b\n\n--b\n\nOffen 9,00 5,00\n"
        b"--b\nContent-Type: text/html\n\n<p>Offen <s>9,00</s>5,00</p>\n--b--"
    )

    assert rows(open_file(raw).body) == SEEN


def test_a_docx_drops_what_its_styles_strike_out_or_hide():
    styles = (
        '<s><style styleId="Old"><rPr><strike/></rPr></style>'
        '<style styleId="Older"><basedOn val="Old"/></style>'
        '<style styleId="Note"><rPr><vanish/></rPr></style></s>'
    )
    body = (
        '<p><r><t>Offen </t></r><r><rPr><rStyle val="Older"/></rPr><t>9,00</t></r><r><t>5,00</t></r></p>'
        '<p><pPr><pStyle val="Note"/></pPr><r><t>8,00</t></r>'
        '<r><rPr><vanish val="0"/></rPr><t>EUR</t></r></p>'
    )

    assert rows(only(docx(body, {"word/styles.xml": styles}))) == [*SEEN, ["EUR"]]


def test_an_odt_drops_hidden_words_paragraphs_and_sections():
    body = (
        '<p>Offen <span style-name="T">9,00</span>5,00</p><p><hidden-paragraph is-hidden="true"/>8,00</p>'
        '<section display="none"><p>7,00</p></section>'
    )

    assert rows(only(odt(body, T='display="none"'))) == SEEN
