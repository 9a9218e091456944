from concurrent.futures import ThreadPoolExecutor

import pytest

from app.api.accounts import first_link, sessions, throttle
from app.api.accounts.throttle import Visitor
from app.errors import TooOften
from tests.support.people import PASSWORD, add_user, age, signed_in, stranger, submit

WRONG = "not the right one"


@pytest.fixture
def desk(db):
    return add_user(db, "desk")


def is_in(client):
    return client.get("/api/v1/jobs").status_code == 200


def a_link(db):
    with db.transaction() as tx:
        return first_link.issue(tx, "http://testserver", then="/account")


def test_activity_keeps_a_session_and_idleness_ends_it(office, db, desk):
    client = signed_in(office, "desk")
    for _ in range(2):
        age(db, "sessions", "seen_at", "59 minutes")
        assert is_in(client)

    age(db, "sessions", "seen_at", "61 minutes")

    assert not is_in(client)


def test_a_busy_session_ends_after_twelve_hours(office, db, desk):
    client = signed_in(office, "desk")
    age(db, "sessions", "created_at", "719 minutes")
    assert is_in(client)

    age(db, "sessions", "created_at", "2 minutes")

    assert not is_in(client)


def test_signing_out_makes_a_copy_of_the_cookie_worthless(office, desk):
    client = signed_in(office, "desk")
    copy = stranger(office, cookies=dict(client.cookies))
    assert is_in(copy)

    client.post("/sign-out").raise_for_status()

    assert not is_in(copy)


def test_a_session_that_disabling_ended_does_not_come_back(office, desk):
    client = signed_in(office, "desk")

    office.post(f"/users/{desk.id}/disable")
    office.post(f"/users/{desk.id}/enable")

    assert not is_in(client)
    assert is_in(signed_in(office, "desk"))


def test_changing_ones_password_takes_the_old_one_and_ends_the_other_sessions(office, desk):
    here, there = signed_in(office, "desk"), signed_in(office, "desk")

    def change(current, password):
        return here.post("/api/v1/account/password", json={"current": current, "password": password})

    assert change("", "long enough, this one").status_code == 422
    assert "12 to 256" in change(PASSWORD, "short").text
    assert change(PASSWORD, "lang genug f\u00fcr uns").status_code == 200
    assert (is_in(here), is_in(there)) == (True, False)
    assert submit(there, "desk", "lang genug fu\u0308r uns").status_code == 303


def test_a_request_in_the_background_does_not_keep_a_session(office, db, desk):
    client = signed_in(office, "desk")
    age(db, "sessions", "seen_at", "59 minutes")
    for path in ("/jobs", "/api/v1/jobs"):
        assert client.get(path, headers={"X-Background": "1"}, follow_redirects=False).status_code == 200

    age(db, "sessions", "seen_at", "2 minutes")

    assert not is_in(client)


def test_a_real_a_disabled_and_an_unknown_name_get_the_same_answers(office, db, desk):
    office.post(f"/users/{add_user(db, 'gone').id}/disable")
    client = stranger(office)

    def answers(name, password):
        given = [submit(client, name, password) for _ in range(throttle.PER_PLACE + 1)]
        return [(answer.status_code, answer.text.replace(f'value="{name}"', "")) for answer in given]

    real = answers("desk", WRONG)

    assert [status for status, _ in real] == [200] * throttle.PER_PLACE + [429]
    assert real == answers("gone", PASSWORD) == answers("nobody", PASSWORD)
    assert submit(client, "desk").status_code == 429
    age(db, "sign_in_attempts", "since", "16 minutes")
    assert submit(client, "desk").status_code == 303


def is_admitted(db, name, address):
    """Counts an attempt from a new browser, without the cost of a hash."""
    try:
        throttle.admit(db, throttle.counts_for(db, name, Visitor(address, "new")))
    except TooOften:
        return False
    return True


def test_attempts_at_once_get_no_more_guesses(db, desk):
    with ThreadPoolExecutor(8) as pool:
        from_one = sum(pool.map(lambda _: is_admitted(db, "desk", "192.0.2.1"), range(30)))
        from_many = sum(pool.map(lambda number: is_admitted(db, "desk", f"198.51.100.{number}"), range(60)))

    assert (from_one, from_one + from_many) == (throttle.PER_PLACE, throttle.PER_NAME)


