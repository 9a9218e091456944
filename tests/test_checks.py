import json

import pytest

from app import checks
from tests.support.callback_server import CallbackServer
from tests.support.llm_server import LlmServer
from tests.support.office import SECRET
from tests.support.smtp_server import free_port


def findings(settings, **changes):
    changed = type(settings)(**settings.model_dump(exclude_unset=True) | changes)
    return {finding.part: (finding.state, finding.detail) for finding in checks.run(changed)}


@pytest.mark.parametrize("provider", ["anthropic", "openai"])
def test_parts_that_work_are_ok_and_nothing_is_sent(settings, smtp, redis_server, provider):
    with LlmServer(provider) as model, CallbackServer() as callback:
        found = findings(
            settings, redis_url=redis_server.url, **smtp.settings, **model.settings, **callback.settings
        )

    assert {
        found[part][0] for part in ("database", "credentials", "broker", "model", "smtp", "callback")
    } == {"ok"}
    assert (found["workers"][0], found["mongodb"][0]) == ("warning", "off")
    assert smtp.mails == callback.calls == model.calls == []


def test_a_wrong_key_and_an_old_schema_are_told_apart_from_an_outage(settings, new_database):
    with LlmServer("anthropic") as model:
        found = findings(
            settings, database_url=new_database("template1"), **model.settings | {"anthropic_api_key": "x"}
        )

    assert "sortroom migrate" in found["database"][1]
    assert "API key" in found["model"][1]


def test_each_part_that_is_down_names_its_setting(processes, tmp_path):
    nobody = f"127.0.0.1:{free_port()}"
    down = {
        "database_url": f"postgresql://u:hunter2@{nobody}/x",
        "redis_url": f"redis://{nobody}",
        "zendesk_url": f"http://{nobody}",
        "imap_host": "127.0.0.1",
        "watch_folder": tmp_path / "absent",
        "smtp_host": "127.0.0.1",
        "callback_url": f"http://{nobody}",
        "mongodb_url": f"mongodb://{nobody}",
    }
    ports = dict.fromkeys(("smtp_port", "imap_port"), free_port())
    logins = dict.fromkeys(
        ("imap_user", "imap_password", "zendesk_email", "zendesk_api_token", "admin_email"), "hunter2"
    )

    run = processes.run("doctor", "--json", callback_secret=SECRET, **down, **ports, **logins)

    problems = " ".join(
        one["detail"] for one in map(json.loads, run.stdout.splitlines()) if one["state"] == "problem"
    )
    assert run.returncode == 1
    assert [name for name in down if name.upper() not in problems] == []
    assert "hunter2" not in run.stdout + run.stderr
