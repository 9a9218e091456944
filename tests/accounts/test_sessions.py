from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa

from app.api.accounts import first_link, sessions, throttle
from app.errors import TooOften
from tests.support.people import PASSWORD, add_user, signed_in, stranger, submit


@pytest.fixture
def desk(db):
    return add_user(db, "desk")


def is_in(client):
    return client.get("/api/v1/jobs").status_code == 200


def age(db, table, column, interval):
    with db.transaction() as tx:
        tx.execute(sa.text(f"UPDATE {table} SET {column} = {column} - interval '{interval}'"))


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


def test_a_real_a_disabled_and_an_unknown_name_get_the_same_answers(office, db, desk):
    office.post(f"/users/{add_user(db, 'gone').id}/disable")
    client = stranger(office)

    def answers(name, password):
        given = [submit(client, name, password) for _ in range(throttle.PER_NAME + 1)]
        return [(answer.status_code, answer.text.replace(f'value="{name}"', "")) for answer in given]

    real = answers("desk", "not the right one")

    assert [status for status, _ in real] == [200] * throttle.PER_NAME + [429]
    assert real == answers("gone", PASSWORD) == answers("nobody", PASSWORD)
    assert submit(client, "desk").status_code == 429
    age(db, "sign_in_attempts", "since", "16 minutes")
    assert submit(client, "desk").status_code == 303


def test_attempts_at_once_get_no_more_guesses(db, desk):
    def is_checked(number):
        try:
            return sessions.sign_in(db, "desk", "not the right one", f"192.0.2.{number}") is None
        except TooOften:
            return False

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(is_checked, range(30))) == throttle.PER_NAME


def test_an_address_is_limited_over_all_names_and_a_success_does_not_reset_it(db, desk):
    for number in range(throttle.PER_ADDRESS - 1):
        throttle.admit(db, f"name {number}", f"2001:db8::{number}")
    assert sessions.sign_in(db, "desk", PASSWORD, "2001:db8::1")
    throttle.admit(db, "the last", "2001:db8::1")

    with pytest.raises(TooOften):
        throttle.admit(db, "one more", "2001:db8::ffff")
    assert sessions.sign_in(db, "desk", PASSWORD, "2001:db8:1::1")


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
