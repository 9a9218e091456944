import pytest

from tests.reading.letters import INQUIRY, booked, by_the_rules, reply

OWING_750 = [
    "Die Gesamtforderung beträgt 750,00 €. Zahlungen ohne Zeichen können nicht zugeordnet werden.",
    "We can tell you that the balance is £750.00.\n\nDear Sirs,\n\nOur records show a total of £999.00. "
    "Please confirm the total now owed.\n\nRegards",
    "You quote £999.00. The balance is in fact £750.00.",
    "The balance is not £999.00 but £750.00.",
    "The figure of £999.00 in your letter is out of date. He now owes £750.00.",
    "The balance has gone down from £900.00 to £750.00.",
    "After a payment of £150.00 the balance is £750.00.",
    "The total including interest and costs is £750.00.",
    "The balance is £750.00, of which £120.00 is in arrears. The credit limit was £1,000.00.",
    "He owes £750.00, made up of £600.00 in principal, £100.00 in interest and £50.00 in fees.",
    "£750.00 is outstanding. We could agree to £25.00 a month.",
    "The current balance is £750.00. If paid by 1 May we will accept £500.00.",
    "The account is not settled. The amount outstanding is £750.00.",
    "Rent arrears stand at £750.00. The rent is £500.00 pcm.",
    "Balance as at 1 January 2026: £900.00\nBalance as at 5 March 2026: £750.00",
    "Original balance: $900.00\nPayments: $150.00\nCurrent balance: $750.00\nMinimum due: $30.00",
    "Our client's claim amounts to £750.00. Interest continues to accrue at £0.16 per day.",
    "The invoice was for £900.00 and he has paid £150.00, which leaves £750.00.",
    "Please note the sum of £750.00 remains due to our client.",
    "We can confirm that the balance on the account currently stands at £750.00.",
    "If you need more, ring us. Total to pay\n£750.00",
    "Mr Vollmer is liable for £750.00 in council tax for the year.",
    "Die Forderung beträgt nicht 999,00 €, sondern 750,00 €.",
    "Der von Ihnen genannte Betrag von 999,00 € ist überholt. Offen sind noch 750,00 €.",
    "Unsere Forderung beläuft sich einschließlich Zinsen und Kosten auf EUR 750,00.",
    "Nach Abzug der Zahlung von 150,00 € verbleibt eine Restforderung von 750,00 €.",
    "Hauptforderung 600,00 €\nZinsen auf die Hauptforderung 100,00 €\nKosten 50,00 €\nSumme 750,00 €",
    "Hauptforderung: 800,00 €\nKosten: 100,00 €\nZwischensumme: 900,00 €\nZahlung: -150,00 €\nRest: 750,00 €",
    "Hauptforderung   650,00\n5 % Zinsen aus 650,00 € seit 01.01.2024   60,00\n"
    "Mahnkosten   40,00\nGesamt   750,00 €",
    "Der Ausstand beträgt per 05.03.2026 CHF 750.–. Raten von Fr. 50.– pro Monat sind möglich.",
    "Es besteht ein Mietrückstand von 750,00 €. Die Miete beträgt monatlich 375,00 €.",
    "Wir haben gegen Herrn Vollmer noch Ansprüche in Höhe von 750,00 €.",
    "Das Konto weist einen Sollsaldo von 750,00 EUR auf. Der Kreditrahmen war 500,00 EUR.",
    "Aus der Rechnung vom 3. Mai 2025 über 900,00 € sind noch 750,00 € offen.",
    "Die Forderung ist nicht erledigt. Sie beträgt 750,00 €.",
    "er schuldet mir noch 750 und das seit einem Jahr, in Euro natürlich",
    "Datum      Text      Betrag    Saldo\n01.01.26   Ware      800,00    800,00\n"
    "01.02.26   Mahnung    50,00    850,00\n01.03.26   Zahlung  -100,00    750,00\nAlle Beträge in Euro.",
]
NOTHING_OWED = [
    "The account was paid in full on 3 February.",
    "We have written off the balance of £750.00. Nothing further is owed.",
    "The balance is £0.00.",
    "Gegen Herrn Vollmer bestehen keine Forderungen mehr.",
    "Die Forderung wurde am 03.02.2026 vollständig beglichen.",
    "Wir verzichten auf die Restforderung von 750,00 €.",
]


