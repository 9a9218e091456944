"""The cost of a claim in a long-used table, against one that holds only the rows being claimed."""

import time
from contextlib import ExitStack, closing
from statistics import median
from uuid import uuid4

from app import db
from app.jobs.states import Status
from app.jobs.store import leases
from app.jobs.worker import service
from benchmarks.queue.figures import Figures, Rounds, Target
from benchmarks.queue.stage import Spoilt, Stage

FINISHED = 1_000_000
WAITING = 100_000
CLAIMS = 500
KIND = "reply"

# The wait for the disk is the same for both tables, and could hide a slower statement.
_COMMITS = {"ms": "on", "ms without fsync": "off"}


def _seed(stage: Stage, *, finished: int, waiting: int) -> None:
    """Ids rise with age, as real ones do. The triggers are skipped, and each job gets a single event."""
    db.migrate(stage.database_url)
    stage.sql(f"""
        SET session_replication_role = replica;
        INSERT INTO jobs (id, kind, key, payload, status, scheduled_at)
        SELECT lpad(to_hex(n), 32, '0')::uuid, '{KIND}', 'zendesk:' || n, '{{"source": "zendesk"}}',
               CASE WHEN n <= {finished} THEN 'completed' ELSE 'queued' END,
               now() - interval '30 days' + n * interval '1 second'
        FROM generate_series(1, {finished + waiting}) AS n;
        INSERT INTO job_events (job_id, status) SELECT id, status FROM jobs
    """)
    stage.sql("VACUUM ANALYZE")
    stage.sql("CHECKPOINT")


def _timed_claim(database: db.Database) -> float:
    worker_id = uuid4()
    with database.statements() as connection:
        began = time.perf_counter()
        job = leases.send_claim(connection, leases.Wanted(worker_id, [KIND], lane="replies")).fetchone()
        took = time.perf_counter() - began
        if job is None:
            raise Spoilt("A claim found no job. Ask for fewer runs.")
        leases.finish(connection, job, leases.End(Status.COMPLETED))
    return took


def _round(servers: Stage, full: Stage) -> dict[str, Figures]:
    figures: dict[str, Figures] = {"full": {}, "empty": {}}
    for unit, commit in _COMMITS.items():
        session = service.SESSION | {"synchronous_commit": commit}
        with servers.fresh() as empty, ExitStack() as stack:
            _seed(empty, finished=0, waiting=CLAIMS)
            tables = [
                stack.enter_context(closing(db.Database(stage.database_url, session=session)))
                for stage in (full, empty)
            ]
            pairs = [[_timed_claim(table) for table in tables] for _ in range(CLAIMS)]
        for name, seconds in zip(figures, zip(*pairs, strict=True), strict=True):
            figures[name][unit] = median(seconds) * 1000
    return figures


def measure(servers: Stage, runs: int) -> tuple[Rounds, list[Target]]:
    with servers.fresh() as full:
        _seed(full, finished=FINISHED, waiting=WAITING)
        rounds = Rounds(_round(servers, full) for _ in range(runs))
    return rounds, [
        Target(f"{unit}, full / empty", rounds.ratio("full", "empty", unit), "at most", 1.2)
        for unit in _COMMITS
    ]
