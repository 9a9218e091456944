import os
import re
import sys
from contextlib import suppress
from pathlib import Path

import httpx2
import psutil
import psycopg

from tests.support.office import Office, a_statement
from tests.support.processes import ROOT
from tests.support.smtp_server import free_port
from tests.support.waiting import until


def test_under_honcho_a_worker_that_is_ahead_of_the_migration_waits_books_and_drains(
    processes, settings, new_database, redis_server
):
    empty, port = new_database("template1"), free_port()
    with psycopg.connect(empty) as another_deploy:
        another_deploy.execute("SELECT pg_advisory_xact_lock(hashtext('sortroom.migrate'))")
        honcho = processes.start(
            *("honcho", "--procfile", ROOT / "Procfile", "start", "--port", port),
            path=os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]),
            database_url=empty,
            redis_url=redis_server.url,
            poll_interval_seconds=0.1,
            web_concurrency=3,
            pythonunbuffered=1,
        )
        try:
            waiting = "SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
            until(lambda: "poll failed" in honcho.log and another_deploy.execute(waiting).fetchall())
            another_deploy.rollback()
            with httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=60) as client:
                until(lambda: _is_ready(client))
                office = Office(client, settings)
                office.ask()
                office.receive(a_statement("1,250.40"))
                balances = until(office.balances)
            family = psutil.Process(honcho.pid).children(recursive=True)
        finally:
            honcho.terminate()  # its children have sessions of their own, which only it can end
            honcho.wait()

    assert balances == {"Q-1": ("1250.40", 1)}
    assert sorted(re.findall(r"(\w+)\.1 +\|.*shutdown completed", honcho.log)) == ["web", "worker"]
    assert sorted(re.findall(r"(\w+)\.1 stopped \(rc=0\)", honcho.log)) == ["web", "worker"]
    until(lambda: not any(map(_lives, family)))


def test_an_older_sortroom_may_start_on_a_newer_schema(processes, database_url):
    with psycopg.connect(database_url) as connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")

    run = processes.run("migrate")

    assert run.returncode == 0, run.stderr
    assert "(revision 9999) is newer" in run.stdout


def _is_ready(client):
    with suppress(httpx2.TransportError):
        return client.get("/readyz").is_success


def _lives(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
