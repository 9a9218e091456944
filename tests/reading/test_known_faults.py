import subprocess
import sys
from decimal import Decimal

import pytest

from tests.reading.letters import booked, reply


@pytest.mark.parametrize(
    "body",
    [
        "We think it is about £1009.50 or £1020.00",
        "He owes £1009.50 or maybe £1020.00.",
        "The total balance is between £1009.50 and £1020.00.",
        "The total balance is £1009.50 - £1020.00.",
        "The total balance is £1009.50-£1020.00.",
        "Die Forderung beträgt 1009,50 € oder 1020,00 €.",
        "Die Gesamtforderung beträgt 1009,50 € bis 1020,00 €.",
    ],
)
def test_one_of_two_figures_for_the_same_debt_is_booked_at_no_threshold(body):
    assert "estimate" in reply(body, threshold=0).doubts


@pytest.mark.parametrize(
    "body",
    [
        "The total balance has risen from £700.00 to £750.00.",
        "The total balance is £750.00. He may pay £750.00 or £600.00 by Friday.",
        "Please pay the total balance of £750.00 or £50.00 a month.",
    ],
)
def test_two_amounts_side_by_side_need_not_be_an_estimate(body):
    assert booked(reply(body, threshold=0)) == {"A": "750.00"}


@pytest.mark.parametrize(
    "body",
    [
        "Principal: £500.00\nInterest: £20.00\nCosts: £30.00\nTotal: £600.00\n\n"
        "The monthly instalment is £50.00.",
        "Hauptforderung 500,00 €\nZinsen 20,00 €\nKosten 30,00 €\nGesamt 600,00 €\nMonatliche Rate 50,00 €",
    ],
)
def test_an_instalment_fills_no_gap_in_a_sum(body):
    assert reply(body, threshold=0).doubts == ["parts_do_not_add_up"]


def test_costs_on_several_lines_are_booked_as_their_sum():
    body = (
        "Hauptforderung 610,40 EUR\nZinsen 21,10 EUR\nMahnkosten 15,00 EUR\nInkassokosten 124,50 EUR\n"
        "Kontoführungsgebühren 18,00 EUR\nErmittlungskosten 9,00 EUR\nGesamtforderung 798,00 EUR"
    )

    reading = reply(body)

    assert (booked(reading), reading.claims[0].costs) == ({"A": "798.00"}, Decimal("166.50"))


def test_the_labelled_faults_of_formats_are_all_booked(shared):
    folder = shared / "faults/formats"
    if not folder.is_dir():
        pytest.skip("The reference material has no faults/formats.")

    score = subprocess.run([sys.executable, "-m", "app", "eval", folder], capture_output=True, text=True)

    assert (score.returncode, "Booked: 6 of 6" in score.stdout) == (0, True), score.stdout
