from concurrent.futures import ThreadPoolExecutor
from uuid import UUID

import pytest

from app.reviews.spot_checks import is_drawn
from tests.support.office import a_statement


@pytest.fixture
def more_settings():
    return {"spot_check_share": 1}


@pytest.fixture
def check(office):
    office.ask()
    office.read(a_statement("100.00"))
    [check] = office.every("/reviews", status="spot_check")
    return check


def resolve(office, check, **decision):
    office.post(f"/reviews/{check['id']}/resolve", decision)
    report = office.get("/overview")["spot_checks"]
    return report["waiting"], report["checked"], report["wrong"]


def outcomes(office):
    return [reply["outcome"] for reply in office.every("/replies")]


def test_it_holds_nothing_up_and_is_no_open_review(office, check):
    assert office.balances() == {"Q-1": ("100.00", 1)}
    assert (office.every("/reviews"), office.get("/overview")["open_reviews"]) == ([], 0)
    assert outcomes(office) == ["booked"]


@pytest.mark.parametrize(("decision", "counts"), [("ignore", (0, 0, 0)), ("book", (0, 1, 0))])
def test_leaving_or_confirming_it_changes_nothing(office, check, decision, counts):
    assert resolve(office, check, decision=decision) == counts
    assert len(office.get("/claims/Q-1/bookings")) == 1
    assert outcomes(office) == ["booked"]


def test_a_correction_counts_as_an_error_until_it_is_undone(office, check):
    claims = [{"inquiry_id": "Q-1", "total": "110.00"}]

    assert resolve(office, check, decision="book", claims=claims) == (0, 1, 1)
    assert (office.balances()["Q-1"][0], outcomes(office)) == ("110.00", ["decided"])
    assert office.get("/overview")["spot_checks"]["at_least"] == pytest.approx(0.2065, abs=1e-4)

    office.post(f"/reviews/{check['id']}/undo")
    assert (office.balances()["Q-1"][0], office.get("/overview")["spot_checks"]["checked"]) == ("100.00", 0)


def test_its_booking_is_withdrawn_only_on_an_express_word(office, check):
    assert resolve(office, check, decision="ignore", withdraw=True) == (0, 1, 1)
    assert office.balances() == {}


def test_a_correction_in_the_file_settles_it(office, check):
    [booking] = office.get("/claims/Q-1/bookings")

    office.post(f"/bookings/{booking['id']}/correct", {"total": "110.00", "why": "misread"})

    assert office.every("/reviews", status="spot_check") == []
    assert office.get("/overview")["spot_checks"]["wrong"] == 1


def test_it_outlasts_another_reading(office, check):
    office.post(f"/jobs/{check['job_id']}/retry")
    office.work()

    assert office.every("/reviews", status="spot_check") == [check]


def test_asking_for_a_check_makes_it_an_open_review(office, check):
    asked = office.post(f"/replies/{check['job_id']}/review")

    assert [one["id"] for one in office.every("/reviews")] == [asked["id"]]
    assert office.every("/reviews", status="spot_check") == []


def test_the_share_that_is_set_is_drawn():
    assert 160 < sum(is_drawn(UUID(int=number), 0.02) for number in range(10_000)) < 240


def test_a_correction_takes_its_locks_in_the_order_of_a_decision(office, check, db, queue):
    [booking] = office.get("/claims/Q-1/bookings")
    correction = {"total": "110.00", "why": "misread"}

    with ThreadPoolExecutor(1) as other_person, db.transaction() as decision:
        decision.exec_driver_sql("SELECT FROM reviews FOR UPDATE")
        corrected = other_person.submit(office.post, f"/bookings/{booking['id']}/correct", correction)
        queue.wait_until_blocked()
        decision.exec_driver_sql("SELECT FROM inquiries FOR UPDATE NOWAIT")

    assert corrected.result()["total"] == "110.00"
