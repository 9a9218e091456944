import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.formats.files import open_file
from app.formats.text import clean, decode

SHORT = ["ü", "£5", "5 €", "£538.20", "Müller", "GRÜßE", "1½ %", "„Mahnung“ – 5 €", "It’s £20", "Total 5.00"]


def twice(words):
    return words.encode().decode("cp1252")


@pytest.mark.parametrize("declared", [None, "utf-8", "ISO-8859-1", "us-ascii", "nonsense"])
@pytest.mark.parametrize("actual", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_a_short_text_is_read_whatever_is_declared(actual, declared):
    assert [decode(words.encode(actual), declared) for words in SHORT] == SHORT


@pytest.mark.parametrize(
    ("words", "charset"),
    [
        ("Gebühr 5 €", "ISO-8859-15"),
        ("Die Forderung gegen Michał Dvořák beträgt 5 €.", "windows-1250"),
        ("Yılmaz Şahin", "iso-8859-9"),
        ("Dear Sir or Madam, the balance of Иван is 5.00", "koi8-r"),
        ("Gebühr", "cp850"),
        ("잔액", "ks_c_5601-1987"),
        ("こんにちは", "iso-2022-jp"),
        ("Total 5.00", "utf-16le"),
        ("Gebühr 5 €", "utf-16be"),
    ],
)
def test_another_charset_is_believed_unless_the_text_is_utf8(words, charset):
    assert decode(words.encode(charset), charset) == words
    assert decode(f"{words} €".encode(), charset) == f"{words} €"


def test_a_letter_far_down_decides_the_charset():
    words = "Total 5.00\n" * 50_000 + "Gebühr 5 €"

    assert decode(words.encode("cp1252")) == decode(words.encode()) == words


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ("Gebühr 5 €\n".encode() + "Grüße".encode("cp1252"), "Gebühr 5 €\nGrüße"),
        ("Gebühr 5 € ".encode() + b"\xff", "Gebühr 5 € ÿ"),
        ("Gebühr 5 €".encode("cp1252") + b"\x81", "Gebühr 5 €"),
    ],
)
def test_a_stray_byte_costs_no_other_letter(data, words):
    assert clean(decode(data, "utf-8")) == words


@pytest.mark.parametrize("between", ["\n\n", " "])
def test_doubly_encoded_text_above_a_rightly_encoded_footer_is_repaired(between):
    words, footer = "Die Gebühr beträgt 1.234,50 €, oder £5.", "Geschäftsführer: Jörg Weiß – „Süd“"
    head = b"From: a@b.example\nSubject: Hi\nContent-Type: text/plain; charset=utf-8\n\n"

    assert open_file(head + (twice(words) + between + footer).encode()).body.text == words + between + footer


@pytest.mark.parametrize(
    "words", ["„Gruß“ ‘so’ “it’s”", "ﬁx ５０ m² ½", "groß€ Ø² MENÜ¹", "SÃO PAULO, Åsa, Ângela", "&amp; <b>"]
)
def test_rightly_encoded_text_is_left_as_it_is(words):
    assert clean(words) == words
    assert clean(f"{twice('Gebühr')}\n{words}") == f"Gebühr\n{words}"


@settings(derandomize=True, deadline=None, database=None, max_examples=500)
@given(
    st.sampled_from([b"", b"\xff\xfe", b"\xef\xbb\xbf", b"+/v8", b"\x84\x31\x95\x33"]),
    st.binary(),
    st.sampled_from([None, "utf-7", "utf-16", "utf-16le", "gb18030", "idna", "hex", "\0"]),
)
def test_any_bytes_give_text_that_can_be_stored(mark, data, charset):
    assert b"\0" not in clean(decode(mark + data, charset)).encode()
