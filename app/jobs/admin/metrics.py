"""Prometheus metrics, read from the database, so that any web process speaks for all workers."""

import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate

import sqlalchemy as sa
from prometheus_client import Metric
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from app.db import Database
from app.jobs.admin import control, lanes
from app.jobs.states import Status
from app.jobs.store.counters import BUCKETS
from app.jobs.store.tables import counters, jobs

# The count of jobs is kept for a hundred times as long as it took, up to this.
MAX_CACHE_SECONDS = 30

_COUNTERS = {
    "poll_iterations": "Polls by all workers.",
    "poll_errors": "Polls that failed.",
    "jobs_polled": "Jobs claimed.",
    "job_outcomes": "Attempts by how they ended.",
    "lane_jobs_done": "Jobs that ran to their end, by lane.",
    "job_crashes": "Leases that lapsed because a worker died or froze.",
    "shutdown_jobs_put_back": "Jobs that were still running when a shutdown ran out of time.",
}
_HISTOGRAMS = {
    "job_wait_seconds": "From the time a job was due until it was claimed.",
    "job_run_seconds": "From the claim until the attempt ended.",
    "shutdown_duration_seconds": "From the signal until the worker signed off.",
}

# Every count has an index to itself. The completed jobs have none, and are what is left of the whole.
_COUNTED = [None, *(status for status in Status if status is not Status.COMPLETED)]
_SIZES = sa.select(
    *(
        sa.select(sa.func.count()).select_from(jobs).where(control.matching(None, status)).scalar_subquery()
        for status in _COUNTED
    )
)

_Samples = list[tuple[dict[str, str], float]]


class JobMetrics(Collector):
    def __init__(self, db: Database) -> None:
        self._db = db
        self._sizes: dict[Status | None, int] = {}
        self._sizes_expire = 0.0
        self._lock = threading.Lock()

    def collect(self) -> Iterator[Metric]:
        with self._db.statements() as connection:
            yield from self._queue(connection)
            yield from _lanes(connection)
            yield from _workers(connection)
            yield from _totals(connection)

    def _queue(self, connection: sa.Connection) -> Iterator[Metric]:
        with self._lock:
            if (began := time.monotonic()) >= self._sizes_expire:
                whole, *others = connection.execute(_SIZES).one()
                self._sizes = dict(zip(_COUNTED[1:], others, strict=True))
                self._sizes[Status.COMPLETED] = whole - sum(others)
                self._sizes_expire = began + min(100 * (time.monotonic() - began), MAX_CACHE_SECONDS)
        sizes = GaugeMetricFamily("job_queue_size", "Jobs by status.", labels=["status"])
        for status in Status:
            sizes.add_metric([status], self._sizes.get(status, 0))
        yield sizes
        paused = GaugeMetricFamily("job_kind_paused", "1 for each kind that is paused.", labels=["kind"])
        for pause in control.pauses(connection):
            paused.add_metric([pause.kind], 1)
        yield paused


def _lanes(connection: sa.Connection) -> Iterator[Metric]:
    in_use = lanes.in_use(connection)
    oldest = max((lane.oldest_due_seconds for lane in in_use), default=0)
    yield GaugeMetricFamily(
        "oldest_due_job_age_seconds", "How long a job has been due. Not if paused.", oldest
    )
    due = GaugeMetricFamily("lane_due_jobs", "Jobs that could run now.", labels=["lane"])
    age = GaugeMetricFamily(
        "lane_oldest_due_job_age_seconds", "The longest wait among them.", labels=["lane"]
    )
    down = GaugeMetricFamily("lane_down", "1 while the lane's server counts as down.", labels=["lane"])
    for lane in in_use:
        due.add_metric([lane.name], lane.due)
        age.add_metric([lane.name], lane.oldest_due_seconds)
        down.add_metric([lane.name], lane.outage is not None)
    yield from (due, age, down)


def _workers(connection: sa.Connection) -> Iterator[Metric]:
    workers = control.live_workers(connection)
    uptime = GaugeMetricFamily("worker_uptime_seconds", "Time since the worker started.", labels=["worker"])
    memory = GaugeMetricFamily("worker_memory_bytes", "The worker's resident memory.", labels=["worker"])
    for worker in workers:
        name = f"{worker.host}:{worker.pid}"
        uptime.add_metric([name], (worker.seen_at - worker.started_at).total_seconds())
        memory.add_metric([name], worker.memory_bytes)
    yield from (
        GaugeMetricFamily("workers_alive", "Workers with a recent heartbeat.", len(workers)),
        uptime,
        memory,
    )


def _totals(connection: sa.Connection) -> Iterator[Metric]:
    stored: defaultdict[str, _Samples] = defaultdict(list)
    for name, labels, value in connection.execute(counters.select().order_by(*counters.primary_key)):
        stored[name].append((labels, value))
    for name, meaning in _COUNTERS.items():
        metric = Metric(name, meaning, "counter")
        for labels, value in stored[f"{name}_total"] or [({}, 0)]:
            metric.add_sample(f"{name}_total", labels, value)
        yield metric
    for name, meaning in _HISTOGRAMS.items():
        yield _histogram(name, meaning, buckets=stored[name], sums=stored[f"{name}_sum"])


def _histogram(name: str, meaning: str, *, buckets: _Samples, sums: _Samples) -> Metric:
    metric = Metric(name, meaning, "histogram")
    for labels, total in sums:
        own = [sum(n for found, n in buckets if found == labels | {"le": str(bound)}) for bound in BUCKETS]
        for bound, count in zip(BUCKETS, accumulate(own), strict=True):
            metric.add_sample(f"{name}_bucket", labels | {"le": floatToGoString(bound)}, count)  # type: ignore[no-untyped-call]
        metric.add_sample(f"{name}_count", labels, sum(own))
        metric.add_sample(f"{name}_sum", labels, total)
    return metric
