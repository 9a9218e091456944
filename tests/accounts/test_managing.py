import json
import os
import pty
import re
import signal
import subprocess

import httpx2
import sqlalchemy as sa
from fastapi.testclient import TestClient
from typer.testing import CliRunner

from app import cli
from app.web import create_app
from tests.local.test_commands import SORTROOM, up
from tests.support.office import TOKEN, a_statement
from tests.support.people import PASSWORD, add_user, signed_in, stranger


def log(office):
    entries = reversed(office.every("/audit"))
    return [(entry["who"], entry["action"], entry["object_id"], entry["status"]) for entry in entries]


def test_the_last_administrator_stays_one(office, db):
    head = add_user(db, "head", "administrator")

    assert office.request("POST", f"/users/{head.id}/disable").status_code == 409
    assert office.request("POST", f"/users/{head.id}/role", json={"role": "caseworker"}).status_code == 409
    add_user(db, "deputy", "administrator")
    client = signed_in(office, "head")
    office.post(f"/users/{head.id}/role", {"role": "caseworker"})
    assert client.get("/api/v1/users").status_code == 403


def test_no_user_can_pass_for_another_or_for_a_program(office, db):
    add_user(db, "desk")

    for name, status in {"DESK": 409, "ｄｅｓｋ": 409, "api": 422, "token:desk": 422, " ": 422}.items():
        assert (
            office.request("POST", "/users", json={"name": name, "password": PASSWORD}).status_code == status
        )


def test_no_secret_is_stored_as_it_was_given(office, db):
    client = signed_in(office, add_user(db, "desk").name)
    token = office.post("/tokens", {"name": "scanner", "scopes": ["intake"]})

    with db.statements() as connection:
        tables = ("users", "sessions", "api_tokens", "audit_entries")
        stored = repr([connection.execute(sa.text(f"TABLE {table}")).all() for table in tables])

    assert "$argon2id$" in stored
    for secret in (PASSWORD, token["secret"], client.cookies["sortroom_session"]):
        assert secret not in stored
    assert "secret" not in office.get("/tokens")[0]


def test_api_token_is_checked_without_the_database(settings):
    with TestClient(create_app(settings.model_copy(update={"database_url": None}))) as client:
        answer = client.get("/api/v1/jobs?limit=0", headers={"Authorization": f"Bearer {TOKEN}"})

    assert answer.status_code == 422


def test_each_call_that_changes_is_logged_with_who_and_what_and_no_read_is(office, db):
    desk = add_user(db, "desk")
    client = signed_in(office, "desk")
    token = office.post("/tokens", {"name": "scanner", "scopes": ["intake"]})
    scanner = stranger(office, headers={"Authorization": f"Bearer {token['secret']}"})

    job_id = scanner.post("/api/v1/replies?name=Sandvoss.eml", content=a_statement()).json()["job_id"]
    client.get(f"/api/v1/jobs/{job_id}")
    client.post(f"/api/v1/jobs/{job_id}/cancel")
    office.post(f"/jobs/{job_id}/cancel")

    assert log(office) == [
        ("desk", "sign_in", str(desk.id), None),
        ("api", "add_token", token["id"], 200),
        ("token:scanner", "add_reply", job_id, 200),
        ("desk", "cancel_job", job_id, 403),
        ("api", "cancel_job", job_id, 200),
    ]
    assert len(office.get("/audit", who="api", object_id=job_id)["items"]) == 1


def test_a_change_that_cannot_be_logged_is_not_made(office, db):
    with db.transaction() as tx:
        tx.execute(sa.text("DROP TABLE audit_entries"))

    assert office.request("POST", "/kinds/reply/pause").status_code == 503
    assert office.get("/kinds/paused") == []


def test_the_commands_manage_users_and_tokens_and_are_logged(office, database_url):
    def run(command, typed=None):
        arguments, environment = [*command.split(), "--json"], {"DATABASE_URL": database_url}
        done = CliRunner().invoke(cli.app, arguments, typed, environment, catch_exceptions=False)
        return json.loads(done.stdout)

    run("users add Desk", f"{PASSWORD}\n")
    run("users password desk", "another few words\n")
    client = signed_in(office, "desk", "another few words")
    run("users disable desk")
    secret = run("tokens add grafana --scope metrics")["secret"]
    grafana = stranger(office, headers={"Authorization": f"Bearer {secret}"})
    assert grafana.get("/metrics").status_code == 200
    assert run("tokens list")["used_at"]
    run("tokens revoke grafana")
    run("jobs pause reply")

    assert (client.get("/api/v1/jobs").status_code, grafana.get("/metrics").status_code) == (401, 401)
    logged = [action for who, action, *_ in log(office) if who.startswith("cli")]
    assert logged == ["add_user", "set_password", "disable_user", "add_token", "revoke_token", "pause_kind"]


def test_up_prints_a_link_for_the_first_administrator(tmp_path, database_url):
    with up(tmp_path, DATABASE_URL=database_url) as (process, _), httpx2.Client(trust_env=False) as browser:
        link = next(line for line in process.stdout if "/sign-in" in line).strip()
        page = browser.get(link, follow_redirects=True)

    assert "Choose a password" in page.text


def test_on_a_terminal_the_demo_ends_in_a_link_to_the_reviews(tmp_path):
    screen, terminal = pty.openpty()
    with subprocess.Popen([*SORTROOM, "demo"], cwd=tmp_path, stdout=terminal, start_new_session=True) as demo:
        os.close(terminal)
        try:
            shown = b""
            while not (link := re.search(rb"http\S+/sign-in\S+/reviews", shown)):
                shown += os.read(screen, 4096)
            with httpx2.Client(trust_env=False) as browser:
                page = browser.get(link[0].decode(), follow_redirects=True)
        finally:
            os.killpg(demo.pid, signal.SIGINT)
    os.close(screen)

    assert (page.status_code, page.url.path) == (200, "/reviews")
