import pytest

from tests.reading.letters import booked, reply, scanned

TOTAL = "The total balance is £750.00."


@pytest.mark.parametrize(
    ("lines", "confidence", "doubts"),
    [
        ([TOTAL], 0.6, ["unsure_scan"]),
        ([TOTAL], 0.95, []),
        ([TOTAL, "", "Please pay £750.00."], 0.6, []),
        (["Principal: £700.00", "Costs: £50.00", "Total: £750.00"], 0.6, []),
    ],
)
def test_a_figure_from_ocr_needs_confidence_a_second_sighting_or_a_sum(lines, confidence, doubts):
    assert scanned(*lines, confidence=confidence).doubts == doubts


@pytest.mark.parametrize("reference", ["55O1 7734 92", "5501 7784 92"])
def test_a_reference_that_ocr_misread_still_counts(reference):
    reading = scanned(f"Mr Vollmer, account {reference}", "", TOTAL, confidence=0.95, subject="Scan")

    assert booked(reading) == {"A": "750.00"}
    assert "misread_reference" in reading.candidates[0].signals


def test_an_iban_with_wrong_check_digits_is_never_booked():
    iban = "IBAN DE89 3704 0044 0532 0130 08"

    assert reply(f"{TOTAL}\n\n{iban}").doubts == ["bad_iban"]
    assert scanned(TOTAL, "", iban, confidence=0.95).claims[0].iban is None


def test_the_example_in_a_leaflet_is_nobodys_debt():
    leaflet = "How to read your statement\n\nExample: Kim's total balance is £400.00.".encode()

    assert booked(reply(TOTAL, attach=leaflet)) == {"A": "750.00"}
    assert reply("Please see the attached.", attach=leaflet).doubts == ["no_total"]
