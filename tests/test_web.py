import re
import subprocess
import sys
from uuid import uuid4

import pytest
from fastapi.routing import iter_route_contexts

from app.api.headers import POLICY
from tests.support.people import add_user, signed_in, stranger
from tests.support.processes import ROOT

OPEN = {"GET /healthz", "GET /readyz", "GET /openapi.json", "GET /sign-in", "POST /sign-in", "GET /static"}
FOR_ADMINISTRATORS = re.compile(
    r"\w+ (/api/v1)?/(users|tokens|audit)\b.*|GET /(metrics|overview)|PUT /api/v1/publishers/.*"
    r"|POST /api/v1/(jobs/retry|jobs/[^/]+/(cancel|reschedule)|kinds/.*|retention)"
    r"|\w+ /api/v1/(clients|jobs)/.*/erasure|DELETE /api/v1/(clients/.*/hold|(jobs|tasks)/.*)"
    r"|GET /clients/(erase/.*|stationery)|(PUT|DELETE) /api/v1/(letter-templates/.*|letterhead)"
)


def routes(office):
    """Every route and mount, whether or not OpenAPI describes it."""
    found = {
        f"{method} {route.path}"
        for route in iter_route_contexts(office.client.app.routes)
        for method in (route.methods or {"GET"}) - {"HEAD"}
    }
    assert found > OPEN | {"GET /account", "POST /sign-out", "POST /webhooks/email", "GET /api/v1/jobs"}
    return found


def is_page(route):
    return not re.match(r"\w+ /(api/|webhooks/|metrics$|sign-out$)", route)


def answers(client, chosen):
    def ask(route):
        method, path = re.sub(r"\{.*?\}", str(uuid4()), re.sub(r"\{\w+:int\}", "1", route)).split()
        return client.request(method, path, follow_redirects=False)

    return {route: ask(route) for route in sorted(chosen)}


def reached(client, chosen):
    def is_turned_away(answer):
        return answer.status_code in (401, 403) or answer.headers.get("location", "").startswith("/sign-in")

    return {route for route, answer in answers(client, chosen).items() if not is_turned_away(answer)}


def holder_of(office, scope):
    secret = office.post("/tokens", {"name": scope, "scopes": [scope]})["secret"]
    return stranger(office, headers={"Authorization": f"Bearer {secret}"})


def test_without_a_credential_the_api_answers_401_and_a_page_leads_to_sign_in(office):
    closed = routes(office) - OPEN
    for client in (stranger(office), stranger(office, cookies={"sortroom_session": "made-up"})):
        statuses = {route: answer.status_code for route, answer in answers(client, closed).items()}

        assert statuses == {route: 303 if is_page(route) else 401 for route in closed}
        assert reached(client, closed) == set()


def test_a_caseworker_reaches_all_but_what_is_for_administrators(office, db):
    add_user(db, "desk")
    closed = {route for route in routes(office) - OPEN - {"POST /sign-out"} if "/webhooks/" not in route}

    refused = closed - reached(signed_in(office, "desk"), closed)

    assert refused == set(filter(FOR_ADMINISTRATORS.fullmatch, closed))


def test_a_session_changes_nothing_without_the_csrf_header(office, db):
    client = signed_in(office, add_user(db, "head", "administrator").name)
    client.headers["X-CSRF-Token"] = signed_in(office, "head").headers["X-CSRF-Token"]  # another session's
    unsafe = {route for route in routes(office) - OPEN if not route.startswith("GET")}

    assert reached(client, unsafe) == set()
    del client.headers["X-CSRF-Token"]
    assert reached(client, unsafe) == set()


def test_a_token_reaches_only_what_its_scope_names(office):
    closed = routes(office) - OPEN
    usual = {route for route in closed if "/api/v1/" in route and not FOR_ADMINISTRATORS.fullmatch(route)}
    expected = {
        "read": {route for route in usual if route.startswith("GET")},
        "write": {route for route in usual if "/account/" not in route} | {"POST /webhooks/email"},
        "intake": {
            "POST /webhooks/email",
            "POST /api/v1/replies",
            "POST /api/v1/documents",
            "POST /api/v1/articles",
        },
        "metrics": {"GET /metrics"},
    }

    assert {scope: reached(holder_of(office, scope), closed) for scope in expected} == expected


def test_every_answer_carries_the_policy_and_only_static_files_may_be_kept(office):
    @office.client.app.get("/broken")
    def broken():
        raise RuntimeError

    client = stranger(office, raise_server_exceptions=False)
    given = answers(client, routes(office) - {"GET /static"} | {"GET /nowhere"})

    assert given["GET /broken"].status_code == 500
    for answer in given.values():
        assert answer.headers["content-security-policy"] == POLICY
        assert answer.headers["x-content-type-options"] == "nosniff"
        assert answer.headers["cache-control"] == "no-store"
    assert client.get("/static/console.css").headers["cache-control"] == "no-cache"


def test_openapi_describes_no_page(office):
    described = {f"GET {path}" for path in office.client.get("/openapi.json").json()["paths"]}

    assert set(filter(is_page, described)) == {"GET /healthz", "GET /readyz"}


@pytest.mark.parametrize("more_settings", [{"api_token": None}])
def test_without_a_token_set_no_token_works(office):
    for header in ("Bearer ", "Bearer None"):
        answer = office.client.get("/api/v1/jobs", headers={"Authorization": header})
        assert (answer.status_code, "API_TOKEN" in answer.text) == (401, True)


def test_the_web_process_loads_no_reader():
    listing = "import sys, app.main; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", listing], cwd=ROOT, capture_output=True, text=True, check=True
    )

    heavy = {
        "pypdfium2",
        "PIL",
        "selectolax",
        "rapidfuzz",
        "alembic",
        "app.formats.files",
        "app.reading.reader",
    }
    assert "app.intake.webhooks" in loaded.stdout.split()
    assert heavy.isdisjoint(loaded.stdout.split())


@pytest.mark.parametrize(
    ("path", "status", "named"),
    [
        ("/jobs?limit=1001", 422, "limit"),
        ("/jobs?status=lost", 422, "status"),
        ("/jobs?cursor=x", 422, "cursor"),
        ("/claims?client_reference=%00", 422, "NUL"),
        ("/jobs/12345", 404, "id"),
        (f"/reviews/{uuid4()}", 404, "no review"),
    ],
    ids=lambda value: str(value)[:8],
)
def test_a_bad_request_is_told_what_is_wrong(office, path, status, named):
    answer = office.request("GET", path)

    assert answer.status_code == status
    assert named in answer.json()["detail"]
