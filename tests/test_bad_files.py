"""What `benchmarks.fuzz` found in the parsers. Where the fault was a hang, the test would never end."""

import json

import pytest

from app.documents import schemas
from app.errors import BadInput
from app.formats import text
from app.formats.files import open_file
from app.formats.limits import MAIL
from app.formats.office import rtf
from tests.formats import builders as build
from tests.reading.letters import booked, reply

FORWARDED = "From: desk@quellbank.example\nDate: 1.3.2026\nSubject: Re: Vollmer\n\nSaldo 5,00 EUR"
SLOW_PATTERN, SLOW_TEXT = "^(a|a)*$", "a" * 60 + "!"


@pytest.mark.parametrize(
    ("subject", "is_a_forward"),
    [("*" * 200, False), ("* " * 200, False), ("*** SPAM *** [EXT] WG: x", True), ("** [Fwd: x]", True)],
    ids=["stars", "spaced stars", "tags", "brackets"],
)
def test_stars_in_a_subject_are_got_past(subject, is_a_forward):
    mail = open_file(build.mail(FORWARDED, Subject=subject, From="anna@office.example"))

    assert (mail.sender == "desk@quellbank.example") == is_a_forward


def test_a_header_of_semicolons_does_not_hold_up_the_mail():
    part = b'--b\nContent-Type: text/plain; a="%s\n\nSaldo 5,00\n' % (b";" * 190_000)

    mail = open_file(b"From: a@b.example\nContent-Type: multipart/mixed; boundary=b\n\n" + part * 5)

    assert mail.body.text.count("Saldo 5,00") == 5


def test_piled_up_accents_are_thinned_and_other_signs_are_kept():
    assert len(text.clean("a" + "\u0301\u0316" * 5000)) <= 31
    assert text.clean("─" * 80 + "€") == "─" * 80 + "€"


def test_rich_text_that_never_closes_its_hidden_group_is_got_through():
    assert rtf.document(b"{\\rtf1 Saldo 5,00 {" + b"\\v " * 150_000, "a", MAIL).text.startswith("Saldo 5,00")


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ({"pattern": SLOW_PATTERN}, SLOW_TEXT),
        ({"$schema": "http://json-schema.org/draft-07/schema#", "pattern": SLOW_PATTERN}, SLOW_TEXT),
        ({"patternProperties": {SLOW_PATTERN: {}}}, {SLOW_TEXT: 1}),
        ({"additionalProperties": False, "patternProperties": {SLOW_PATTERN: {}}}, {SLOW_TEXT: 1}),
    ],
)
def test_a_pattern_that_never_ends_flags_the_record(field, value):
    schema = schemas.parse(json.dumps({"properties": {"a": field}}))

    assert schema.problems({"a": value}) == ["a pattern of the schema takes too long on this record"]


def test_patterns_still_judge_names_and_values():
    by_name = {"patternProperties": {"^n": {"pattern": r"^\d+$"}}, "additionalProperties": False}
    schema = schemas.parse(json.dumps({"properties": {"a": {}}} | by_name))

    assert schema.problems({"a": "x", "n1": "12"}) == []
    assert schema.problems({"n1": "x", "b": "1"}) == [
        "$.n1 breaks the schema's pattern",
        "$ breaks the schema's additionalProperties",
    ]


def test_patterns_that_would_escape_the_time_limit_are_refused():
    schema = {"properties": {"a": {}}, "patternProperties": {"b": {}}, "unevaluatedProperties": False}

    with pytest.raises(BadInput, match="Use additionalProperties"):
        schemas.parse(json.dumps(schema))


def test_a_sum_of_the_whole_column_is_not_booked_where_the_column_has_its_total():
    table = "Position;Betrag EUR\nHauptforderung;1200,50\nZinsen;44,25\nGesamtforderung;1244,75\n"

    sound, doubled = (reply("Anbei.", attach=(table + end).encode()) for end in ("", "Total;2489,50\n"))

    assert (booked(sound), doubled.doubts) == ({"A": "1244.75"}, ["several_totals"])