def test_a_stranger_at_one_address_does_not_lock_out_even_a_new_user(office, db, desk):
    for _ in range(2 * throttle.PER_NAME):
        is_admitted(db, "desk", "192.0.2.1")

    assert submit(stranger(office), "desk").status_code == 303


def test_strangers_at_many_addresses_do_not_reach_the_users_browser_or_address(office, db, desk):
    laptop = signed_in(office, "desk")
    laptop.post("/sign-out")
    for number in range(throttle.PER_NAME):
        is_admitted(db, "desk", f"192.0.2.{number}")
    hotel = ("198.51.100.1", 1)

    assert submit(stranger(office, client=hotel), "desk").status_code == 429
    assert submit(stranger(office), "desk").status_code == 303
    assert submit(stranger(office, client=hotel, cookies=dict(laptop.cookies)), "desk").status_code == 303
    assert not is_admitted(db, "desk", "203.0.113.1")


def test_a_stranger_at_the_users_own_address_does_not_reach_their_browser(office, db, desk):
    own, colleagues = signed_in(office, "desk"), signed_in(office, add_user(db, "other").name)
    for _ in range(throttle.PER_ADDRESS):
        is_admitted(db, "desk", "testclient")

    assert submit(colleagues, "desk").status_code == 429
    assert own.post("/api/v1/account/password", json={"current": PASSWORD, "password": PASSWORD}).is_success
    assert submit(own, "desk").status_code == 303


def test_a_known_browser_is_limited_too_until_there_is_a_new_password(office, desk):
    client = signed_in(office, "desk")

    statuses = [submit(client, "desk", WRONG).status_code for _ in range(throttle.PER_PLACE + 1)]
    office.post(f"/users/{desk.id}/password", {"password": PASSWORD})

    assert statuses == [200] * throttle.PER_PLACE + [429]
    assert submit(client, "desk").status_code == 303


def test_an_address_is_limited_over_all_names_and_a_success_does_not_reset_it(db, desk):
    for number in range(throttle.PER_ADDRESS - 1):
        assert is_admitted(db, f"name {number}", f"2001:db8::{number}")
    assert sessions.sign_in(db, "desk", PASSWORD, Visitor("2001:db8::1", "one"))
    assert is_admitted(db, "the last", "2001:db8::1")

    assert not is_admitted(db, "one more", "2001:db8::ffff")
    assert sessions.sign_in(db, "desk", PASSWORD, Visitor("2001:db8:1::1", "another"))


def test_a_name_may_hold_an_apostrophe_however_a_keyboard_writes_it(office):
    assert (
        office.post("/users", {"name": "Siobhán O’Neill", "password": PASSWORD})["name"] == "siobhán o'neill"
    )

    for mark in "'’´":
        assert submit(stranger(office), f"Siobhán O{mark}Neill").status_code == 303


def test_an_odd_name_is_only_a_wrong_one(office):
    for name in ("", "a\0b", "<b>x</b>", "x" * 100_000):
        answer = submit(stranger(office), name)
        assert ("is wrong" in answer.text, "<b>" in answer.text) == (True, False)


def test_the_first_link_works_once_and_makes_an_administrator(office, db):
    link, first = a_link(db), stranger(office)

    assert first.get(link).url.path == first.get(link).url.path == "/account"
    assert [user["role"] for user in first.get("/api/v1/users").json()] == ["administrator"]
    assert stranger(office).get(link).status_code == 403
    assert submit(stranger(office), "admin", "").status_code == 200


def test_there_is_a_link_only_until_an_administrator_has_a_password(office, db):
    stranger(office).get(a_link(db))
    assert stranger(office).get(a_link(db)).url.path == "/account"
    add_user(db, "desk", "caseworker")
    assert stranger(office).get(a_link(db)).url.path == "/account"
    unused = a_link(db)

    add_user(db, "chief", "administrator")

    assert stranger(office).get(unused).status_code == 403
    assert a_link(db) is None


def test_a_link_expires(office, db):
    link = a_link(db)
    age(db, "sign_in_links", "created_at", "25 hours")

    assert stranger(office).get(link).status_code == 403
