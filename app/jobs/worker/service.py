"""A worker, put together: runner, poller and heartbeat around Dramatiq's threads, and their shutdown."""

import multiprocessing
import os
import re
import signal
import threading
from collections.abc import Callable, Collection, Iterable
from functools import partial

import dramatiq
import structlog

from app.db import Database
from app.errors import BadInput
from app.jobs.attempt import JobKind
from app.jobs.broker import Broker, Waker
from app.jobs.lanes import CONTROL, SCANS, Lane
from app.jobs.shutdown import Shutdown
from app.jobs.store import leases
from app.jobs.store.counters import Counters
from app.jobs.store.upkeep import Survey
from app.jobs.worker import actors
from app.jobs.worker.executor import Alerts, Executor
from app.jobs.worker.heartbeat import Heartbeat
from app.jobs.worker.poller import Poller
from app.jobs.worker.runner import Runner
from app.jobs.worker.slots import Slots
from app.settings import Settings

# `--drain` stays for a job that is due this soon, such as one that waits for quota.
DRAIN_HORIZON_SECONDS = 60
DRAIN_POLL_SECONDS = 0.05
# How often Dramatiq's idle threads look up, and so how long they take to stop.
DRAMATIQ_TICK_MS = 250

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
    """Declares the actors at once. The rest waits for `start`, which knows the slots and the queues."""

    def __init__(
        self, settings: Settings, broker: Broker, shutdown: Shutdown, kinds: Iterable[JobKind], alerts: Alerts
    ) -> None:
        self._settings, self._broker, self._shutdown, self._alerts = settings, broker, shutdown, alerts
        self._kinds = {kind.name: kind for kind in kinds}
        self._counters = Counters()
        # Apart, so that jobs which hold every connection cannot make their own leases lapse.
        self._upkeep_db = Database(settings.require_database(), connections=2, session=SESSION)
        self._poller = Poller(
            self._upkeep_db, self._kinds, self._counters, alerts, settings.poll_interval_seconds
        )
        actors.declare(settings, broker, self._take_turn, poll=lambda: self._poller.due_in(0))
        for kind in self._kinds.values():
            kind.declare_actors(settings, broker, self._take_turn)
        declared = (broker.get_actor(name) for name in sorted(broker.get_declared_actors()))
        self.lanes = {one.queue_name: Lane.of(one) for one in declared if "retry_when" in one.options}

    def start(self, worker: dramatiq.Worker, queues: Collection[str], *, drain: bool = False) -> None:
        """Serve these lanes, with the worker's threads as slots. Call this before the worker starts."""
        if unknown := set(queues) - {*self.lanes, CONTROL}:
            known = ", ".join(sorted(self.lanes))
            raise BadInput(f"There is no queue {min(unknown)}. Give --queues some of: {known}.")
        settings, shutdown, size = self._settings, self._shutdown, worker.worker_threads
        served = [lane for name, lane in self.lanes.items() if name in queues]
        self._drain = drain
        self._broker.gate = self._slots = Slots(size, served, lambda: shutdown.requested)
        self._waker = Waker(self._broker)
        self._db = Database(settings.require_database(), connections=size + 1, session=SESSION)
        self._runner = Runner(
            db=self._db,
            kinds=self._kinds,
            executor=Executor(
                self._db, self._kinds, self.lanes, self._counters, self._alerts, self._poller.due_in
            ),
            slots=self._slots,
            shutdown=shutdown,
            job_timeout=settings.job_timeout_seconds,
            wake=self._wake,
        )
        self._heartbeat = Heartbeat(self._upkeep_db, self._runner, self._counters)
        worker.consumer_whitelist = {*queues, CONTROL}
        worker.worker_threads += 1  # for the messages that need no slot
        worker.worker_timeout = DRAMATIQ_TICK_MS
        shutdown.waits_for(self)
        shutdown.on_cleanup(self._stop)
        polling = (self.lanes, self._heartbeat.is_steady, self._act_on)
        threading.Thread(target=self._heartbeat.run, name="heartbeat", daemon=True).start()
        threading.Thread(target=self._poller.run, args=polling, name="poller", daemon=True).start()
        worker_id = str(self._runner.worker_id)
        log.info("worker started", worker_id=worker_id, slots=size, lanes=self._slots.lanes, pid=os.getpid())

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
            self._runner.abandon_all()
        self._counters.add("shutdown_jobs_put_back_total", count)
        log.warning("jobs put back", count=count, job_ids=[str(attempt.job.id) for attempt in running])

    def _take_turn(self, lane: str) -> None:
        self._runner.take_turn(lane)

    def _wake(self, lane: str) -> None:
        if lane in self.lanes:
            self._waker.wake(self.lanes[lane].wake_up)

    def _act_on(self, survey: Survey) -> None:
        self._slots.note_suspects(survey.with_suspects)
        for lane in survey.due:
            self._wake(lane)
        if self._drain:
            is_busy = not {*survey.due, *survey.running}.isdisjoint(self._slots.lanes)
            due_soon = survey.next_due_in is not None and survey.next_due_in < DRAIN_HORIZON_SECONDS
            if not (is_busy or due_soon):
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
    settings: Settings,
    broker: Broker,
    shutdown: Shutdown,
    kinds: Iterable[JobKind],
    alerts: Alerts,
    *,
    queues: Collection[str] = (),
    drain: bool = False,
) -> None:
    """Run a worker in this process until `shutdown` has run. By default it serves every lane."""
    worker = dramatiq.Worker(broker, worker_threads=settings.concurrent_jobs)
    service = Service(settings, broker, shutdown, kinds, alerts)
    shutdown.on_cleanup(
        partial(worker.stop, timeout=0)
    )  # By then its threads are idle, and end by themselves.
    service.start(worker, queues or service.lanes, drain=drain)
    worker.start()


class UnderDramatiq(dramatiq.Middleware):
    """Runs the service in a process of the `dramatiq` command, whose `--threads` are the slots."""

    def __init__(
        self,
        settings: Settings,
        broker: Broker,
        kinds: Iterable[JobKind],
        alerts: Alerts,
        alongside: Callable[[Settings, Broker, Shutdown], None],
    ) -> None:
        self._shutdown = Shutdown(settings.shutdown_timeout)
        self._service = Service(settings, broker, self._shutdown, kinds, alerts)
        self._alongside = partial(alongside, settings, broker, self._shutdown)

    def before_worker_boot(self, broker: dramatiq.Broker, worker: dramatiq.Worker) -> None:
        if callable(end_main_loop := signal.getsignal(signal.SIGTERM)):
            self._shutdown.install(tell_host=lambda: end_main_loop(signal.SIGTERM, None))
        try:
            self._service.start(worker, worker.consumer_whitelist or self._default_queues())
        except BadInput as error:
            raise SystemExit(f"sortroom: {error}") from None
        self._alongside()

    def before_worker_shutdown(self, broker: dramatiq.Broker, worker: dramatiq.Worker) -> None:
        self._shutdown.run()

    def _default_queues(self) -> set[str]:
        """The command's processes share one machine's memory, so only the first reads scans."""
        is_a_later_one = re.fullmatch(r"Process-(?!1$)\d+", multiprocessing.current_process().name)
        return self._service.lanes.keys() - ({SCANS} if is_a_later_one else set())
