"""Legal steps, their dates, and the letter's own date. The mail is of 10 March 2026."""

from datetime import date
from random import Random

import pytest

from app.formats.files import open_file
from app.reading.reader import read
from tests.formats import builders as build
from tests.reading.letters import booked, reply
from training import printing

BALANCE = "The total balance outstanding is EUR 1,020.00."


def pdf(text):
    return printing.printed(text, Random(0))


@pytest.mark.parametrize(
    ("sentence", "sort", "due"),
    [
        (
            "A county court claim was issued on 2 March and he must respond by 21 March 2026.",
            "court_order",
            "03-21",
        ),
        ("Der Mahnbescheid wurde Herrn Vollmer am 06.03.2026 zugestellt.", "court_order", None),
        (
            "We have sent him a Letter of Claim, and the reply form is due by 8 April.",
            "letter_of_claim",
            "04-08",
        ),
        ("Sein Konto haben wir am 04.03.2026 pfänden lassen.", "garnishment", None),
        (
            "Der Gerichtsvollzieher hat die Vermögensauskunft für den 24.03. angesetzt.",
            "enforcement",
            "03-24",
        ),
        ("The eviction is fixed for 2 April 2026.", "eviction", "04-02"),
        ("Die Stromsperre ist für den 17.03.2026 beauftragt.", "disconnection", "03-17"),
        ("Die Widerspruchsfrist gegen den Mahnbescheid endet am 09.03.2026.", "court_order", "03-09"),
    ],
)
def test_one_sentence_in_an_ordinary_reply_makes_it_urgent(sentence, sort, due):
    reading = reply(f"{BALANCE}\n\n{sentence}")

    assert (reading.decision, reading.doubts[0], reading.passes_checks) == ("review", "legal_step", False)
    assert (reading.urgent.sort, reading.urgent.quote) == (sort, sentence)
    assert reading.urgent.due == (due and date.fromisoformat(f"2026-{due}"))
    assert str(reading.claims[0].total) == "1020.00"


@pytest.mark.parametrize(
    "sentence",
    [
        "If we do not hear from you by 31 March 2026, we may take court action.",
        "Andernfalls behalten wir uns gerichtliche Schritte vor.",
        "Die Forderung ist durch Vollstreckungsbescheid vom 14.06.2017 tituliert.",
        "No court action has been taken.",
        "Für Rückfragen stehen wir Ihnen an allen Werktagen gern auch am Telefon zur Verfügung.\n" * 4,
    ],
)
def test_a_stock_threat_or_an_old_title_is_not_urgent(sentence):
    assert reply(f"{BALANCE}\n\n{sentence}").urgent is None


def test_a_letter_that_fits_no_inquiry_is_urgent_and_never_ignored():
    text = "The eviction of Mrs Oyelaran from her flat will take place on 2 April 2026."

    reading = reply(text, (), "Automatic reply", Auto_Submitted="auto-replied")

    assert (reading.decision, reading.kind, reading.urgent.sort) == ("review", "question", "eviction")


def test_a_period_from_service_is_no_date():
    order = """Amtsgericht Wehrstedt
# MAHNBESCHEID vom 04.03.2026

Antragsgegner: Jörg Vollmer, geboren am 01.04.1970
Das Gericht fordert Sie auf, innerhalb von zwei Wochen seit der Zustellung zu zahlen oder zu widersprechen."""

    reading = reply("Anbei.", attach=pdf(order))

    assert (reading.dated, reading.urgent.due) == (date(2026, 3, 4), None)
    assert reading.urgent.period.model_dump() == {"count": 2, "unit": "weeks"}


def test_any_period_that_a_court_sets_is_urgent():
    note = "Amtsgericht Ulm\n05.03.2026\nSehr geehrte Frau Albers,\nbitte ergänzen Sie binnen drei Wochen."

    assert reply("Anbei.", attach=pdf(note)).urgent.period.model_dump() == {"count": 3, "unit": "weeks"}


@pytest.mark.parametrize(
    "more", ["Termin ist bestimmt auf den 15.06.2026.", "Zinsen sind bis zum 15.03.2026 berechnet."]
)
def test_another_day_does_not_hide_a_period_that_runs(more):
    period = "Sie werden aufgefordert, binnen zwei Wochen ab Zustellung der Klage zu erwidern."

    urgent = reply("Anbei.", attach=pdf(f"Amtsgericht Ulm\n04.03.2026\n\n{period}\n{more}")).urgent

    assert (urgent.due, urgent.period.count) == (None, 2)


def test_the_day_of_service_is_not_the_due_date():
    order = "# Pfändungs- und Überweisungsbeschluss vom 02.03.2026\n\nZugestellt am 06.03.2026."

    assert reply("Anbei.", attach=pdf(order)).urgent.due is None


def test_an_old_title_that_is_enclosed_is_not_urgent():
    title = """Amtsgericht Wehrstedt || 17.08.2019
# Vollstreckungsbescheid

Gegen diesen Bescheid kann innerhalb von zwei Wochen ab Zustellung Einspruch eingelegt werden."""

    reading = reply(f"{BALANCE} A copy of the judgment is enclosed.", attach=pdf(title))

    assert (reading.urgent, reading.dated) == (None, None)


@pytest.mark.parametrize(
    "head",
    [
        "Fürth, den 14.03.2024",
        "Thursday 14th March 2024",
        "Ihr Schreiben vom 01.02.2024 || Datum: 14.03.24",
        "Ihre Nachricht vom | Unser Zeichen | Datum\n01.02.2024 | QB-7 | 14.03.2024",
        "Date of birth | 01/04/1970\nDate of issue | 14/03/2024",
        "Due date: 1 April 2024\nStatement date: 14 March 2024",
        "Forderungsaufstellung vom 14.03.2024",
        "Rechnungsdatum: 12.01.2021\nHamburg, 14.03.2024",
        "Geb.-Datum: 01.02.1970\nAgreement date: 3 May 2015\nDefault date | 01/06/2021\n14 March 2024",
    ],
)
def test_the_letters_date_is_read_from_its_head(head):
    letter = pdf(f"Quellbank AG\n{head}\nDear Sir or Madam,\n{BALANCE}\nPlease pay by 30 April 2024.")

    assert read(open_file(letter), []).dated == date(2024, 3, 14)


def test_a_birthday_or_a_day_in_the_text_is_not_the_letters_date():
    letter = pdf(f"Quellbank AG\nJörg Vollmer, geb. 01.04.1970\nDear Sir or Madam,\n14.03.2024\n{BALANCE}")

    assert read(open_file(letter), []).dated is None


def test_a_mail_that_states_the_total_is_as_new_as_itself_whatever_it_encloses():
    reading = reply(BALANCE, attach=pdf(f"Quellbank AG\n14 March 2024\nDear Sir or Madam,\n{BALANCE}"))

    assert (booked(reading), reading.dated) == ({"A": "1020.00"}, None)


def test_an_e_invoice_is_dated_by_its_xml():
    issued = b"<IssueDateTime><DateTimeString format='102'>20160305</DateTimeString></IssueDateTime>"

    invoice = build.cii().replace(b"</TypeCode>", b"</TypeCode>" + issued)

    assert read(open_file(invoice), []).dated == date(2016, 3, 5)
