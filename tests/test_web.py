import re
import subprocess
import sys
from uuid import uuid4

import pytest

from tests.support.processes import ROOT

OPEN = {"/healthz", "/readyz"}


def test_no_route_is_open_but_the_health_checks(office):
    paths = office.client.get("/openapi.json").json()["paths"]
    statuses = {
        (method, path): office.client.request(method, re.sub(r"\{.*?\}", str(uuid4()), path)).status_code
        for path in paths.keys() - OPEN
        for method in paths[path]
    }

    assert len(statuses) > 15
    assert {route: status for route, status in statuses.items() if status != 401} == {}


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
