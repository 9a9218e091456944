from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.office import a_mail, a_statement, an_inquiry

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


ANSWERS = "HE-730001: We accept your offer.\n\nHE-730002: We decline your offer."


@pytest.fixture
def two_offers(office):
    office.ask(*(an_inquiry(number, letter="settlement_offer") for number in (1, 2)))
    return lambda: [[one["kind"] for one in office.get(f"/claims/Q-{n}/bookings")] for n in (1, 2)]


def decide(office, text, **resolution):
    office.read(a_mail(text))
    [review] = office.every("/reviews")
    return office.post(f"/reviews/{review['id']}/resolve", {"decision": "book", **resolution})["resolution"]


def test_each_claim_is_booked_with_its_own_kind_and_only_once(office, two_offers):
    job = office.read(a_mail(ANSWERS))
    office.post(f"/jobs/{job['id']}/retry")
    office.work()

    assert two_offers() == [["settlement_accepted"], ["settlement_declined"]]
    assert office.every("/reviews") == []


def test_a_resolution_gives_a_claim_its_own_kind_or_else_the_mails(office, two_offers):
    claims = [{"inquiry_id": "Q-1"}, {"inquiry_id": "Q-2", "kind": "settlement_declined"}]

    decide(office, "HE-730001, HE-730002: ja, nej.", kind="settlement_accepted", claims=claims)

    assert two_offers() == [["settlement_accepted"], ["settlement_declined"]]


def test_a_counter_offer_beside_an_acceptance_books_nothing_and_opens_a_task(office, two_offers):
    claims = [{"inquiry_id": "Q-1"}, {"inquiry_id": "Q-2", "kind": "counter_offer"}]

    decide(office, "HE-730001, HE-730002: ja, kanske.", kind="settlement_accepted", claims=claims)

    assert two_offers() == [["settlement_accepted"], []]
    assert [(task["inquiry_id"], task["kind"]) for task in office.every("/tasks")] == [
        ("Q-2", "counter_offer")
    ]


@pytest.mark.parametrize("repeats_claims", [True, False])
def test_a_new_kind_for_the_mail_holds_for_the_claims_as_proposed(office, two_offers, repeats_claims):
    proposed = office.read(a_mail("HE-730001: We can accept 60% of the balance."))["result"]
    [review] = office.every("/reviews")
    resolution = {
        "decision": "book",
        "kind": "settlement_declined",
        "claims": (repeats_claims and proposed["claims"]) or None,
    }

    office.post(f"/reviews/{review['id']}/resolve", resolution)

    assert proposed["claims"][0]["kind"] != "settlement_declined"
    assert two_offers() == [["settlement_declined"], []]


def test_a_review_proposes_its_jobs_reading_whatever_the_copy_for_the_last_release_says(office, db):
    job = office.read(a_statement())
    with db.transaction() as tx:
        tx.exec_driver_sql("""UPDATE reviews SET reading = '{"kind": "bounce", "decision": "review"}'""")
    [review] = office.every("/reviews")
    assert review["reading"] == job["result"]

    office.ask()
    office.work()
    reopened = office.post(f"/replies/{job['id']}/review")
    assert (reopened["reading"]["doubts"], office.job(job["id"])["result"]["doubts"]) == (["reopened"], [])


def test_a_decided_reply_that_is_read_again_shows_the_decision_and_keeps_the_proposal(office):
    job = office.read(a_statement())
    [review] = office.every("/reviews")
    office.post(f"/reviews/{review['id']}/resolve", {"decision": "ignore"})
    office.post(f"/jobs/{job['id']}/retry")
    office.work()

    assert office.job(job["id"])["result"]["decision"] == "ignore"
    assert office.post(f"/reviews/{review['id']}/undo")["reading"] == job["result"]
