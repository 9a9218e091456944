"""`render.yaml` against Render's schema, and against the defaults of Sortroom and of Render."""

import json

import jsonschema
import pytest
import yaml
from fastapi import FastAPI, Request
from fastapi.testclient import TestClient
from sqlalchemy import create_engine
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from app.intake import watches
from app.intake.watcher import Watcher
from app.jobs.shutdown import Shutdown
from app.settings import Settings
from app.web import create_app
from tests.support.office import working
from tests.support.processes import ROOT

BLUEPRINT = yaml.safe_load((ROOT / "render.yaml").read_text())
WEB, WORKER, KEY_VALUE = (
    next(one for one in BLUEPRINT["services"] if one["type"] == kind)
    for kind in ("web", "worker", "keyvalue")
)
[DATABASE], [GROUP] = BLUEPRINT["databases"], BLUEPRINT["envVarGroups"]
# Render's limit below 8 GB of memory, less what is kept for its own superuser.
CONNECTIONS = 100 - 3


def variables(service):
    linked = GROUP["envVars"] if {"fromGroup": GROUP["name"]} in service["envVars"] else []
    return {entry["key"]: entry for entry in [*linked, *service["envVars"]] if "key" in entry}


def settings_of(service, **more):
    given = {key.lower(): entry["value"] for key, entry in variables(service).items() if "value" in entry}
    return Settings(**given | more)


def test_it_passes_renders_schema(shared):
    schema = json.loads((shared / "reference/render.schema.json").read_text())

    jsonschema.validate(BLUEPRINT, schema)


def test_nothing_is_evicted_and_no_store_is_open_to_the_internet():
    assert KEY_VALUE["maxmemoryPolicy"] == "noeviction"
    assert KEY_VALUE["ipAllowList"] == DATABASE["ipAllowList"] == []


def test_all_is_in_one_region_and_on_plans_that_neither_sleep_nor_are_refused():
    resources = [*BLUEPRINT["services"], DATABASE]

    assert len({resource["region"] for resource in resources}) == 1
    assert "free" not in {resource["plan"] for resource in resources}
    assert DATABASE["plan"] not in ("starter", "standard", "pro", "pro plus")
    assert DATABASE["diskSizeGB"] == 1 or DATABASE["diskSizeGB"] % 5 == 0


def test_web_and_worker_have_the_same_settings_and_each_reference_leads_somewhere():
    web, worker = variables(WEB), variables(WORKER)
    del web["FORWARDED_ALLOW_IPS"]  # uvicorn's

    assert web == worker
    assert {"WEBHOOK_SECRET", "API_TOKEN", "PUBLIC_URL"} <= set(web)
    assert {key.lower() for key in web} <= set(Settings.model_fields)
    # Not the pooler's address, which would share sessions, and with them the watchers' locks.
    assert web["DATABASE_URL"]["fromDatabase"] == {"name": DATABASE["name"], "property": "connectionString"}
    assert web["REDIS_URL"]["fromService"]["name"] == KEY_VALUE["name"]
    assert web["PUBLIC_URL"]["fromService"]["name"] == WEB["name"]


def test_secrets_are_generated_once_in_the_group_which_asks_for_none():
    # On two services it would be two values. In a group, Render drops `sync: false` without a word.
    assert not [entry for entry in WEB["envVars"] + WORKER["envVars"] if "generateValue" in entry]
    assert all(set(entry) in ({"key", "value"}, {"key", "generateValue"}) for entry in GROUP["envVars"])


@pytest.mark.parametrize("service", [WEB, WORKER], ids=["web", "worker"])
def test_each_service_has_tesseract_migrates_first_and_may_finish_its_drain(service):
    assert service["runtime"] == "docker"
    assert service["preDeployCommand"] == "sortroom migrate"
    assert service["maxShutdownDelaySeconds"] >= settings_of(service).shutdown_timeout + 5
    assert "disk" not in service  # which would end the overlap, and turn replies away in each deploy


def test_the_health_check_passes_without_a_database():
    with TestClient(create_app(settings_of(WEB))) as client:
        assert client.get(WEB["healthCheckPath"]).status_code == 200
        assert client.get("/readyz").status_code == 503


def test_the_connections_suffice_while_old_and_new_overlap(monkeypatch, tmp_path):
    pools = []

    def counted(url, **options):
        pools.append(options["pool_size"] + options["max_overflow"])
        return create_engine(url, **options)

    monkeypatch.setattr("sqlalchemy.create_engine", counted)
    url = f"postgresql:///unused?host={tmp_path}"
    mailbox = {"imap_host": "127.0.0.1", "imap_user": "a", "imap_password": "b"}
    zendesk = {"zendesk_url": "http://127.0.0.1", "zendesk_client_id": "a", "zendesk_client_secret": "b"}
    settings = settings_of(WORKER, database_url=url, **mailbox, **zendesk)

    with TestClient(create_app(settings_of(WEB, database_url=url))):
        web = sum(pools)
    pools.clear()
    shutdown = Shutdown(0)
    with working(settings.model_copy(update={"redis_url": None})):
        pass
    for watch in (watched := watches.wanted(settings)):
        Watcher(watch, url, shutdown, lambda: None)
    worker = sum(pools)

    assert WORKER["dockerCommand"] == "sortroom worker"
    assert "retention" in [watch.name for watch in watched]
    assert web > 0 and worker > settings.concurrent_jobs + len(watched)
    instances = web * WEB.get("numInstances", 1) + worker * WORKER.get("numInstances", 1)
    migrations, backup_and_shell = 2, 4
    assert 2 * instances + migrations + backup_and_shell <= CONNECTIONS


@pytest.mark.parametrize("forged", ["", "198.51.100.9, ", "10.0.0.1, "])
def test_behind_renders_proxies_the_visitor_is_known_whatever_they_claim(forged):
    app = FastAPI()

    @app.get("/")
    def seen(request: Request):
        return [request.client.host, request.url.scheme]

    behind = ProxyHeadersMiddleware(app, variables(WEB)["FORWARDED_ALLOW_IPS"]["value"])
    headers = {
        "x-forwarded-for": f"{forged}203.0.113.7, 172.71.3.4, 10.214.0.5",
        "x-forwarded-proto": "https",
    }

    answer = TestClient(behind, client=("10.214.0.6", 50000)).get("/", headers=headers)

    assert answer.json() == ["203.0.113.7", "https"]
