"""What the audit log says, in the API and on its page."""

import html
import re
from pathlib import Path

import psycopg
import pytest
from alembic import command
from fastapi.routing import iter_route_contexts

import app
from app.api.accounts import audit, changes
from app.db import alembic_config, metadata, migrate
from tests.support.office import a_statement
from tests.support.people import PASSWORD, add_user, signed_in, stranger


@pytest.fixture
def head(office, db):
    return signed_in(office, add_user(db, "head", "administrator").name)


def rows(client, language="en", **filters):
    page = client.get("/users/audit", params=filters, headers={"Accept-Language": language})
    found = re.findall(r"</time>(.*?)</tr>", page.raise_for_status().text, re.DOTALL)
    return [" ".join(html.unescape(re.sub(r"<[^>]*>", " ", row)).split()) for row in found]


def patch(office, path, **fields):
    office.request("PATCH", path, json=fields).raise_for_status()


def test_users_and_tokens_are_named_with_what_changed(office, head):
    user = head.post("/api/v1/users", json={"name": "O'Neill", "password": PASSWORD}).json()
    head.post(f"/api/v1/users/{user['id']}/role", json={"role": "administrator"})
    secret = office.post("/tokens", {"name": "Scanner", "scopes": ["read", "intake"]})["secret"]
    scanner = stranger(office, headers={"Authorization": f"Bearer {secret}"})
    scanner.post(f"/api/v1/users/{user['id']}/role", json={"role": "caseworker"})

    assert rows(head)[:4] == [
        "Token scanner Change a user's role o'neill Refused (403)",
        "API_TOKEN Issue a token scanner Scopes: read, intake",
        "head Change a user's role o'neill Role: Caseworker → Administrator",
        "head Add a user o'neill Role: Caseworker",
    ]
    assert rows(head, "de")[2] == "head Rolle ändern o'neill Rolle: Sachbearbeitung → Administration"


def test_the_filters_ignore_case_and_take_names(office, db, head):
    token = office.post("/tokens", {"name": "scanner", "scopes": ["read"]})
    with db.transaction() as tx:
        audit.record(tx, "cli:Jörg", "open_client", "Kü-17")
        audit.record(tx, "token:scanner", "export_claims")

    def found(**filters):
        return [entry["action"] for entry in office.every("/audit", **filters)]

    assert found(who="HEAD") == found(object_id="Head") == ["sign_in"]
    assert found(who="Scanner") == found(who="Token:Scanner") == ["export_claims"]
    assert found(object_id="SCANNER") == found(object_id=token["id"].upper()) == ["add_token"]
    assert found(who="cli:jörg") == found(object_id="KÜ-17") == ["open_client"]


def test_an_edit_names_only_the_fields_that_changed_and_keeps_no_text(office, head):
    office.post("/clients", {"reference": "K-1", "name": "Imke Sandvoss", "address": "Deichweg 1"})
    patch(office, "/clients/K-1", name="Imke Sandvoss", address="Deichweg 2")
    task = office.post("/tasks", {"title": "Ring Imke Sandvoss", "client": "K-1", "due": "2031-03-03"})
    patch(office, f"/tasks/{task['id']}", title="Visit Imke Sandvoss", due="2031-03-10", urgent="eviction")

    edited_task, _, edited_client, *_ = rows(head)

    assert edited_client == "API_TOKEN Change a client's details K-1 Postal address"
    assert edited_task.endswith("What is to be done Urgent: Eviction Due date: 3 Mar 2031 → 10 Mar 2031")
    assert not re.search("Imke|Deichweg", repr(office.every("/audit")))


def test_choices_are_kept_and_free_text_is_not(office, head):
    office.post("/inquiries", [], dry_run=True, sheet="Imke")
    job_id = office.receive(a_statement())
    office.post(f"/jobs/{job_id}/reschedule", {"scheduled_at": "2031-03-03T10:00:00Z"})
    office.post(f"/jobs/{job_id}/retry")
    office.work()
    [review] = office.every("/reviews")
    decision = {"decision": "ignore", "kind": "question", "why": "Imke rang", "Imke": True}
    office.post(f"/reviews/{review['id']}/resolve", decision)

    decided, _, rescheduled, imported, *_ = rows(head)

    assert decided.endswith("Decision: Ignore Kind: Question")
    assert rescheduled.endswith("→ 3 Mar 2031 10:00 UTC")
    assert imported.endswith("Only a preview: yes")
    assert "Imke" not in repr(office.every("/audit"))


def test_a_corrected_total_is_shown_from_the_ledger_and_is_not_in_the_log(office, head):
    office.ask()
    [inquiry] = office.every("/inquiries")
    booking = office.post(f"/claims/{inquiry['id']}/bookings", {"total": "1250.40", "why": "By phone"})
    office.post(f"/bookings/{booking['id']}/correct", {"total": "1270.55", "why": "Misheard"})

    assert re.search(r"1,250.40 \w+ → 1,270.55 \w+$", rows(head)[0])
    assert "1270.55" not in repr(office.every("/audit"))


def test_every_action_has_words_and_every_watched_column_exists(office):
    words = (Path(app.__file__).parent / "console/templates/audit_words.html").read_text()
    actions = {
        route.name
        for route in iter_route_contexts(office.client.app.routes)
        if (route.methods or {"GET"}) - {"GET", "HEAD"} and not route.path.startswith("/webhooks/")
    }

    assert {action for action in actions if f'"{action}": _(' not in words} == set()
    assert changes.WATCHED.keys() <= actions
    for table, columns in changes.WATCHED.values():
        assert all(one in metadata.tables[table].c and f'"{one}": _(' in words for one in columns.split())


def test_old_entries_get_the_changes_that_can_still_be_known(new_database):
    url = new_database("template1")
    command.upgrade(alembic_config(url), "0022")
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("""
            INSERT INTO users (name, role) VALUES ('desk', 'administrator');
            INSERT INTO api_tokens (name, digest, scopes) VALUES ('scanner', '', '{intake}');
            INSERT INTO audit_entries (who, action, object_id, status)
                SELECT 'api', action, id, status FROM users,
                (VALUES ('add_user', 200), ('change_role', 200), ('change_role', 403)) AS _ (action, status);
            INSERT INTO audit_entries (who, action, object_id) SELECT 'cli', 'add_token', id FROM api_tokens
        """)

        migrate(url)

        kept = [row[0] for row in connection.execute("SELECT changes FROM audit_entries ORDER BY id")]
    assert kept == [
        [],
        [{"field": "role", "new": "administrator"}],
        [],
        [{"field": "scopes", "new": ["intake"]}],
    ]


def test_a_repeated_erasure_does_not_bring_the_reference_back(office):
    office.post("/clients", {"reference": "AZ-77", "name": "Imke Sandvoss"})
    for _ in range(2):
        office.request("POST", "/clients/AZ-77/erasure", json={"confirm": "AZ-77"})

    log = office.every("/audit")

    assert [one["object_id"][:7] for one in log if one["action"] == "erase_client"] == ["erased:"] * 2
    assert "AZ-77" not in repr(log)
