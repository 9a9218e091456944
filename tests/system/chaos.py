"""Send replies, with duplicates, while workers are killed, frozen and stopped, Redis is wiped and
PostgreSQL is restarted. Then check that each was booked exactly once.

    python -m tests.system.chaos [--replies 5000] [--seed 1] [--without-lease-guard]

The seed fixes the replies and the order and victims of the faults. Their timing is the machine's.
"""

import argparse
import os
import random
import signal
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, nullcontext, redirect_stdout
from datetime import UTC, datetime
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import redis
import sqlalchemy as sa

from app.db import Database, migrate
from app.jobs.store.tables import jobs
from app.local.postgres import Postgres
from app.settings import Settings
from tests.support.office import SECRET, TOKEN, a_statement, an_inquiry
from tests.support.processes import Processes
from tests.support.queue import Queue
from tests.support.redis_server import RedisServer
from tests.support.waiting import until

FAULTS = ("kill", "freeze", "terminate", "wipe_redis", "restart_postgres")
WORKERS = [("app", "worker"), ("dramatiq", "app.worker", "--processes", 1, "--threads", 4)]
UNGUARDED = [("tests.support.faulty_worker", "has_no_lease_guard")] * 2
# The senders stay this far ahead of the workers: there is always work in hand, and always more coming.
BACKLOG = 60


