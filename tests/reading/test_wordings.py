import tomllib
from pathlib import Path

import pytest

from tests.reading.letters import INQUIRY, OFFER, booked, by_the_rules, reply

WORDINGS = tomllib.loads(Path(__file__).with_name("wordings.toml").read_text("utf-8"))


def by_reason(table):
    return [(body, doubts.split()) for doubts, bodies in WORDINGS[table].items() for body in bodies]


@pytest.mark.parametrize("body", WORDINGS["owes_750"])
def test_the_rules_find_a_balance_however_it_is_worded(body):
    assert booked(by_the_rules(body)) == {"A": "750.00"}


@pytest.mark.parametrize("body", WORDINGS["owes_nothing"])
def test_the_rules_take_a_debt_that_is_gone_as_zero(body):
    assert booked(by_the_rules(body)) == {"A": "0.00"}


@pytest.mark.parametrize(("body", "doubts"), by_reason("unsure"))
def test_what_only_looks_like_a_balance_goes_to_a_person(body, doubts):
    assert by_the_rules(body).doubts == doubts
    assert reply(body).decision == "review"


@pytest.mark.parametrize(
    ("body", "kind"),
    [(body, "settlement_accepted") for body in WORDINGS["accepts"]]
    + [(body, "settlement_declined") for body in WORDINGS["declines"]],
)
def test_the_rules_find_a_plain_yes_or_no(body, kind):
    reading = by_the_rules(body, [OFFER])

    assert (reading.kind, reading.decision) == (kind, "book")


@pytest.mark.parametrize(("body", "doubts"), by_reason("no_plain_answer"))
def test_anything_but_a_plain_yes_or_no_goes_to_a_person(body, doubts):
    assert by_the_rules(body, [OFFER]).doubts == doubts
    assert reply(body, [OFFER]).decision == "review"


@pytest.mark.parametrize("body", WORDINGS["noise"])
def test_an_acknowledgement_is_ignored_on_its_words_alone(body):
    assert reply(body).decision == "ignore"


@pytest.mark.parametrize(
    ("table", "inquiry", "kind", "total"),
    [
        ("owes_750", INQUIRY, "claim_statement", 750),
        ("owes_nothing", INQUIRY, "no_claim", 0),
        ("accepts", OFFER, "settlement_accepted", None),
        ("declines", OFFER, "settlement_declined", None),
    ],
)
def test_most_plain_wordings_are_booked_and_none_wrongly(table, inquiry, kind, total):
    readings = [reply(body, [inquiry]) for body in WORDINGS[table]]

    said = [(one.kind, one.claims[0].total) for one in readings if one.decision != "review"]

    assert set(said) == {(kind, total)}
    assert len(said) >= 0.75 * len(readings)
