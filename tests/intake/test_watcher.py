import threading
from contextlib import ExitStack

import pytest
from structlog.testing import capture_logs

from app.db import migrate
from app.intake import folder
from app.intake.watcher import Watch, Watcher
from app.jobs.shutdown import Shutdown
from app.local.postgres import Postgres
from app.settings import Settings
from tests.support.waiting import until


@pytest.fixture
def start(database_url):
    with ExitStack() as stack:

        def start(watch, url=database_url):
            shutdown = Shutdown(20)
            stack.callback(shutdown.run)
            Watcher(watch, url, shutdown, wake=lambda: None).start()
            return shutdown

        yield start


def counting(steps, name, scope=""):
    return Watch("test", lambda _: steps.append(name), 0.005, scope)


def test_one_worker_has_the_turn_and_another_takes_over(start):
    steps = []
    first = start(counting(steps, "first"))
    until(lambda: steps)
    start(counting(steps, "second"))
    start(counting(steps, "elsewhere", scope="another machine"))
    until(lambda: steps.count("elsewhere") > 20)
    assert "second" not in steps

    first.run()
    until(lambda: "second" in steps)


def test_any_error_is_outlived_with_growing_pauses(start, monkeypatch):
    errors, pauses, wait = [KeyError(), OSError(), ValueError()], [], Shutdown.wait
    monkeypatch.setattr(Shutdown, "wait", lambda self, pause: pauses.append(pause) or wait(self, pause))

    def step(_):
        if errors:
            raise errors.pop()

    start(Watch("test", step, 0.01))

    until(lambda: len(pauses) >= 4)
    assert pauses[:4] == [0.01, 0.02, 0.04, 0.01]


def test_a_shutdown_waits_for_the_step_in_hand(start):
    began, ended = threading.Event(), threading.Event()

    def step(round_):
        began.set()
        until(round_.stopping)
        ended.set()

    shutdown = start(Watch("test", step, 3600))
    assert began.wait(30)
    shutdown.run()

    assert ended.is_set()


def test_a_file_waits_out_a_database_restart(start, tmp_path):
    scans = tmp_path / "scans"
    scans.mkdir()
    with Postgres(tmp_path / "postgres", durable=False) as postgres, capture_logs() as logs:
        migrate(postgres.url)
        shutdown = start(folder.watch(Settings(watch_folder=scans, watch_settle_seconds=0.02)), postgres.url)
        until(lambda: any(entry["event"] == "watching" for entry in logs))
        postgres.stop()
        (scans / "scan.txt").write_text("a letter")
        until(lambda: sum(entry["event"] == "watcher failed" for entry in logs) > 3)
        assert (scans / "scan.txt").exists()

        postgres.start()
        until(lambda: list(scans.glob("taken/*/scan.txt")))
        shutdown.run()
