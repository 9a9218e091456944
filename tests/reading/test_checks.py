"""The checks that hold for every reader, here against the rules."""

import pytest

from tests.reading.letters import INQUIRY, OFFER, booked, reply


@pytest.mark.parametrize(
    ("body", "doubts"),
    [
        ("The total balance is £53,820.00.", ["far_from_known"]),
        ("The total balance is £53,820.00. Please pay £53,820.00.", []),
        ("Principal: £53,000.00\nCosts: £820.00\nTotal: £53,820.00", []),
        ("The total balance is £4,000.00.", []),
    ],
)
def test_many_times_the_last_known_amount_needs_parts_or_a_second_sighting(body, doubts):
    assert reply(body).doubts == doubts


def test_without_a_last_known_amount_no_total_is_far_from_it():
    unknown = INQUIRY.model_copy(update={"amount": None})

    assert booked(reply("The total balance is £53,820.00.", [unknown])) == {"A": "53820.00"}


def test_letters_in_a_postcode_or_a_reference_are_no_currency():
    [claim] = reply("Limit £900.00\n\nTotal balance: 750.00\n\nKR-7730418, Oldham OL1 9ZL").claims

    assert (claim.total, claim.currency) == (750, "GBP")


def test_unpaid_instalments_may_be_the_debt_itself():
    rows = "Abschlag Mai   350,00 €\nAbschlag Juni   350,00 €\nMahnkosten   50,00 €\nGesamt   750,00 €"

    assert booked(reply(rows)) == {"A": "750.00"}


def test_two_attachments_of_one_name_are_two_documents():
    letters = [b"EUR 400.00 is outstanding.", b"Total due: EUR 750.00"]

    assert reply("Please see the attached.", attach=letters).doubts == ["several_totals"]


def test_evidence_names_its_attachment_by_position():
    [claim] = reply("Please see the attached.", attach=[b"Thank you.", b"Total: EUR 750.00"]).claims

    assert {(one.source, one.attachment) for one in claim.evidence} == {("letter", 1)}


def test_one_mail_accepts_for_one_creditor_and_declines_for_another():
    other = OFFER.model_copy(update={"id": "B", "creditor_reference": "5501 9902 17"})
    body = "Az. 5501773492: Wir stimmen dem Plan zu.\n\nAz. 5501990217: Wir lehnen den Plan ab."

    reading = reply(body, [OFFER, other], "Vollmer")

    assert (reading.decision, [claim.kind for claim in reading.claims]) == (
        "book",
        ["settlement_accepted", "settlement_declined"],
    )


@pytest.mark.parametrize("total", ["520.00", "530.00", "50.00"])
def test_a_sum_that_leaves_a_named_part_out_is_not_booked(total):
    body = f"Principal: £500.00\nInterest: £20.00\nCosts: £30.00\nTotal: £{total}"

    assert reply(body, threshold=0).doubts == ["parts_do_not_add_up"]


@pytest.mark.parametrize(
    ("last_line", "doubts"),
    [
        ("Brack Portfolio Ltd", []),
        ("Portfolio Recovery GmbH", []),
        ("It is now in the portfolio of Brack Ltd", ["owed_and_not"]),
    ],
)
def test_a_firms_name_is_no_sign_of_a_sale(last_line, doubts):
    assert reply(f"The total balance is £750.00.\n\n{last_line}").doubts == doubts
