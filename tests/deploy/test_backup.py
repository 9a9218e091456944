import json
import os
import re
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from uuid import uuid4

import psycopg
import pytest
from alembic import command
from fastapi.testclient import TestClient

from app.db import Database, alembic_config
from app.errors import BadInput, Conflict, Forbidden, NotFound, Unavailable
from app.jobs.queue import enqueue
from app.local import programs
from app.local.backups import header, private
from app.local.backups.restoring import restore
from app.local.backups.saving import save
from app.local.demo.client import Client
from app.local.pid_file import PidFile
from app.local.postgres import POSTGRESQL
from app.web import create_app
from tests.support.casework import BRUNO, TARN, a_balance, a_debt
from tests.support.office import SECRET, TOKEN, Office, working
from tests.support.waiting import until

KEPT, WAITING, ERASED = a_debt(1), a_debt(2, TARN), a_debt(3, client=BRUNO)


def pg_dump(url, *options):
    dump = [programs.locate(POSTGRESQL).with_name("pg_dump"), *options, url]
    written = subprocess.run(dump, capture_output=True, text=True, check=True).stdout
    return [line for line in written.splitlines() if not re.match(r"\\(un)?restrict ", line)]


def sql(url, statement):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


@pytest.fixture
def file(tmp_path):
    (tmp_path / "backups").mkdir()
    return tmp_path / "backups" / "sortroom.dump"


@pytest.fixture
def saved(office, database_url, file):
    office.ask(KEPT)
    save(database_url, file)
    return file.read_bytes()


def test_an_office_goes_on_where_its_backup_was_made(office, settings, database_url, new_database, file):
    office.ask(KEPT, WAITING, ERASED)
    booked_mail, erased_mail = a_balance(KEPT, "EUR 271.82"), a_balance(ERASED, "EUR 161.80")
    booked, _ = office.receive(booked_mail), office.receive(erased_mail)
    office.work()
    office.post(f"/clients/{BRUNO}/erasure", {"confirm": BRUNO})
    queued = office.receive(a_balance(WAITING, "EUR 314.15"))
    # Migrated, as after a first deploy, and with a fingerprint key of its own that must give way.
    url = new_database("migrated")
    sql(url, "UPDATE fingerprint_keys SET inner_key = 'another'")

    save(database_url, file)
    restore(url, file)

    assert pg_dump(url, "--data-only") == pg_dump(database_url, "--data-only")
    guards = (
        "SELECT pg_get_triggerdef(oid) FROM pg_trigger WHERE NOT tgisinternal AND tgenabled = 'O' ORDER BY 1"
    )
    assert sql(url, guards) == sql(database_url, guards)
    with pytest.raises(psycopg.IntegrityError):
        sql(url, "DELETE FROM bookings")
    restored = settings.model_copy(update={"database_url": url})
    with TestClient(create_app(restored)) as client:
        again = Office(client, restored)
        assert again.request("GET", f"/replies/{booked}/original").content == booked_mail
        assert again.post_mail(booked_mail).json() == {"job_id": booked, "status": "duplicate"}
        assert again.post_mail(erased_mail).json()["status"] == "ignored"
        again.work()  # a sequence that had started over would make the new booking collide
        assert again.balances() == {"Q-1": ("271.82", 1), "Q-2": ("314.15", 1)}
        assert again.job(queued)["events"][-1]["status"] == "completed"
        assert {job["id"] for job in again.every("/jobs", kind="reply")} == {booked, queued}
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


