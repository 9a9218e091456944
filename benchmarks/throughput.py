"""Replies from the webhook to their booking: `python -m benchmarks.throughput [rate] [burst] [deploy]`.

Each scenario ends by checking that every reply was booked once, with its own total, and that no job failed.
"""

import argparse
import asyncio
import random
import re
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from email.message import EmailMessage
from itertools import islice
from pathlib import Path
from statistics import median

import psutil

from app.reading.model import Inquiry
from benchmarks import reading
from benchmarks.deployment import deployment
from benchmarks.matching import open_inquiries
from benchmarks.queue.figures import Figures, latencies
from benchmarks.queue.stage import Spoilt, Stage, servers
from tests.support import releases
from tests.support.office import TOKEN, Office
from tests.support.processes import ROOT, Process, Processes
from tests.support.waiting import until

SCENARIOS = ("rate", "burst", "deploy")
WARM_UP = 100
BURST = 10_000
PATIENCE_SECONDS = 900

# As a migration does, it takes the tables that workers write to. It keeps them for longer than a lease.
_MIGRATION = """
    LOCK reviews, inquiries, bookings, jobs;
    ALTER TABLE inquiries ADD added text;
    ALTER TABLE jobs ADD added text;
    CREATE INDEX ON bookings (as_of);
    SELECT pg_sleep(15)
"""


def _total(number: int) -> str:
    return f"{1200 + number}.56"


def _mail(number: int, asked: Inquiry, *, as_pdf: bool) -> bytes:
    """The letter of `benchmarks.reading`, with figures of its own."""

    def own(letter: bytes) -> bytes:
        for stated, value in ((b"1.200,00", f"{1165 + number},96"), (b"1.234,56", _total(number))):
            letter = letter.replace(stated, value.replace(".", ",").rjust(8).encode())
        return letter.replace(b"30,06", b"30,10")

    mail = EmailMessage()
    mail["From"], mail["Subject"] = asked.creditor_email, "Ihre Anfrage"
    mail["Message-ID"], mail["Date"] = f"<{number}@creditor.example>", "Tue, 10 Mar 2026 09:00:00 +0100"
    text = own("\n".join(map("   ".join, reading.letter(asked))).encode()).decode()
    mail.set_content("Anbei unser Schreiben." if as_pdf else text)
    if as_pdf:
        mail.add_attachment(own(reading.text_pdf(asked)), "application", "pdf", filename="Schreiben.pdf")
    return mail.as_bytes()


async def _send(port: int, mails: Iterator[bytes], connections: int, gap: float) -> list[float]:
    head = f"POST /webhooks/email HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {TOKEN}\r\nContent-Length: "
    waits = []

    async def converse() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for mail in mails:
            began = time.perf_counter()
            writer.write(f"{head}{len(mail)}\r\n\r\n".encode() + mail)
            answer = await reader.readuntil(b"\r\n\r\n")
            if not (answer.startswith(b"HTTP/1.1 200") and (length := re.search(rb"length: (\d+)", answer))):
                raise Spoilt(f"The webhook answered {answer.splitlines()[0].decode()}.")
            await reader.readexactly(int(length[1]))
            waits.append(time.perf_counter() - began)
            await asyncio.sleep(gap)
        writer.close()

    await asyncio.gather(*(converse() for _ in range(connections)))
    return waits


@dataclass
class Run:
    stage: Stage
    processes: Processes
    web: Process
    office: Office
    mails: list[bytes]

    def worker(self, **settings: object) -> Process:
        worker = self.processes.start("app", "worker", **settings)
        worker.wait_for("worker started")
        return worker

    def send(self, mails: Sequence[bytes], connections: int = 8, gap: float = 0) -> list[float]:
        return asyncio.run(_send(self.office.client.base_url.port, iter(mails), connections, gap))

    def wait_until_finished(self, count: int) -> None:
        finished = "SELECT count(*) FROM jobs WHERE finished_at IS NOT NULL"
        until(lambda: self.stage.sql(finished)[0][0] >= count or time.sleep(0.5), PATIENCE_SECONDS)

    def seconds(self, skipped: int = 0) -> float:
        """From the first webhook to the last booking, by the database's clock."""
        these = f"(SELECT * FROM jobs ORDER BY id OFFSET {skipped}) AS these"
        return float(
            self.stage.sql(f"SELECT date_part('epoch', max(finished_at) - min(created_at)) FROM {these}")[0][
                0
            ]
        )

    def cpu_seconds(self, workers: Sequence[Process]) -> Figures:
        def used(*pids: int) -> float:
            family = [one for pid in pids for top in [psutil.Process(pid)] for one in (top, *top.children())]
            return sum(sum(one.cpu_times()[:4]) for one in family)

        postmaster = int((self.stage.folder / "postgres/cluster/postmaster.pid").read_text().split()[0])
        return {
            "worker": used(*(one.pid for one in workers)),
            "web": used(self.web.pid),
            "PostgreSQL": used(postmaster),
        }


