from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.office import a_mail, an_inquiry

BOOK = {"decision": "book", "kind": "claim_statement", "claims": [{"inquiry_id": "Q-1", "total": "80.00"}]}


@pytest.fixture
def review(office):
    office.ask(an_inquiry())
    office.read(a_mail("Olaf Brandhorst, account 99-1234567: the total balance outstanding is EUR 80.00."))
    [review] = office.every("/reviews")
    return review


def resolve(office, review, resolution):
    return office.request("POST", f"/reviews/{review['id']}/resolve", json=resolution)


def test_of_several_people_one_resolves_a_review(office, review):
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda _: resolve(office, review, BOOK).status_code, range(6)))

    assert sorted(answers) == [200] + [409] * 5
    assert office.balances() == {"Q-1": ("80.00", 1)}
    assert office.every("/reviews") == []
    assert office.get("/claims/Q-1/bookings")[0]["booked_by"] == "api"


def test_reading_again_does_not_undo_a_decision(office, review):
    resolve(office, review, {"decision": "ignore"})
    office.ask(an_inquiry(2, client_name="Olaf Brandhorst", creditor_reference="99-1234567"))

    office.post(f"/jobs/{review['job_id']}/retry")
    office.work()

    assert office.job(review["job_id"])["result"]["decision"] == "ignore"
    assert office.balances() == {}


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"claims": []}, "claims"),
        ({"claims": BOOK["claims"] * 2}, "chosen twice"),
        ({"claims": [{"inquiry_id": "Q-404", "total": "1.00"}]}, "inquiry_id"),
        ({"claims": [{"inquiry_id": "Q-1"}]}, "total"),
        ({"claims": [{"inquiry_id": "Q-1", "total": "1.001"}]}, "total"),
        ({"claims": [{"inquiry_id": "Q-1", "total": "-1"}]}, "total"),
        ({"claims": [{"inquiry_id": "Q-1", "total": "1", "currency": "euros"}]}, "currency"),
        ({"kind": "no_claim"}, "no_claim"),
        ({"kind": "bounce"}, "kind"),
    ],
)
def test_a_decision_that_cannot_be_booked_leaves_the_review_open(office, review, change, named):
    answer = resolve(office, review, BOOK | change)

    assert (answer.status_code, named in answer.json()["detail"]) == (422, True)
    assert office.every("/reviews") == [review]