class Chaos(ExitStack):
    def __init__(self, folder, seed, commands=WORKERS):
        super().__init__()
        self.random = random.Random(seed)
        self.postgres = self.enter_context(Postgres(folder / "postgres"))
        self.redis = self.enter_context(RedisServer(folder / "redis"))
        migrate(self.postgres.url)
        urls = {"database_url": self.postgres.url, "redis_url": self.redis.url}
        settings = Settings(_env_file=None, webhook_secret=SECRET, api_token=TOKEN, **urls)
        self.queue = Queue(self.enter_context(closing(Database(self.postgres.url))))
        self.processes = self.enter_context(Processes(settings, folder, {"PATH": os.environ["PATH"]}))
        self.workers = {self.processes.start(*command): command for command in commands}
        self.all_workers = list(self.workers)
        _, self.office = self.processes.web()
        self.frozen = []
        self.struck = []
        self.killed_at = {}
        self.restarted_at = []
        self.allowed = BACKLOG

    def run(self, replies, faults):
        """What went wrong, which should be nothing."""
        totals = {number: f"{self.random.randrange(100, 999)}.{number % 100:02}" for number in range(replies)}
        self.office.ask(*(an_inquiry(number, client_name=a_name(number)) for number in totals))
        mails = [
            a_statement(total, n).replace(b"Imke Sandvoss", a_name(n).encode()) for n, total in totals.items()
        ]
        sends = sorted([*range(replies), *self.random.choices(range(replies), k=replies // 5)])

        with ThreadPoolExecutor(4) as senders:
            try:
                receipts = senders.map(lambda number: self.send(number, mails[number]), sends)
                for position, fault in enumerate(faults, 1):
                    self.reach((replies - 2 * BACKLOG) * position // len(faults))
                    getattr(self, fault)()
                self.reach(replies)
                job_ids = set(receipts)
            finally:
                self.allowed = replies  # or a sender would wait for ever
        self.thaw()
        for worker in self.workers:
            worker.wait_for("worker started")
            worker.terminate()
        return self.audit(totals, job_ids)

    def send(self, number, mail):
        until(lambda: number < self.allowed, 600)
        answer = until(lambda: (got := self.office.post_mail(mail)).status_code != 503 and [got])[0]
        return answer.raise_for_status().json()["job_id"]

    def reach(self, finished):
        def reached():
            self.thaw()
            now = self.queue.count(jobs.c.finished_at.is_not(None))
            self.allowed = max(self.allowed, now + BACKLOG)
            return now >= finished

        until(reached, 600)

    def strike(self, number):
        """Signal a worker, as a rule in the middle of a job. Returns it, and the jobs that it held."""
        worker = self.random.choice(list(self.workers))
        worker_id = worker.wait_for("worker started")["worker_id"]
        holds = jobs.c.status == "processing", jobs.c.worker_id == worker_id
        at_any_point = len(self.all_workers) > 4 and self.random.random() < 0.5
        with nullcontext() if at_any_point else self.queue.replies_held_up():
            self.allowed += BACKLOG // 4  # fresh work, in case the workers have caught up
            until(lambda: self.queue.count(*holds) and (at_any_point or self.all_are_held_up()))
            worker.signal_group(number)
            self.struck.append(worker_id)
            held = self.queue.do(lambda tx: tx.scalars(sa.select(jobs.c.id).where(*holds)).all())
        command = self.workers.pop(worker)
        self.all_workers.append(self.processes.start(*command))
        self.workers[self.all_workers[-1]] = command
        return worker, held

    def all_are_held_up(self):
        """Until then a job may be about to commit, or not yet begun, and so not in its middle."""
        blocked = "SELECT count(*) FROM pg_locks WHERE relation = 'inquiry_keys'::regclass AND NOT granted"
        running = jobs.c.status == "processing", jobs.c.worker_id.not_in(self.struck)
        return self.queue.do(lambda tx: tx.scalar(sa.text(blocked))) >= self.queue.count(*running)

    def kill(self):
        _, held = self.strike(signal.SIGKILL)
        self.killed_at |= dict.fromkeys(map(str, held), datetime.now(UTC))

    def terminate(self):
        self.strike(signal.SIGTERM)

    def freeze(self):
        self.frozen.append(self.strike(signal.SIGSTOP))

    def thaw(self):
        """Wake each frozen worker whose jobs others have finished, and let it try to finish them too."""
        for worker, held in list(self.frozen):
            if not self.queue.count(jobs.c.id.in_(held), jobs.c.finished_at.is_(None)):
                self.frozen.remove((worker, held))
                worker.signal_group(signal.SIGCONT)
                worker.terminate()

    def wipe_redis(self):
        with redis.Redis.from_url(self.redis.url) as client:
            client.flushall()

    def restart_postgres(self):
        self.postgres.restart()
        self.restarted_at.append(datetime.now(UTC))

    def reruns(self, listed):
        """From a kill to the job's next start, unless a restart of PostgreSQL put off the rescue."""
        for job in listed:
            if killed := self.killed_at.get(job["id"]):
                starts = (
                    datetime.fromisoformat(one["at"])
                    for one in job["events"]
                    if one["status"] == "processing"
                )
                again = next((start for start in starts if start > killed), None)
                if again and not any(killed < restart < again for restart in self.restarted_at):
                    yield (again - killed).total_seconds()

    def audit(self, totals, job_ids):
        exits = Counter(worker.wait() for worker in self.all_workers)
        balances, listed = self.office.balances(), self.office.every("/jobs")
        ended = (event for worker in self.all_workers for event in worker.events("job ended"))
        finishes = Counter(event["job_id"] for event in ended if event["outcome"] == "done")
        self.crashes = sum(job["crashes"] for job in listed)
        self.rerun_seconds = list(self.reruns(listed))
        findings = {
            "not booked exactly once": sum(
                balances.get(f"Q-{n}") != (total, 1) for n, total in totals.items()
            ),
            "not one job each": abs(len(listed) - len(totals)) + abs(len(job_ids) - len(totals)),
            "not completed": sum(job["status"] != "completed" for job in listed),
            "finished twice": sum(count > 1 for count in finishes.values()),
            "unclean exits": exits.total() - exits[0] - exits[-signal.SIGKILL],
        }
        return {finding: count for finding, count in findings.items() if count}


def a_name(number):
    """A different one for each number, as real clients' names are."""
    syllables = ("ba", "do", "fi", "gu", "ke", "lo", "mi", "na", "ru", "so")
    surname = "".join(syllables[int(digit)] for digit in f"{number:04}")
    return f"{surname[::-1].title()} {surname.title()}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--replies", type=int, default=5000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--without-lease-guard", action="store_true")
    given = parser.parse_args()

    began, commands = time.monotonic(), UNGUARDED if given.without_lease_guard else WORKERS
    with (
        TemporaryDirectory() as folder,
        redirect_stdout(None),
        Chaos(Path(folder), given.seed, commands) as chaos,
    ):
        faults = list(FAULTS) * max(given.replies // 1000, 1)
        chaos.random.shuffle(faults)
        findings = chaos.run(given.replies, faults)
    seconds = time.monotonic() - began
    print(f"{given.replies} replies, {len(faults)} faults, {chaos.crashes} jobs rescued, {seconds:.0f} s")
    reruns = chaos.rerun_seconds or [0]
    print(f"From a kill to the job's next start: median {median(reruns):.1f} s, at most {max(reruns):.1f} s")
    print(findings or "Every reply was booked exactly once.")
    return bool(findings)


if __name__ == "__main__":
    sys.exit(main())
