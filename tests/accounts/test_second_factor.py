from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa
from typer.testing import CliRunner

from app import cli
from app.api.accounts import first_link, second_factor, sessions
from app.api.accounts.throttle import Visitor
from tests.support.people import (
    PASSWORD,
    add_user,
    age,
    code_of,
    set_up_second_factor,
    signed_in,
    stranger,
    submit,
    submit_code,
    with_csrf_token,
)
from tests.test_web import OPEN, answers, routes

OWN = "/api/v1/account/second-factor"
required = pytest.mark.parametrize("more_settings", [{"require_second_factor": True}])


@pytest.fixture
def user(db):
    return add_user(db, "desk")


@pytest.fixture
def desk(office, user):
    return signed_in(office, user.name)


def is_in(client):
    return client.get("/api/v1/jobs").status_code == 200


def halfway(office):
    client = stranger(office)
    assert "step=code" in submit(client, "desk").headers["location"]
    return client


def gets_in(office, code):
    client = halfway(office)
    submit_code(client, code)
    return is_in(client)


def test_the_password_alone_reaches_nothing(office, desk):
    key, _ = set_up_second_factor(desk)
    client = halfway(office)
    copy = stranger(office, cookies=dict(client.cookies))

    given = answers(client, routes(office) - OPEN).values()
    assert {(one.status_code, one.headers.get("location", "")[:8]) for one in given} == {
        (401, ""),
        (303, "/sign-in"),
    }
    assert submit_code(client, code_of(key, 1), next="/jobs").headers["location"] == "/jobs"
    assert (is_in(client), is_in(copy)) == (True, False)


def test_a_code_alone_or_too_late_reaches_nothing(office, db, desk):
    _, codes = set_up_second_factor(desk)
    late = halfway(office)
    age(db, "sessions", "created_at", "11 minutes")

    for client in (stranger(office), late):
        assert "Sign in again" in submit_code(client, codes[0]).text
        assert not is_in(client)


def test_a_code_works_once_and_only_in_its_time(office, desk):
    key, _ = set_up_second_factor(desk)
    code = code_of(key, 1)

    assert not gets_in(office, code_of(key, -1))
    assert not gets_in(office, code_of(key, 3))
    assert gets_in(office, f"{code[:3]} {code[3:]}")
    assert not gets_in(office, code)


def test_of_several_who_give_one_code_at_once_one_gets_in(office, db, desk):
    key, codes = set_up_second_factor(desk)

    for code in (code_of(key, 1), codes[0]):
        waiting = [halfway(office).cookies["sortroom_session"] for _ in range(3)]
        with ThreadPoolExecutor(3) as pool:
            tries = [pool.submit(sessions.give_code, db, one, code, Visitor("", "")) for one in waiting]
        assert sum(one.result() is not None for one in tries) == 1


def test_a_recovery_code_works_once_until_it_is_replaced_and_is_stored_as_a_hash(office, db, desk):
    key, codes = set_up_second_factor(desk)

    assert [gets_in(office, code) for code in (codes[0].upper(), codes[0], codes[1])] == [True, False, True]
    new = desk.post(f"{OWN}/recovery-codes", json={"current": PASSWORD}).json()["recovery_codes"]
    assert (gets_in(office, codes[2]), gets_in(office, new[0])) == (False, True)
    with db.statements() as connection:
        stored = repr(connection.execute(sa.text("TABLE second_factors")).all())
    log = office.every("/audit")
    assert not any(secret in stored for secret in (new[1], new[1].replace("-", "")))
    assert not any(secret in repr(log) for secret in (key, PASSWORD, *codes, *new))
    assert [entry["action"] for entry in log[:2]] == ["sign_in_by_recovery_code", "give_wrong_code"]


def test_wrong_codes_mean_a_wait_that_doubles_and_that_the_password_does_not_end(office, db, user, desk):
    _, codes = set_up_second_factor(desk)

    def guess():
        client = halfway(office)
        run = range(second_factor.WRONG_CODES_IN_A_RUN)
        assert {submit_code(client, "12345").status_code for _ in run} == {200}

    guess()
    assert submit_code(halfway(office), codes[0]).status_code == 429
    age(db, "second_factors", "refuses_until", "16 minutes")
    guess()
    age(db, "second_factors", "refuses_until", "16 minutes")
    assert submit_code(halfway(office), codes[0]).status_code == 429

    office.post(f"/users/{user.id}/password", {"password": PASSWORD})
    assert gets_in(office, codes[0])