def test_the_private_database_is_restored_and_saved_whether_or_not_up_runs(
    processes, saved, file, new_database, tmp_path
):
    def run(*arguments):
        done = processes.run(*arguments, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    counts = run("restore", file, "--data-dir", "data")
    up = processes.start("app", "up", "--port", 0, "--data-dir", "data", database_url=None)
    client = Client(until(lambda: re.search(r"up at (http://[\d.]+:\d+)", up.log))[1], SECRET, TOKEN)
    client.finished_job(client.post_mail("one", a_balance(KEPT, "EUR 271.82")))
    written = run("backup", "running.dump", "--data-dir", "data")
    up.terminate()
    assert up.wait() == 0
    with private.database(tmp_path / "data") as url:
        save(url, file)

    assert counts == {"inquiries": 1, "bookings": 0, "jobs": 0}
    assert written == {"file": "running.dump", "bytes": (tmp_path / "running.dump").stat().st_size}
    assert not (tmp_path / "data/postgres/cluster/postmaster.pid").exists()
    for backup in (tmp_path / "running.dump", file):
        restore(url := new_database("template1"), backup)
        assert sql(url, "SELECT total::text FROM bookings") == [("271.82",)]


def test_a_worker_that_runs_meanwhile_takes_up_the_restored_queue(office, settings, new_database, file):
    office.ask(KEPT)
    office.receive(a_balance(KEPT, "EUR 271.82"))
    save(settings.database_url, file)
    url = new_database("migrated")

    with working(settings.model_copy(update={"database_url": url, "poll_interval_seconds": 0.02})):
        until(lambda: sql(url, "SELECT 1 FROM workers"))
        restore(url, file)

        assert until(lambda: sql(url, "SELECT total::text FROM bookings")) == [("271.82",)]


def test_a_hosts_export_of_an_older_sortroom_is_restored_by_an_ordinary_user(
    postgres, new_database, tmp_path
):
    old, url, user = new_database("template1"), new_database("template1"), f"user_{uuid4().hex}"
    command.upgrade(alembic_config(old), "0011")
    sql(old, "CREATE EXTENSION pg_stat_statements")  # only a superuser may
    sql(old, "ALTER SCHEMA public OWNER TO sortroom; COMMENT ON SCHEMA public IS NULL")
    sql(old, "INSERT INTO paused_kinds (kind, paused_by) VALUES ('article', 'someone')")
    pg_dump(old, "--format=directory", f"--file={tmp_path / 'export'}")
    sql(url, f"CREATE USER {user}; GRANT CREATE ON SCHEMA public TO {user}")

    restore(
        url.replace("postgresql://sortroom@", f"postgresql+psycopg://{user}:p%40ss@"), tmp_path / "export"
    )

    assert sql(url, "SELECT kind FROM paused_kinds") == [("article",)]
    assert sql(url, "SELECT count(*) FROM fingerprint_keys") == [(1,)]  # which a later migration makes


@pytest.mark.parametrize(
    "occupy",
    ["INSERT INTO removed_mail VALUES ('one')", "CREATE TABLE somebody_elses ()"],
)
def test_a_database_with_data_is_never_overwritten(saved, file, new_database, occupy):
    url = new_database("migrated")
    sql(url, occupy)
    before = pg_dump(url)

    with pytest.raises(Conflict, match="has data"):
        restore(url, file)

    assert pg_dump(url) == before


def test_a_reply_that_is_accepted_as_the_restore_begins_is_kept(saved, file, new_database):
    url = new_database("migrated")
    with closing(Database(url)) as db, ThreadPoolExecutor() as pool:
        with db.transaction() as tx:
            enqueue(tx, "reply", {})
            restoring = pool.submit(restore, url, file)
            until(lambda: sql(url, "SELECT 1 FROM pg_locks WHERE NOT granted") or restoring.done())

        assert isinstance(restoring.exception(), Conflict)
    assert sql(url, "SELECT count(*) FROM jobs") == [(1,)]


def test_a_bad_backup_is_explained_and_changes_nothing(saved, file, new_database, database_url):
    url = new_database("migrated")
    before = pg_dump(url)
    major = str(header.written_by(file)).encode()
    pg_dump(database_url, "--format=custom", "--table=inquiries", f"--file={file}")
    for content, complaint in [
        (file.read_bytes(), "not a whole backup"),
        (saved[:-20], "damaged or cut off"),
        (saved[:9], "not a backup"),
        (b"id,client_name\n", "not a backup"),
        (saved[:300].replace(major + b".", b"99.") + saved[300:], "from PostgreSQL 99"),
    ]:
        file.write_bytes(content)
        with pytest.raises((BadInput, Conflict), match=complaint):
            restore(url, file)

    assert pg_dump(url) == before


def test_a_restore_that_fails_midway_leaves_a_working_empty_database(saved, file, database_url, new_database):
    url = new_database("migrated")
    for database in (database_url, url):  # a clash that comes up only once the tables are made
        sql(database, "CREATE VIEW zero AS SELECT 0")
    save(database_url, file)

    with pytest.raises(Unavailable, match=r"Nothing was restored.*already exists"):
        restore(url, file)

    assert sql(url, "SELECT count(*) FROM inquiries") == [(0,)]


def test_a_failed_backup_leaves_the_earlier_one_and_no_other_file(saved, file, database_url):
    with psycopg.connect(database_url) as blocker, ThreadPoolExecutor() as pool:
        blocker.execute("LOCK workers")
        saving = pool.submit(save, database_url, file)
        dumper = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE wait_event_type = 'Lock'"
        until(lambda: sql(database_url, dumper) or saving.done())

        with pytest.raises(Unavailable, match="No backup was made"):
            saving.result()

    assert file.read_bytes() == saved
    assert list(file.parent.iterdir()) == [file]


@pytest.mark.parametrize(
    ("template", "complaint"), [("migrated", "is empty"), ("template1", "not Sortroom's")]
)
def test_the_wrong_database_does_not_replace_a_good_backup(saved, file, new_database, template, complaint):
    with pytest.raises(Conflict, match=complaint):
        save(new_database(template), file)

    assert file.read_bytes() == saved


def test_a_backup_replaces_nothing_but_a_backup(database_url, file):
    file.write_text("id,client_name\n")

    for target, complaint in [
        (file, "another name"),
        (file.parent, "not a file"),
        (file / "x", "Cannot write"),
    ]:
        with pytest.raises((BadInput, Conflict), match=complaint):
            save(database_url, target)

    assert file.read_text() == "id,client_name\n"


def test_a_mistyped_data_folder_is_not_made(tmp_path):
    with pytest.raises(NotFound, match="--data-dir"), private.database(tmp_path / "typo"):
        pass

    assert not (tmp_path / "typo").exists()


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_root_leaves_another_users_data_folder_alone(tmp_path):
    (tmp_path / "postgres/cluster").mkdir(parents=True)
    (tmp_path / "postgres/lock").touch()
    os.chown(tmp_path / "postgres/lock", 12345, 12345)

    with pytest.raises(Forbidden, match="another user's"), private.database(tmp_path):
        pass


def test_another_applications_dump_is_not_replaced(office, database_url, new_database, file):
    office.ask(KEPT)
    sql(hotel := new_database("template1"), "CREATE TABLE alembic_version (); CREATE TABLE bookings ()")
    pg_dump(hotel, "--format=custom", f"--file={file}")
    before = file.read_bytes()

    with pytest.raises(Conflict, match="another name"):
        save(database_url, file)

    assert file.read_bytes() == before


def test_a_leftover_server_that_will_not_end_is_not_taken_for_a_running_up(tmp_path, monkeypatch):
    def stuck(*_):
        raise Conflict("An earlier PostgreSQL still runs")

    (tmp_path / "postgres/cluster").mkdir(parents=True)
    (tmp_path / "postgres/cluster/PG_VERSION").write_text(
        str(programs.major_version(programs.locate(POSTGRESQL)))
    )
    monkeypatch.setattr(PidFile, "clear_leftovers", stuck)

    with pytest.raises(Conflict, match="still runs"), private.database(tmp_path):
        pass
