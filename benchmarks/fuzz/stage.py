"""A web process on loopback with a private, seeded database, and the judge of its answers."""

import os
import re
from collections import Counter
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg

from app import logs
from app.db import Database, migrate
from app.kinds import job_kinds
from app.local.postgres import Postgres
from app.replies.accept import KIND
from app.settings import Settings
from tests.support import edges, people
from tests.support.office import SECRET, TOKEN, drain
from tests.support.processes import Processes

PATIENCE_SECONDS = 10
# Only so that documents are accepted. The web process never calls a model, and no worker has these.
_A_MODEL = {"llm_provider": "openai", "llm_model": "none", "openai_api_key": "none"}
_UNFINISHED = "finished_at IS NULL"
_HOLDS_AN_ADDRESS = """EXISTS (SELECT FROM job_files WHERE job_id = jobs.id AND
    (position('://' IN chunk) > 0 OR (payload->>'source' = 'zendesk' AND position('url' IN chunk) > 0)))"""


class Stage:
    def __init__(self, db, processes):
        self._db, self._settings = db, processes.settings
        self.web, office = processes.web(**_A_MODEL, openai_base_url="http://127.0.0.1:9")
        self.client = office.client
        self.client.timeout = PATIENCE_SECONDS
        self.known = edges.seed(office)
        self.as_a_program, self.as_a_person = office.auth, self._sign_in()
        self.statuses, self.faults, self.checked, self.accepted, self.worked = Counter(), {}, 0, 0, 0
        self._promised = set()
        self._restore = _snapshot(db)

    def judge(self, operation, request, status, content):
        self.statuses[status] += 1
        if status >= 500:
            self.fault(operation, f"{status} {content[:70]!r}", request)
        elif operation.startswith("POST") and (job := re.match(rb'\{"job_id":"([\w-]+)"', content)):
            self._promised.add(job[1].decode())

    def fault(self, operation, what, request=""):
        if (operation, what) not in self.faults:
            self.faults[operation, what] = request
            print(f"FAULT {operation}: {what}\n      {request!s:.400}", flush=True)

    def settle(self, operation):
        """Every job that was promised is there, and every reply is read. Then all is as it was seeded."""
        if self._promised:
            self._work(operation)
        self._db.execute(self._restore)

    def _work(self, operation):
        db = self._db
        stored = {job for (job,) in db.execute("SELECT id::text FROM jobs")}
        for job in self._promised - stored:
            self.fault(operation, "a job was lost", job)
        self.accepted += len(self._promised)
        # Generated input names addresses, which no worker may ever see.
        db.execute(f"DELETE FROM jobs WHERE {_UNFINISHED} AND (kind <> %s OR {_HOLDS_AN_ADDRESS})", [KIND])
        self.worked += db.execute(f"SELECT count(*) FROM jobs WHERE {_UNFINISHED}").fetchone()[0]
        drain(self._settings, [kind for kind in job_kinds(self._settings) if kind.name == KIND])
        original = "(SELECT chunk FROM job_files WHERE job_id = jobs.id AND name = 'original' LIMIT 1)"
        ended_badly = f"SELECT error, {original} FROM jobs WHERE status = 'failed' OR {_UNFINISHED}"
        for error, sent in db.execute(ended_badly):
            self.fault(operation, f"a reply was not read: {error}", sent)
        self._promised.clear()

    def _sign_in(self):
        with closing(Database(self._settings.database_url)) as db:
            people.add_user(db, people.ADMINISTRATOR, "administrator")
        people.submit(self.client, people.ADMINISTRATOR)
        token = re.search(r'"csrf-token" content="(.*?)"', self.client.get("/account").text)[1]
        cookies = "; ".join(f"{name}={value}" for name, value in self.client.cookies.items())
        self.known["csrf_token"] = self.client.cookies["sortroom_form"]
        self.client.cookies.clear()
        return {"cookie": cookies, "x-csrf-token": token}


def _snapshot(db):
    """Gives the statements that put every row back, which is far quicker than a new database."""
    tables = db.execute(
        """SELECT table_name, string_agg(quote_ident(column_name), ', ')
        FROM information_schema.columns JOIN information_schema.tables USING (table_schema, table_name)
        WHERE table_schema = 'public' AND table_type = 'BASE TABLE' AND is_generated = 'NEVER' GROUP BY 1"""
    ).fetchall()
    db.execute("CREATE SCHEMA seeded")
    statements = ["SET LOCAL session_replication_role = replica"]  # so that no trigger objects
    for table, columns in tables:
        db.execute(f"CREATE TABLE seeded.{table} AS SELECT {columns} FROM {table}")
        statements += [f"DELETE FROM {table}"]
        statements += [f"INSERT INTO {table} ({columns}) OVERRIDING SYSTEM VALUE TABLE seeded.{table}"]
    return "; ".join(statements)


@contextmanager
def stage():
    for name in Settings.model_fields:  # Nothing may reach the developer's own servers.
        os.environ.pop(name.upper(), None)
    with (
        TemporaryDirectory(prefix="sortroom-fuzz-") as folder,
        Postgres(Path(folder), durable=False) as postgres,
        psycopg.connect(postgres.url, autocommit=True) as db,
    ):
        migrate(postgres.url)
        given = {"webhook_secret": SECRET, "api_token": TOKEN, "log_level": "warning", "max_retries": 0}
        logs.configure(settings := Settings(_env_file=None, database_url=postgres.url, **given))
        with Processes(settings, Path(folder), os.environ) as processes:
            yield (on := Stage(db, processes))
            for trace in dict.fromkeys(
                str(one["traceback"][-4:]) for one in on.web.events("Exception in ASGI application\n")
            ):
                print(trace)