@pytest.mark.parametrize("body", OWING_750)
def test_the_whole_balance_is_told_from_other_amounts(body):
    assert booked(by_the_rules(body)) == booked(reply(body, threshold=0.5)) == {"A": "750.00"}


@pytest.mark.parametrize("body", NOTHING_OWED)
def test_a_cleared_debt_is_booked_as_zero(body):
    reading = reply(body)

    assert (reading.kind, booked(reading)) == ("no_claim", {"A": "0.00"})


def test_every_field_points_at_its_words():
    body = (
        "Stand: 05.03.2026\nHauptforderung: 600,00 €\nZinsen: 100,00 €\nKosten: 50,00 €\nGesamt: 750,00 €\n"
    )

    (claim,) = reply(body + "IBAN DE89 3704 0044 0532 0130 00 BIC COBADEFF").claims

    quotes = {evidence.field: evidence.quote for evidence in claim.evidence}
    assert set(quotes) == {"kind", "total", "principal", "interest", "costs", "iban", "as_of"}
    assert quotes["interest"] == "Zinsen: 100,00 €"
    assert (claim.iban, str(claim.as_of)) == ("DE89370400440532013000", "2026-03-05")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("Es besteht zum 05.03.2026 eine Gesamtforderung von 750,00 €.", "2026-03-05"),
        ("Ihr Klient schuldet uns zum 05.03.2026 insgesamt 750,00 €.", "2026-03-05"),
        ("Offen sind zum 05.03.2026 insgesamt 750,00 €.", "2026-03-05"),
        ("Die Gesamtforderung von 750,00 € ist zum 05.03.2026 fällig geworden.", "None"),
    ],
)
def test_the_date_of_a_balance_may_follow_the_verb(body, expected):
    (claim,) = reply(body).claims

    assert (str(claim.total), str(claim.as_of)) == ("750.00", expected)


def test_body_and_attachment_must_agree():
    reading = reply("The balance is £750.00.", attach="Total due: £820.00".encode())

    assert reading.doubts == ["several_totals"]


def test_an_unread_attachment_may_hold_the_real_statement():
    assert reply("The balance is £750.00.", attach=b"PK\x03\x04\0\0\0").doubts == ["damaged"]


@pytest.mark.parametrize("written", ["2 750 EUR", "2 750 Franken", "EUR 2 750", "CHF 2 750.-"])
def test_a_space_marks_thousands_beside_any_currency(written):
    assert booked(reply(f"Die Gesamtforderung beträgt {written}")) == {"A": "2750.00"}


@pytest.mark.parametrize("written", ["£3k", "£1.5m", "EUR 3 thousand", "EUR 2 750 as of today"])
def test_an_amount_is_never_booked_in_part(written):
    assert reply(f"The total balance is {written}.").doubts == ["no_total"]


@pytest.mark.parametrize(
    "row",
    ["Total balance: (£75.00)", "Total balance      (75.00 GBP)", "Saldo: 75,00 € H", "Saldo: 75,00 € Haben"],
)
def test_a_credit_as_accountants_write_it_is_no_debt(row):
    assert reply(row).doubts == ["credit_balance"]


def test_brackets_and_a_verb_make_no_credit():
    for body in (
        "The total balance (£750.00) is overdue.",
        "Wir melden, dass wir eine Forderung von 750,00 € haben.",
    ):
        assert booked(reply(body)) == {"A": "750.00"}


@pytest.mark.parametrize(
    ("words", "currency", "month"),
    [("$750.00", "USD", 2), ("$750.00", "AUD", 3), ("£750.00. We also take USD", "GBP", 3)],
)
def test_the_month_comes_first_only_beside_american_dollars(words, currency, month):
    asked = INQUIRY.model_copy(update={"currency": currency})

    assert reply(f"The balance as at 02/03/2026 is {words}.", [asked]).claims[0].as_of.month == month
