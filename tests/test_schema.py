import json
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


def test_facts_from_before_the_forms_are_reviewed(new_database):
    url = new_database("template1")
    command.upgrade(alembic_config(url), "0014")
    lines = ["Our ref: HR-55120", "", "Uferbank, BLZ 10020030", "Konto 4711081500"]
    shown = {"parts": [{"name": "body", "sheets": [{"lines": [[[{"text": line}]] for line in lines]}]}]}
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("""
            INSERT INTO inquiries VALUES ('Q', 'Imke', '', '', '', '', NULL, '', 'claim_request', NULL, '');
            INSERT INTO jobs (id, kind, status, payload) VALUES (gen_random_uuid(), 'reply', 'queued', '{}');
            SET session_replication_role = replica;
            UPDATE jobs SET status = 'completed', finished_at = now(),
                result = '{"candidates": [{"signals": ["learned_reference"]}]}';
            RESET session_replication_role;
            INSERT INTO bookings (inquiry_id, job_id, kind, as_of, evidence, message_id, received_at)
                SELECT 'Q', id, 'settlement_accepted', now(), '[]', '', now() FROM jobs;
            INSERT INTO reviews (id, job_id, reading, message_id, dated, received_at)
                SELECT id, id, '{"claims": []}', '', now(), now() FROM jobs;
            INSERT INTO learned_facts (review_id, inquiry_id, sender, reference, written, taught_by)
                SELECT id, 'Q', 'harrow.example', lower(replace(written, '-', '')), written, ''
                FROM reviews, unnest(
                    ARRAY['HR-55120', 'HR-55120', '4711081500', 'DE42298985430263810433', NULL, NULL]
                ) AS written
        """)
        connection.execute(
            "INSERT INTO job_files SELECT id, 'facsimile', 0, %s FROM jobs", [json.dumps(shown).encode()]
        )

        migrate(url)

        facts = connection.execute("SELECT written FROM learned_facts ORDER BY id").fetchall()
        assert facts == [("HR-55120",), (None,)]
        assert connection.execute("SELECT status FROM jobs").fetchall() == [("queued",)]


def test_jobs_from_before_the_lanes_find_theirs(new_database):
    url = new_database("template1")
    command.upgrade(alembic_config(url), "0014")
    add = "INSERT INTO jobs (id, kind, status, payload) VALUES (gen_random_uuid(), %s, 'queued', %s)"
    with psycopg.connect(url, autocommit=True) as connection:
        for kind, payload in (("reply", "{}"), ("delivery", '{"destination": "smtp"}'), ("document", "{}")):
            connection.execute(add, (kind, payload))
        connection.execute("UPDATE jobs SET status = 'cancelled' WHERE kind = 'reply'")

        migrate(url)
        connection.execute(add, ("delivery", '{"destination": "callback"}'))
        connection.execute("UPDATE jobs SET status = 'queued' WHERE kind = 'reply'")

        lanes = connection.execute("SELECT kind, lane FROM jobs ORDER BY lane").fetchall()
    assert lanes == [
        ("document", "bulk"),
        ("delivery", "callback"),
        ("reply", "replies"),
        ("delivery", "smtp"),
    ]
