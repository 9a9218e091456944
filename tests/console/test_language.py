"""Every text that a person can meet has its German, and errors come in their words."""

import re

import pytest
from babel.messages.pofile import read_po

from app.translations import catalogue, extracting
from tests.support.office import a_statement, an_inquiry

GERMAN = {"Accept-Language": "de-DE,de;q=0.9"}


def entries(language):
    with (extracting.APP / "translations" / f"{language}.po").open("rb") as source:
        return {(one.context, one.id): one for one in read_po(source) if one.id}


@pytest.fixture(scope="module")
def used():
    return extracting.every()


def test_no_text_is_missing_in_german(used):
    translated = {key for key, one in entries("de").items() if one.string and not one.fuzzy}

    assert {(None, "Sign in"), (None, "This review was resolved by {0}. Go on to the next one.")} <= used
    assert used - translated == set(), "Run `python -m app.translations`, and fill in de.po."


@pytest.mark.parametrize("language", ["de", "en"])
def test_no_entry_is_unused_or_has_a_placeholder_that_the_text_lacks(used, language):
    def placeholders(text):
        return set(re.findall(r"\{\w+\}", text))

    own = entries(language)

    assert own.keys() - used == set()
    assert [one.id for one in own.values() if placeholders(one.string) - placeholders(one.id)] == []


def test_a_message_with_a_value_is_found_by_its_form_and_the_value_stays():
    said = catalogue("de").text("This review was resolved by Total. Go on to the next one.")

    assert "Total" in said and "review" not in said


def test_an_error_names_its_field_apart_and_a_program_gets_it_as_before(office, console):
    office.ask()
    office.read(a_statement())
    path, entry = "/claims/Q-1/bookings", {"total": "10", "iban": "DE00 1234", "why": "a call"}

    to_a_person = console.post(f"/api/v1{path}", json=entry, headers=GERMAN).json()

    assert to_a_person["fields"] == {"iban": to_a_person["detail"]}
    assert "Prüfziffer" in to_a_person["detail"]
    assert office.request("POST", path, json=entry).json() == {
        "detail": "iban: it fails its check digits. Correct it, or leave it out."
    }


def test_what_the_framework_refuses_is_said_plainly_for_each_field(console):
    refused = console.post("/api/v1/clients", json={"reference": " ", "name": "Imke", "date_of_birth": "1.2"})

    assert refused.json()["fields"] == {
        "reference": "Fill this in.",
        "date_of_birth": "Type a whole date, such as 31.03.2026.",
    }


def test_a_refused_row_of_the_list_is_explained_in_german(console):
    report = console.post(
        "/api/v1/inquiries", json=[an_inquiry(amount="viel", sent_at="bald")], headers=GERMAN
    ).json()

    [row] = report["refused"]
    assert "kein Betrag" in row["reason"] and "kein Datum" in row["reason"]
