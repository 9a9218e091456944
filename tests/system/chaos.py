"""Send replies, with duplicates, while workers are killed, frozen and stopped, Redis is wiped, PostgreSQL
restarts, freezes or goes silent, the mail server hangs, and people and imports race the workers. Then check
that each was booked exactly once, and told to the office.

    python -m tests.system.chaos [--replies 5000] [--seed 1] [--without-lease-guard]

The seed fixes the replies and the order and victims of the faults. Their timing is the machine's.
"""

import argparse
import os
import random
import re
import signal
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, nullcontext, redirect_stdout, suppress
from datetime import UTC, datetime
from itertools import count, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import psutil
import redis
import sqlalchemy as sa

from app.db import Database, migrate
from app.jobs.states import OPEN
from app.jobs.store.leases import LEASE
from app.jobs.store.tables import jobs
from app.local.postgres import Postgres
from app.settings import Settings
from tests.support.database_proxy import DatabaseProxy
from tests.support.office import SECRET, TOKEN, a_statement, an_inquiry
from tests.support.processes import Processes
from tests.support.queue import Queue
from tests.support.redis_server import RedisServer
from tests.support.smtp_server import SmtpServer
from tests.support.waiting import until

FAULTS = (
    *("race_a_decision", "race_an_import", "hang_smtp", "silence_connections", "freeze_postgres"),
    *("kill", "freeze", "terminate", "wipe_redis", "restart_postgres"),
)
RACES = 3
A_REPLY = jobs.c.kind == "reply"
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
        self.smtp = self.enter_context(SmtpServer())
        self.proxy = self.enter_context(DatabaseProxy(self.postgres.url))
        urls = {"database_url": self.proxy.url, "redis_url": self.redis.url}
        urls |= self.smtp.settings | {"min_backoff_seconds": 1, "max_backoff_seconds": 2}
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
        self.raced = count(9999, -1)
        self.decided = {}
        self.findings = Counter()

    def run(self, replies, faults):
        """What went wrong, which should be nothing."""
        totals = {number: f"{self.random.randrange(100, 999)}.{number % 100:02}" for number in range(replies)}
        self.office.ask(*(an_inquiry(number, client_name=a_name(number)) for number in totals))
        mails = [a_reply(total, number) for number, total in totals.items()]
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
        until(lambda: self.thaw() or not self.queue.count(jobs.c.status.in_(OPEN)), 600)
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
            now = self.queue.count(A_REPLY, jobs.c.finished_at.is_not(None))
            self.allowed = max(self.allowed, now + BACKLOG)
            return now >= finished

        until(reached, 600)

    def strike(self, number):
        """Signal a worker, as a rule in the middle of a job. Returns it, and the jobs that it held."""
        worker = self.random.choice(list(self.workers))
        worker_id = worker.wait_for("worker started")["worker_id"]
        holds = A_REPLY, jobs.c.status == "processing", jobs.c.worker_id == worker_id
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
        running = A_REPLY, jobs.c.status == "processing", jobs.c.worker_id.not_in(self.struck)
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

    def silence_connections(self):
        with self.blaming_no_job():
            self.proxy.silence_open_connections()

    def freeze_postgres(self):
        """For longer than a lease."""
        pid = int((self.postgres.data_dir / "cluster/postmaster.pid").read_text().split()[0])
        with self.blaming_no_job(), ExitStack() as frozen:
            for process in [psutil.Process(pid), *psutil.Process(pid).children()]:
                with suppress(psutil.NoSuchProcess):
                    process.suspend()
                    frozen.callback(process.resume)
            time.sleep(LEASE.total_seconds() + 2)
        self.restarted_at.append(datetime.now(UTC))

    @contextmanager
    def blaming_no_job(self):
        """The fault strikes in the middle of replies, and none of them may be charged a crash."""
        live = (
            A_REPLY,
            jobs.c.status == "processing",
            jobs.c.worker_id.not_in(self.struck),
            jobs.c.crashes == 0,
        )
        with suppress(sa.exc.DBAPIError), self.queue.replies_held_up():
            self.allowed += BACKLOG // 4
            until(lambda: self.queue.count(*live))
            held = self.queue.do(lambda tx: tx.scalars(sa.select(jobs.c.id).where(*live)).all())
            yield
        until(lambda: not self.queue.count(jobs.c.id.in_(held), jobs.c.finished_at.is_(None)))
        self.findings["charged a crash for the database"] += self.queue.count(
            jobs.c.id.in_(held), jobs.c.crashes > 0
        )

    def hang_smtp(self):
        """Replies go on meanwhile. The mail that hangs is cancelled, and later retried by hand."""
        self.smtp.is_hung = True
        done = self.queue.count(A_REPLY, jobs.c.finished_at.is_not(None))
        self.reach(done + BACKLOG // 2)
        sending = sa.select(jobs.c.id).where(jobs.c.lane == "smtp", jobs.c.status == "processing")
        hung = until(lambda: self.queue.do(sa.Connection.scalar, sending))
        self.request("POST", f"/jobs/{hung}/cancel")
        self.smtp.is_hung = False
        self.request("POST", "/jobs/retry", params={"status": "cancelled"})

    def race_a_decision(self):
        """A person books a waiting reply while an import has a worker read it again."""
        for number in islice(self.raced, RACES):
            job_id = self.send(0, a_reply("77.00", number))
            self.hurry(job_id)
            [review] = (
                one for one in self.request("GET", "/reviews").json()["items"] if one["job_id"] == job_id
            )
            self.request("POST", "/inquiries", json=[an_inquiry(number, client_name=a_name(number))])
            time.sleep(self.random.uniform(0, 0.2))
            decision = {"decision": "book", "claims": [{"inquiry_id": f"Q-{number}", "total": "77.00"}]}
            self.request(
                "POST", f"/reviews/{review['id']}/resolve", json=decision | {"kind": "claim_statement"}
            )
            self.decided[number] = "77.00"

    def race_an_import(self):
        """An import gives an inquiry to another client while its reply is read. One of the two must lose."""
        for number in islice(self.raced, RACES):
            self.request("POST", "/inquiries", json=[an_inquiry(number, client_name=a_name(number))])
            job_id = self.send(0, a_reply("55.00", number))
            self.request("POST", f"/jobs/{job_id}/reschedule", json={"priority": -1})
            until(lambda job_id=job_id: self.queue.get(job_id).started_at)
            other = {"client_name": "Ute Marx", "client_reference": "AZ-1/26", "creditor_reference": "X-1"}
            report = self.request("POST", "/inquiries", json=[an_inquiry(number, **other)]).json()
            self.decided[number] = "55.00" if report["refused"] else None

    def hurry(self, job_id):
        self.request("POST", f"/jobs/{job_id}/reschedule", json={"priority": -1})
        until(lambda: self.thaw() or self.queue.get(job_id).finished_at)

    def request(self, *call, **arguments):
        return until(lambda: (got := self.office.request(*call, **arguments)).status_code != 503 and [got])[0]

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
        self.request("GET", "/workers")  # The web process may not yet have met the last fault.
        balances, listed = self.office.balances(), self.office.every("/jobs", kind="reply")
        told = {int(one) for mail in self.smtp.mails for one in re.findall(r"Q-(\d+)", mail.get_content())}
        ended = (event for worker in self.all_workers for event in worker.events("job ended"))
        finishes = Counter(event["job_id"] for event in ended if event["outcome"] == "done")
        finishes = [finishes[job_id] for job_id in job_ids]
        self.crashes = sum(job["crashes"] for job in listed)
        self.rerun_seconds = list(self.reruns(listed))
        findings = {
            "not booked exactly once": sum(
                balances.get(f"Q-{n}") != (total, 1) for n, total in totals.items()
            ),
            "a race was booked wrongly or twice": sum(
                balances.get(f"Q-{n}") != (total and (total, 1)) for n, total in self.decided.items()
            ),
            "not told": len(totals.keys() - told),
            "not one job each": abs(len(listed) - len(totals) - len(self.decided))
            + abs(len(job_ids) - len(totals)),
            "not completed": sum(job["status"] != "completed" for job in listed),
            "finished twice": sum(times > 1 for times in finishes),
            "unclean exits": exits.total() - exits[0] - exits[-signal.SIGKILL],
        }
        return {finding: times for finding, times in (findings | self.findings).items() if times}


def a_reply(total, number):
    return a_statement(total, number).replace(b"Imke Sandvoss", a_name(number).encode())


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