def checkouts(machines: Stage) -> dict[str, Path]:
    released = releases.unpack(machines.folder / "released")
    return {"today": ROOT} | ({"released": released} if released else {})


@contextmanager
def running(machines: Stage, replies: int, *, pdf_every: int = 0, checkout: Path = ROOT) -> Iterator[Run]:
    inquiries = list(islice(open_inquiries(random.Random(1)), replies))
    mails = [
        _mail(number, asked, as_pdf=bool(pdf_every and number % pdf_every == 0))
        for number, asked in enumerate(inquiries)
    ]
    with (
        machines.fresh() as stage,
        deployment(stage.database_url, stage.redis_url, stage.folder, checkout) as processes,
    ):
        processes.run("migrate").check_returncode()
        web, office = processes.web()
        office.ask(*(one.model_dump(mode="json") for one in inquiries))
        yield (run := Run(stage, processes, web, office, mails))
        run.wait_until_finished(replies)
        statuses = dict(stage.sql("SELECT status, count(*) FROM jobs GROUP BY 1"))
        booked = sorted(stage.sql("SELECT inquiry_id, total::text FROM bookings"))
    if statuses != {"completed": replies} or booked != sorted(
        (one.id, _total(n)) for n, one in enumerate(inquiries)
    ):
        raise Spoilt(f"{replies} were not all booked right: {len(booked)} bookings, {statuses}.")


def _rate(machines: Stage, checkout: Path, workers: int, replies: int, *, as_pdf: bool) -> Figures:
    with running(machines, WARM_UP + replies, pdf_every=as_pdf, checkout=checkout) as run:
        started = [run.worker() for _ in range(workers)]
        run.send(run.mails[:WARM_UP])
        run.wait_until_finished(WARM_UP)
        before = run.cpu_seconds(started)
        run.send(run.mails[WARM_UP:])
        run.wait_until_finished(len(run.mails))
        used = {name: (now - before[name]) * 1000 / replies for name, now in run.cpu_seconds(started).items()}
        return {"rate": replies / run.seconds(WARM_UP)} | used


def rate(machines: Stage, replies: int, runs: int, workers: int) -> None:
    print("| mail | version | replies a second | range | CPU ms a reply: worker | web | PostgreSQL |")
    print("| --- " * 7 + "|")
    versions = checkouts(machines)
    for title, count in (("text", replies), ("PDF", replies // 2)):
        rounds = [
            [_rate(machines, one, workers, count, as_pdf=title == "PDF") for one in versions.values()]
            for _ in range(runs)
        ]
        for version, trials in zip(versions, zip(*rounds, strict=True), strict=True):
            rates, *costs = zip(*(trial.values() for trial in trials), strict=True)
            cells = [f"{median(rates):.0f}", f"{min(rates):.0f} to {max(rates):.0f}"]
            cells += [f"{median(cost):.1f}" for cost in costs]
            print(f"| {title} | {version} | {' | '.join(cells)} |", flush=True)


def burst(machines: Stage) -> None:
    with running(machines, BURST) as run:
        run.worker(), run.worker()
        began = time.perf_counter()
        waits = latencies(run.send(run.mails, connections=200))
        taken_in = time.perf_counter() - began
        run.wait_until_finished(BURST)
        seconds = run.seconds()
    print(
        f"A burst of {BURST:,} over 200 connections was accepted in {taken_in:.0f} s (99th percentile "
        f"{waits['p99 ms']:.0f} ms) and booked after {seconds:.0f} s, each reply once."
    )


def deploy(machines: Stage, replies: int) -> None:
    with running(machines, replies) as run, ThreadPoolExecutor(1) as sender:
        old = run.worker()
        sent = sender.submit(run.send, run.mails, gap=0.1)
        run.wait_until_finished(replies // 10)
        new = run.worker()
        run.stage.sql(_MIGRATION)
        run.wait_until_finished(replies // 2)
        old.terminate()
        exit_code, slowest = old.wait(), max(sent.result())
        run.wait_until_finished(replies)
        [(repeated,)] = run.stage.sql("SELECT count(*) FROM jobs WHERE attempts > 1 OR crashes > 0")
        shares = [len(worker.events("job ended")) for worker in (old, new)]
    if exit_code or not all(shares):
        raise Spoilt(f"The old worker exited {exit_code}, and the two ran {shares} jobs.")
    print(
        f"A rolling deploy under {replies:,} replies failed no job and booked each once. The old worker ran "
        f"{shares[0]} and the new {shares[1]}; {repeated} ran again; a webhook took up to {slowest:.1f} s."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", choices=[*SCENARIOS, []])
    parser.add_argument("--replies", type=int, default=1000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--workers", type=int, default=1)
    given = parser.parse_args()
    chosen = given.scenarios or SCENARIOS
    with servers() as machines:
        if "rate" in chosen:
            rate(machines, given.replies, given.runs, given.workers)
        if "burst" in chosen:
            burst(machines)
        if "deploy" in chosen:
            deploy(machines, 3 * given.replies)


if __name__ == "__main__":
    main()
