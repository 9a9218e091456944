from datetime import datetime, timedelta

import pytest

from tests.support.office import a_statement, an_inquiry, working
from tests.support.waiting import until


@pytest.fixture
def more_settings(callback, smtp):
    return callback.settings | smtp.settings | {"booking_notices": "off", "poll_interval_seconds": 0.05}


@pytest.fixture(autouse=True)
def _an_open_inquiry(office):
    office.ask()


def test_a_booking_and_its_correction_are_each_posted_signed(office, callback):
    job = office.read(a_statement("100.00"))
    office.ask(an_inquiry(client_name="Ute Marx", creditor_reference="X-1"))
    office.post(f"/jobs/{job['id']}/retry")
    office.work()
    office.post(f"/reviews/{office.every('/reviews')[0]['id']}/resolve", {"decision": "ignore"})
    office.work()

    (_, booked), (_, corrected) = callback.calls
    assert (booked["type"], booked["data"]["inquiry_id"], booked["data"]["total"]) == (
        "booking.created",
        "Q-1",
        "100.00",
    )
    assert (corrected["type"], corrected["data"]["replaces"]) == ("booking.corrected", booked["data"]["id"])
    assert corrected["data"]["balance"]["total"] is None
    assert corrected["data"]["balance"]["version"] > booked["data"]["balance"]["version"]


def test_only_2xx_is_success_and_a_repeat_has_the_same_id(office, callback):
    callback.answers = [(500, {}), (302, {"Location": "/elsewhere"}), (404, {}), (429, {"Retry-After": "0"})]

    office.read(a_statement())

    [delivery] = office.every("/jobs", kind="delivery")
    assert [message_id for message_id, _ in callback.calls] == [delivery["id"]] * 5
    assert (delivery["status"], delivery["attempts"]) == ("completed", 4)


def test_retry_after_is_honoured(office, callback):
    callback.answers = [(503, {"Retry-After": "600"})]

    office.read(a_statement())

    [delivery] = office.every("/jobs", kind="delivery")
    started, due = (datetime.fromisoformat(delivery[name]) for name in ("started_at", "scheduled_at"))
    assert due - started >= timedelta(seconds=600)


def test_410_stops_it_for_good_and_the_administrator_hears(office, callback, smtp):
    callback.answers = [(410, {})]

    office.read(a_statement())

    assert len(callback.calls) == 1
    assert ["410" in mail.get_content() for mail in smtp.mails] == [True]


def test_a_callback_that_hangs_takes_one_slot_and_bookings_go_on(office, callback, settings):
    callback.may_answer.clear()

    with working(settings):
        for count in range(1, 7):
            office.receive(a_statement(f"{count}.00"))
            until(lambda count=count: office.balances().get("Q-1") == (f"{count}.00", count))
        assert len(callback.calls) == 1
        callback.may_answer.set()
        until(lambda: len(callback.calls) == 6)
