"""A worker, put together: runner, poller and heartbeat around Dramatiq's threads, and their shutdown."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterable

import dramatiq
import structlog

from app.db import Database
from app.jobs.attempt import JobKind
from app.jobs.broker import Broker, RedisWakeUps, Waker
from app.jobs.shutdown import Shutdown
from app.jobs.store import leases
from app.jobs.store.counters import Counters
from app.jobs.store.upkeep import Survey
from app.jobs.worker import actor
from app.jobs.worker.executor import Executor
from app.jobs.worker.heartbeat import Heartbeat
from app.jobs.worker.poller import Poller
from app.jobs.worker.runner import Runner
from app.jobs.worker.slots import Slots
from app.settings import Settings

# `--drain` stays for a job that is due this soon, such as one that waits for quota.
DRAIN_HORIZON_SECONDS = 60
DRAIN_POLL_SECONDS = 0.05
# How often Dramatiq's idle threads look up, and so how long they take to stop.
DRAMATIQ_TICK_MS = 50

SESSION = {
    # A worker frozen inside a transaction would keep its job's row locked against rescue.
    "idle_in_transaction_session_timeout": f"{leases.LEASE.total_seconds():.0f}s",
    # A plan made while the queue was empty is kept when a burst has filled it.
    "enable_seqscan": "off",
    # PostgreSQL would plan the claim afresh each time, which takes longer than running it.
    "plan_cache_mode": "force_generic_plan",
}

log = structlog.get_logger()


class Service:
    def __init__(
        self,
        settings: Settings,
        broker: Broker,
        shutdown: Shutdown,
        kinds: Iterable[JobKind],
        *,
        slots: int,
        drain: bool = False,
    ) -> None:
        url, by_name = settings.require_database(), {kind.name: kind for kind in kinds}
        self._shutdown = shutdown
        self._drain = drain
        self._db = Database(url, connections=slots + 1, session=SESSION)
        # Apart, so that jobs which hold every connection cannot make their own leases lapse.
        self._upkeep_db = Database(url, connections=2, session=SESSION)
        self._counters = Counters()
        self._slots = Slots(slots)
        self._poller = Poller(self._upkeep_db, by_name, self._counters, settings.poll_interval_seconds)
        self._waker = Waker(broker, fallback=lambda: self._runner.start_turn())
        self._runner: Runner = Runner(
            db=self._db,
            kinds=by_name,
            executor=Executor(settings, self._db, by_name, self._counters, self._poller.due_in),
            slots=self._slots,
            shutdown=shutdown,
            job_timeout=settings.job_timeout_seconds,
            wake=self._waker.wake,
        )
        self._heartbeat = Heartbeat(self._upkeep_db, self._runner, self._counters)
        actor.declare(broker, self._runner.start_turn)
        if isinstance(broker, RedisWakeUps):
            broker.wait_for_room = self._wait_for_room

    def start(self, worker: dramatiq.Worker) -> None:
        """Call this before the Dramatiq worker starts."""
        worker.queue_prefetch = worker.worker_threads
        worker.worker_timeout = DRAMATIQ_TICK_MS
        self._shutdown.waits_for(self)
        self._shutdown.on_cleanup(self._stop)
        threading.Thread(target=self._heartbeat.run, name="heartbeat", daemon=True).start()
        threading.Thread(target=self._poller.run, args=(self._act_on,), name="poller", daemon=True).start()
        log.info(
            "worker started", worker_id=str(self._runner.worker_id), slots=self._slots.size, pid=os.getpid()
        )

    def running(self) -> int:
        return len(self._runner.running())

    def wait_until_idle(self, timeout: float) -> bool:
        return self._slots.wait_until_at_most(0, timeout)

    def put_back(self) -> None:
        running = self._runner.running()
        try:
            with self._upkeep_db.statements() as connection:
                count = leases.put_back(connection, self._runner.worker_id)
        finally:
            for turn, attempt in running:
                self._runner.abandon(turn, attempt)
            for turn in self._slots.turns:
                self._slots.release(turn)
        self._counters.add("shutdown_jobs_put_back_total", count)
        log.warning("jobs put back", count=count, job_ids=[str(attempt.job.id) for _, attempt in running])

    def _wait_for_room(self, timeout: float) -> bool:
        if self._shutdown.requested:
            time.sleep(timeout)  # a draining worker leaves every message to the others
        return self._slots.wait_for_room(timeout) and not self._shutdown.requested

    def _act_on(self, survey: Survey) -> None:
        if survey.any_suspect:
            self._slots.clear_for_suspects()
        if survey.any_queued:
            self._waker.wake()
        if self._drain:
            due_soon = survey.next_due_in is not None and survey.next_due_in < DRAIN_HORIZON_SECONDS
            if not (survey.any_queued or survey.any_running or due_soon):
                self._shutdown.request("the queue is empty")
            self._poller.due_in(DRAIN_POLL_SECONDS)

    def _stop(self) -> None:
        self._poller.stop()
        self._waker.close()
        self._counters.observe("shutdown_duration_seconds", self._shutdown.elapsed)
        try:
            self._heartbeat.sign_off()
        finally:
            self._db.close()
            self._upkeep_db.close()


def start(
    settings: Settings, broker: Broker, shutdown: Shutdown, kinds: Iterable[JobKind], *, drain: bool = False
) -> None:
    """Run a worker in this process until `shutdown` has run."""
    worker = dramatiq.Worker(broker, worker_threads=settings.concurrent_jobs)
    shutdown.on_cleanup(lambda: worker.stop(timeout=1000))
    Service(settings, broker, shutdown, kinds, slots=settings.concurrent_jobs, drain=drain).start(worker)
    worker.start()


class UnderDramatiq(dramatiq.Middleware):
    """Runs the service in a process of the `dramatiq` command, whose `--threads` are the slots."""

    def __init__(
        self,
        settings: Settings,
        broker: Broker,
        kinds: Iterable[JobKind],
        alongside: Callable[[Settings, Broker, Shutdown], None],
    ) -> None:
        self._alongside = alongside
        self._settings = settings
        self._broker = broker
        self._kinds = kinds
        self._shutdown = Shutdown(settings.shutdown_timeout)

    def before_worker_boot(self, broker: dramatiq.Broker, worker: dramatiq.Worker) -> None:
        if callable(end_main_loop := signal.getsignal(signal.SIGTERM)):
            self._shutdown.install(tell_host=lambda: end_main_loop(signal.SIGTERM, None))
        Service(self._settings, self._broker, self._shutdown, self._kinds, slots=worker.worker_threads).start(
            worker
        )
        self._alongside(self._settings, self._broker, self._shutdown)

    def before_worker_shutdown(self, broker: dramatiq.Broker, worker: dramatiq.Worker) -> None:
        self._shutdown.run()
