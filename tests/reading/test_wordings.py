import tomllib
from pathlib import Path

import pytest

from tests.reading.letters import OFFER, booked, reply

WORDINGS = tomllib.loads(Path(__file__).with_name("wordings.toml").read_text("utf-8"))


def by_reason(table):
    return [(body, doubts.split()) for doubts, bodies in WORDINGS[table].items() for body in bodies]


@pytest.mark.parametrize("body", WORDINGS["owes_750"])
def test_a_balance_is_booked_however_it_is_worded(body):
    assert booked(reply(body)) == {"A": "750.00"}


@pytest.mark.parametrize("body", WORDINGS["owes_nothing"])
def test_a_debt_that_is_gone_is_booked_as_zero(body):
    assert booked(reply(body)) == {"A": "0.00"}


@pytest.mark.parametrize(("body", "doubts"), by_reason("unsure"))
def test_what_only_looks_like_a_balance_goes_to_a_person(body, doubts):
    assert reply(body).doubts == doubts


@pytest.mark.parametrize(
    ("body", "kind"),
    [(body, "settlement_accepted") for body in WORDINGS["accepts"]]
    + [(body, "settlement_declined") for body in WORDINGS["declines"]],
)
def test_a_plain_yes_or_no_is_booked(body, kind):
    reading = reply(body, [OFFER])

    assert (reading.kind, reading.decision) == (kind, "book")


@pytest.mark.parametrize(("body", "doubts"), by_reason("no_plain_answer"))
def test_anything_but_a_plain_yes_or_no_goes_to_a_person(body, doubts):
    assert reply(body, [OFFER]).doubts == doubts


@pytest.mark.parametrize("body", WORDINGS["noise"])
def test_an_acknowledgement_is_ignored_on_its_words_alone(body):
    assert reply(body).decision == "ignore"
