"""A change with an Idempotency-Key is made once, whatever becomes of its answer."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from datetime import timedelta

import pytest
import sqlalchemy as sa

from app.api import answers, idempotency
from app.clients import casework, entries
from app.errors import Unavailable
from tests.support.casework import BRUNO, IMKE, NAMES, TARN, a_debt, dump
from tests.support.office import a_statement
from tests.support.people import PASSWORD, add_user, signed_in

BOOKINGS, ENTRY = "/claims/Q-1/bookings", {"total": "400.00", "why": "Rang them"}


@pytest.fixture(autouse=True)
def _debts(office):
    office.ask(a_debt(1), a_debt(2, client=BRUNO))


def send(office, path=BOOKINGS, body=ENTRY, key="one", method="POST", headers=(), **arguments):
    headers = office.auth | {"Idempotency-Key": key} | dict(headers)
    return office.client.request(method, f"/api/v1{path}", json=body, headers=headers, **arguments)


def outcome(answer):
    return answer.status_code, answer.headers.get("Idempotency-Outcome")


@contextmanager
def held_after(monkeypatch, module, name):
    """The first event is set once the function has run, and the second lets it return."""
    has_run, may_return, real = threading.Event(), threading.Event(), getattr(module, name)

    def held(*arguments):
        result = real(*arguments)
        has_run.set()
        assert may_return.wait(30)
        return result

    monkeypatch.setattr(module, name, held)
    try:
        yield has_run, may_return
    finally:
        may_return.set()


def test_a_repeat_gets_the_first_answer_and_books_nothing(office):
    first, again = send(office), send(office)

    assert (outcome(first), outcome(again)) == ((200, None), (200, "replayed"))
    assert again.json() == first.json()
    assert office.balances() == {"Q-1": ("400.00", 1)}


def test_a_key_is_its_callers_own(office, db):
    send(office)

    with closing(signed_in(office, add_user(db, "clerk").name)) as clerk:
        theirs = clerk.post(f"/api/v1{BOOKINGS}", json=ENTRY, headers={"Idempotency-Key": "one"})

    assert theirs.json()["booked_by"] == "clerk"
    assert send(office, headers={"Authorization": "Bearer wrong"}).status_code == 401


def test_a_key_is_refused_for_another_request(office):
    send(office)

    others = [send(office, body=ENTRY | {"total": "5.00"}), send(office, "/claims/Q-2/bookings")]

    assert [one.status_code for one in others] == [422, 422]
    assert office.balances() == {"Q-1": ("400.00", 1)}


def test_a_refusal_leaves_the_key_free(office):
    assert send(office, body={"total": "-1", "why": "x"}).status_code == 422
    assert send(office, key="k" * 256).status_code == 422

    assert outcome(send(office)) == (200, None)


def test_a_repeat_waits_for_the_first_while_that_runs(office, monkeypatch):
    claim, has_met_the_first = answers.claim, threading.Event()

    def noting(*arguments, **options):
        if first := claim(*arguments, **options):
            has_met_the_first.set()
        return first

    monkeypatch.setattr(answers, "claim", noting)
    with ThreadPoolExecutor() as pool, held_after(monkeypatch, entries, "enter") as (_, may_commit):
        sent = [pool.submit(send, office) for _ in range(4)]
        assert has_met_the_first.wait(30)
        may_commit.set()

    assert len({one.result().raise_for_status().text for one in sent}) == 1
    assert office.balances() == {"Q-1": ("400.00", 1)}


def test_after_a_crash_between_the_change_and_its_answer_the_outcome_is_called_unknown(office, monkeypatch):
    monkeypatch.setattr(idempotency, "PATIENCE", timedelta(0))
    with monkeypatch.context() as dying:
        dying.setattr(answers, "conclude", lambda *_: None)
        send(office)

    assert outcome(send(office)) == (409, "unknown")
    assert office.balances() == {"Q-1": ("400.00", 1)}


@pytest.mark.parametrize("fault", [Unavailable("The database does not answer."), ZeroDivisionError()])
def test_a_fault_after_the_commit_does_not_free_the_key(office, monkeypatch, fault):
    def add():
        return send(office, f"/clients/{IMKE}/debts", {"creditor_name": TARN})

    def failing(_):
        raise fault

    with monkeypatch.context() as broken, suppress(ZeroDivisionError):
        broken.setattr(casework, "read_again", failing)
        add()

    assert outcome(add()) == (409, "unknown")
    assert len(office.get(f"/clients/{IMKE}")["debts"]) == 2


def test_a_key_expires(office, db):
    for key in ("one", "two"):
        send(office, key=key)
    with db.transaction() as tx:
        tx.execute(answers.keys.update().values(created_at=sa.func.now() - answers.KEPT_FOR))

    assert [outcome(send(office)) for _ in range(2)] == [(200, None), (200, "replayed")]
    answers.expire(db)

    with db.transaction() as tx:
        assert tx.scalar(sa.select(sa.func.count()).select_from(answers.keys)) == 1


def test_an_erasure_takes_the_answers_and_leaves_the_keys(office, database_url):
    assert NAMES[IMKE] in send(office, "/claims/Q-1", {"representative": TARN}, "a", "PATCH").text
    send(office, "/claims/Q-2/bookings")

    send(office, f"/clients/{IMKE}/erasure", {"confirm": IMKE}, "erase").raise_for_status()

    assert "Sandvoss" not in dump(database_url)
    assert outcome(send(office, "/claims/Q-2/bookings")) == (409, "done")
    assert office.balances() == {"Q-2": ("400.00", 1)}


def test_an_answer_that_an_erasure_overtakes_is_not_stored(office, database_url, monkeypatch):
    with ThreadPoolExecutor() as pool, held_after(monkeypatch, casework, "read_again") as (has_run, _):
        slow = pool.submit(send, office, "/claims/Q-1", {"representative": TARN}, method="PATCH")
        assert has_run.wait(30)
        office.post(f"/clients/{IMKE}/erasure", {"confirm": IMKE})

    assert NAMES[IMKE] in slow.result().text
    assert "Sandvoss" not in dump(database_url)


def test_no_secret_is_stored_nor_anything_to_check_a_guess_against(office, database_url):
    token = {"name": "scanner", "scopes": ["intake"]}
    secret = send(office, "/tokens", token).json()["secret"]
    send(office, "/users", {"name": "clerk", "password": PASSWORD}, "user").raise_for_status()

    assert secret not in dump(database_url)
    assert outcome(send(office, "/tokens", token)) == (409, "done")
    assert outcome(send(office, "/users", {"name": "clerk", "password": "another"}, "user")) == (409, "done")


def test_every_route_but_those_for_access_keeps_its_answer(office):
    paths = office.client.get("/openapi.json").json()["paths"]
    changes = (one for path in paths if "/v1/" in path for how, one in paths[path].items() if how != "get")

    assert {tag for one in changes for tag in one["tags"]} - idempotency.WITHOUT_SECRETS == {"access"}


def test_a_file_is_the_same_under_any_boundary_and_another_is_not(office):
    mail = a_statement()

    def upload(content):
        return send(office, "/replies", None, files={"file": ("a.eml", content)})

    first, again, other = upload(mail), upload(mail), upload(a_statement())

    assert (first.json()["status"], again.json(), other.status_code) == ("accepted", first.json(), 422)
    assert len(office.every("/jobs")) == 1


def test_a_body_hashes_alike_however_it_arrives():
    def hashed(boundary, size):
        body = f"--{boundary}\r\nsome words\r\n--{boundary}--".encode()
        hashing = idempotency._BodyHash(f"multipart/form-data; boundary={boundary}")
        for start in range(0, len(body), size):
            hashing.add(body[start : start + size])
        return hashing.hex()

    assert len({hashed(boundary, size) for boundary in ("abc123", "z9y8x7v6u5") for size in (1, 4, 99)}) == 1


def test_an_answer_without_a_body_is_repeated(office):
    task = office.post("/tasks", {"title": "Ring them"})

    erased = [send(office, f"/tasks/{task['id']}", None, method="DELETE") for _ in range(2)]

    assert [outcome(one) for one in erased] == [(204, None), (204, "replayed")]
