from concurrent.futures import ThreadPoolExecutor

import psycopg
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from app.db import alembic_config, migrate
from app.schema import metadata
from tests.support.processes import ROOT


def test_migrations_and_models_agree(db):
    with db.statements() as connection:
        migrated = MigrationContext.configure(connection, opts={"compare_server_default": True})
        assert compare_metadata(migrated, metadata) == []


def test_migrations_that_start_together_all_succeed(processes, new_database):
    empty = new_database("template1")
    alembic = processes.start("alembic", "-c", ROOT / "alembic.ini", "upgrade", "head", database_url=empty)
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda _: processes.run("migrate", database_url=empty), range(2)))

    assert [alembic.wait(), *(run.returncode for run in runs)] == [0, 0, 0]
    assert processes.call("jobs", "list", database_url=empty).returncode == 0


def test_a_database_without_the_schema_names_the_remedy(processes, new_database):
    run = processes.run("jobs", "list", database_url=new_database("template1"))

    assert run.returncode == 1
    assert "sortroom migrate" in run.stderr


def test_mail_from_before_the_daily_counts_is_counted(new_database):
    url = new_database("template1")
    command.upgrade(alembic_config(url), "0013")
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("""
            INSERT INTO jobs (id, kind, status, payload) VALUES (gen_random_uuid(), 'reply', 'queued', '{}');
            INSERT INTO replies SELECT id, '2026-03-01 23:30-02', 'booked', '', '', '', '', '' FROM jobs
        """)

        migrate(url)

        counts = connection.execute("SELECT day::text, what, count FROM daily_counts").fetchall()
    assert counts == [("2026-03-02", "booked", 1)]
