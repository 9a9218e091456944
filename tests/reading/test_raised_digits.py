from decimal import Decimal

import pytest

from app.formats import superscripts
from app.formats.files import open_file
from app.reading.text.tokens import AMOUNT, amounts_in, tokenise
from tests.formats.builders import docx, only, pdf, rows
from tests.formats.word_files import RAISED, doc, odt
from tests.reading.letters import booked, reply


def html(opening):
    return lambda words, up: f"<p>{words}<{opening}>{up}</{opening.split()[0]}></p>".encode()


def word(how):
    return lambda words, up: docx(f"<p><r><t>{words}</t></r><r><rPr>{how}</rPr><t>{up}</t></r></p>")


def rtf(how):
    return lambda words, up: rf"{{\rtf1\ansi {words}{how % up}}}".replace("£", r"\'a3").encode()


def printed(size, rise):
    line = "BT /F 11 Tf 60 700 Td ({}) Tj /F {} Tf {} Ts ({}) Tj ET"
    return lambda words, up: pdf(line.format(words, size, rise, up).encode("cp1252"))


FORMATS = {
    "text": lambda words, up: (words + superscripts.raised(up)).encode(),
    "html sup": html("sup"),
    "html super": html('span style="vertical-align: super"'),
    "html top": html('span style="font-size:60%;vertical-align:top"'),
    "html shifted": html('span style="position:relative;top:-.4em"'),
    "docx": word('<vertAlign val="superscript"/>'),
    "docx position": word('<position val="8"/>'),
    "odt": lambda words, up: odt(
        f'<p>{words}<span style-name="T">{up}</span></p>', T='text-position="33% 58%"'
    ),
    "rtf super": rtf(r"\super %s\nosupersub "),
    "rtf up": rtf(r"{\up6 %s}"),
    "doc": lambda words, up: doc(words, (up, RAISED), "\r"),
    "pdf": printed(7, 4),
    "pdf, barely raised": printed(8, 2.5),
    "pdf, tiny": printed(5, 6),
    "pdf, same size": printed(11, 4),
}


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize(
    ("amount", "up", "total"),
    [
        ("£938.20", "1", "938.20"),
        ("£938", "1", "938.00"),
        ("£984", "95", "984.95"),
        ("£984", ".95", "984.95"),
    ],
)
def test_a_footnote_mark_is_dropped_and_raised_pence_are_decimals(kind, amount, up, total):
    letter = FORMATS[kind](f"Total balance outstanding: {amount}", up)

    assert booked(reply("Please see the attached.", attach=letter)) == {"A": total}


@pytest.mark.parametrize(
    ("text", "written", "value"),
    [
        ("offen: 538,20¹ € heute", "538,20¹ €", "538.20"),
        ("offen: 538,20 €¹⁾ heute", "538,20 €", "538.20"),
        ("offen²: £538.20¹², heute", "£538.20", "538.20"),
        ("offen: £538¹,² heute", "£538", "538.00"),
        ("offen (brutto)¹ 538,20 €", "538,20 €", "538.20"),
        ("offen: ¹538,20 €", "538,20 €", "538.20"),
        ("offen: 1.284,⁹⁵ € heute", "1.284,⁹⁵ €", "1284.95"),
        ("offen: £1,284⁰⁵.", "£1,284⁰⁵", "1284.05"),
        ("für 62,50 m² und 3,25 m³: 538,20 €", "538,20 €", "538.20"),
    ],
)
def test_both_ways_to_find_amounts_agree(text, written, value):
    ((span, amount),) = amounts_in(text)

    assert (text[span.start : span.stop], amount.value) == (written, Decimal(value))
    assert [token.amount.value for token in tokenise(text) if token.word == AMOUNT] == [Decimal(value)]


@pytest.mark.parametrize("kind", ["html sup", "docx", "pdf"])
def test_square_metres_stay_a_unit(kind):
    assert rows(only(FORMATS[kind]("Wohnung 62,50 m", "2"))) == [["Wohnung 62,50 m²"]]


@pytest.mark.parametrize(
    "body",
    [
        "The total balance is £984¹².\n\n¹² As at today.",
        "The total balance is £984¹².\n\n¹ As at today.\n² With interest.",
        "The total balance is £984¹²³.",
        "Die Gesamtforderung beträgt 984 €⁹⁵.",
    ],
)
def test_digits_that_may_be_cents_or_a_mark_go_to_a_person(body):
    assert "raised_digits" in reply(body, threshold=0).doubts


def test_an_amount_that_is_raised_as_a_whole_is_only_small_print():
    assert rows(only(b"<p>Offen:<sup>538,20 EUR</sup></p>")) == [["Offen: 538,20 EUR"]]


def test_smaller_digits_on_the_same_line_of_a_pdf_are_not_raised():
    assert rows(only(printed(6, 0)("Offen 538,", "20"))) == [["Offen 538,20"]]


def test_commas_and_descenders_neither_leave_their_line_nor_raise_a_digit():
    # In a font that states no height, each character's box follows its ink.
    font = b"/FontDescriptor<</Flags 32/Ascent 1/Descent -1/FontBBox[0 -1 1 1]>>/Encoding"
    data = pdf(b"BT /F 11 Tf 60 700 Td (By 14 May pay 1,284.20) Tj ET").replace(b"/Encoding", font)

    assert rows(only(data)) == [["By 14 May pay 1,284.20"]]


def test_a_mark_that_a_pdf_draws_last_joins_its_line():
    drawing = b"BT /F 11 Tf 60 700 Td (984 EUR) Tj 0 -20 Td (Danke) Tj /F 6 Tf 44.6 25 Td (1) Tj ET"

    assert rows(only(pdf(drawing)))[0] == ["984 EUR¹"]


def test_the_plain_copy_of_a_mail_does_not_lose_raised_pence():
    raw = (
        b"From: a@b.example\nContent-Type: multipart/alternative; boundary=b\n\n--b\n\nDue: GBP 284^95\n"
        b"--b\nContent-Type: text/html\n\n<p>Due: GBP 284<sup>95</sup></p>\n--b--"
    )

    assert rows(open_file(raw).body) == [["Due: GBP 284⁹⁵"]]


def test_an_amount_that_plain_text_strikes_out_is_none():
    struck = "".join(f"{letter}\u0336" for letter in "£950.00")

    assert booked(reply(f"The total balance is {struck} £750.00.")) == {"A": "750.00"}