def test_setting_up_takes_the_password_and_a_code_in_one_browser_and_ends_the_others(office, desk):
    other = signed_in(office, "desk")
    assert desk.post(OWN, json={"current": "not the right one"}).status_code == 422
    key = desk.post(OWN, json={"current": PASSWORD}).json()["key"]

    assert other.post(f"{OWN}/confirm", json={"code": code_of(key)}).status_code == 409
    assert desk.post(f"{OWN}/confirm", json={"code": code_of(key, 5)}).status_code == 422
    assert is_in(signed_in(office, "desk"))
    assert desk.post(f"{OWN}/confirm", json={"code": code_of(key)}).status_code == 200
    assert (is_in(desk), is_in(other)) == (True, False)


def test_the_old_phone_works_until_the_new_one_is_confirmed(office, desk):
    old_key, old_codes = set_up_second_factor(desk)
    desk.post(OWN, json={"current": PASSWORD}).raise_for_status()
    assert gets_in(office, old_codes[0])

    key, _ = set_up_second_factor(desk)

    codes = old_codes[1], code_of(old_key, 1), code_of(key, 1)
    assert [gets_in(office, code) for code in codes] == [False, False, True]


def test_changing_the_factor_takes_the_password(desk):
    set_up_second_factor(desk)

    for path in ("", "/recovery-codes", "/remove"):
        assert desk.post(OWN + path, json={"current": "not the right one"}).status_code == 422


def test_a_new_password_keeps_the_factor_and_ends_a_sign_in_that_awaits_its_code(office, desk):
    _, codes = set_up_second_factor(desk)
    waiting = halfway(office)

    desk.post("/api/v1/account/password", json={"current": PASSWORD, "password": PASSWORD})
    submit_code(waiting, codes[0])

    assert (is_in(desk), is_in(waiting), is_in(halfway(office))) == (True, False, False)


def test_the_command_resets_it_and_ends_every_session(office, database_url, desk):
    set_up_second_factor(desk)
    waiting = halfway(office)

    done = CliRunner().invoke(
        cli.app, ["users", "reset-second-factor", "Desk"], env={"DATABASE_URL": database_url}
    )

    assert done.exit_code == 0
    assert office.every("/audit")[0]["action"] == "reset_second_factor"
    assert (is_in(desk), is_in(waiting), is_in(signed_in(office, "desk"))) == (False, False, True)


@required
def test_where_it_is_required_a_session_without_one_can_only_set_it_up(office, db):
    with db.transaction() as tx:  # as one from before the setting
        secret = sessions.start(tx, add_user(db, "head", "administrator").id)
    client = with_csrf_token(stranger(office, cookies={"sortroom_session": secret}))
    closed = {route for route in routes(office) - OPEN - {"POST /sign-out"} if "/webhooks/" not in route}

    reached = {
        route
        for route, answer in answers(client, closed).items()
        if answer.status_code != 403 and answer.headers.get("location") != "/account"
    }

    assert reached == {"GET /account", "POST /api/v1/account/password", f"POST {OWN}", f"POST {OWN}/confirm"}
    assert client.post("/sign-out").status_code == 204


@required
def test_where_it_is_required_it_cannot_be_removed_and_a_reset_asks_for_a_new_one(office, user, desk):
    set_up_second_factor(desk)
    assert desk.post(f"{OWN}/remove", json={"current": PASSWORD}).status_code == 409
    assert is_in(desk)

    assert office.post(f"/users/{user.id}/second-factor/reset")["has_second_factor"] is False

    assert signed_in(office, "desk").get("/jobs").url.path == "/account"


@required
def test_where_it_is_required_the_first_link_leads_to_a_password_and_then_to_the_factor(office, db):
    with db.transaction() as tx:
        link = first_link.issue(tx, "http://testserver", then="/reviews")
    client = stranger(office)

    assert "Choose a password first" in client.get(link).text
    assert with_csrf_token(client).post(OWN, json={"current": ""}).status_code == 409
    client.post("/api/v1/account/password", json={"password": PASSWORD}).raise_for_status()
    assert not is_in(client)
    set_up_second_factor(with_csrf_token(client))
    assert is_in(client)
