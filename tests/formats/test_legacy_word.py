import pytest

from app.formats.model import Unread
from tests.formats.builders import only, rows
from tests.formats.word_files import BOLD, DELETED, HIDDEN, ROW_END, STRUCK, doc
from tests.reading.letters import booked, reply


@pytest.mark.parametrize("encoding", ["utf-16-le", "cp1252"])
def test_a_doc_gives_its_paragraphs_and_the_rows_of_its_tables(encoding):
    table = ["Gebühr\x07\x075,00 €\x07", ROW_END, "Gesamt\x07", ("9,00 €", BOLD), "\x07", ROW_END]

    letter = only(doc("Guten Tag,\x0bFrau Muster\r", *table, "Grüße\r", encoding=encoding))

    assert rows(letter) == [
        ["Guten Tag,"],
        ["Frau Muster"],
        ["Gebühr", "5,00 €"],
        ["Gesamt", "9,00 €"],
        ["Grüße"],
    ]


def test_the_total_in_a_doc_is_booked():
    letter = doc("Die Gesamtforderung beträgt 1.014,60 EUR.\r")

    assert booked(reply("Anbei unser Schreiben.", attach=letter)) == {"A": "1014.60"}


@pytest.mark.parametrize("how", [STRUCK, HIDDEN, DELETED, BOLD + STRUCK])
def test_what_a_doc_does_not_print_is_left_out(how):
    assert rows(only(doc("Offen ", ("9,00", how), "5,00\r", comment="Oder 7,00?\r"))) == [["Offen 5,00"]]


def test_a_field_gives_its_result_and_not_its_code():
    field = "\x13IF \x13MERGEFIELD Saldo\x149,00\x15 > 0,00\x145,00\x15"

    assert rows(only(doc(f"Offen {field} EUR\r"))) == [["Offen 5,00 EUR"]]


@pytest.mark.parametrize(
    ("data", "why"),
    [
        (doc("Offen\r", flags=0x0100), Unread.PASSWORD),
        (doc("\x01\r"), Unread.UNSUPPORTED),
        (doc("\r"), Unread.ILLEGIBLE),
        (doc("Offen\r").replace(b"\xec\xa5\xc1", b"\xdc\xa5\x65"), Unread.UNSUPPORTED),
        (doc("Offen\r").replace(b"\2\x10\0\0\0\0\0\0\0\6\0", b"\2\x10\0\0\0\0\0\0\0\6\x70"), Unread.DAMAGED),
    ],
    ids=["locked", "only a picture", "empty", "Word 6", "text past its end"],
)
def test_a_doc_that_gives_no_text_says_why(data, why):
    assert only(data).unread is why
