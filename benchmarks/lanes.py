"""What slow work costs the rest, and what a reply costs the database: `python -m benchmarks.lanes`."""

import io
import os
import time
from pathlib import Path
from statistics import median

import pypdfium2 as pdfium

from app.formats.ocr import tesseract
from app.local.tesseract import fetch_on_demand
from benchmarks import reading
from benchmarks.queue.stage import Spoilt, Stage, servers
from benchmarks.throughput import WARM_UP, checkouts, running
from tests.formats import builders as build
from tests.support.database_proxy import DatabaseProxy

REPLIES, PAGES, RUNS = 200, 10, 3
SINGLY = 20
_WAITS = "SELECT date_part('epoch', finished_at - created_at) FROM jobs ORDER BY id DESC LIMIT {}"


def _scan(number: int) -> bytes:
    page, joined = pdfium.PdfDocument(reading.scanned_pdf(reading.inquiry(number))), io.BytesIO()
    scan = pdfium.PdfDocument.new()
    scan.import_pages(page, [0] * PAGES)
    scan.save(joined)
    return build.mail(files={"scan.pdf": joined.getvalue()})


def median_wait(machines: Stage, checkout: Path, scans: int) -> float:
    """From webhook to booking, of text and PDF replies by turns that arrive at once behind the scans."""
    with running(machines, WARM_UP + REPLIES, pdf_every=2, checkout=checkout) as run:
        run.worker(path=f"{Path(tesseract.locate()).parent}:{os.environ['PATH']}")
        run.send(run.mails[:WARM_UP])
        run.wait_until_finished(WARM_UP)
        ahead = [run.office.receive(_scan(number)) for number in range(scans)]
        time.sleep(1)
        run.send(run.mails[WARM_UP:])
        run.stage.wait_until(lambda: run.stage.sql("SELECT count(*) FROM bookings")[0][0] >= len(run.mails))
        waits = [wait for (wait,) in run.stage.sql(_WAITS.format(REPLIES))]
        for job_id in ahead:
            run.stage.sql(f"DELETE FROM jobs WHERE id = '{job_id}'")
    return float(median(waits))


def round_trips(machines: Stage, checkout: Path) -> tuple[float, float]:
    """For a text reply in a backlog, and for one that comes alone. Less those of an idle worker."""
    with (
        running(machines, 2 * WARM_UP + SINGLY, checkout=checkout) as run,
        DatabaseProxy(run.stage.database_url) as proxy,
    ):
        run.worker(database_url=proxy.url, concurrent_jobs=1, poll_interval_seconds=600)
        run.send(run.mails[:WARM_UP])
        run.wait_until_finished(WARM_UP)

        def counted(groups: list[list[bytes]]) -> tuple[int, float]:
            before, began = len(proxy.requests), time.monotonic()
            for group in groups:
                run.send(group)
                run.wait_until_finished(run.mails.index(group[-1]) + 1)
            time.sleep(0 if groups else 10)
            return len(proxy.requests) - before, time.monotonic() - began

        idle, idle_seconds = counted([])
        backlog = counted([run.mails[WARM_UP:-SINGLY]])
        singly = counted([[mail] for mail in run.mails[-SINGLY:]])
    own = [trips - idle * seconds / idle_seconds for trips, seconds in (backlog, singly)]
    return own[0] / WARM_UP, own[1] / SINGLY


def main() -> None:
    fetch_on_demand()
    if not tesseract.locate():
        raise Spoilt("Tesseract is missing, and without it the figures mean nothing.")
    with servers() as machines:
        (_, today), *_ = versions = checkouts(machines).items()
        for name, checkout in versions:
            backlog, singly = round_trips(machines, checkout)
            print(
                f"{name}: {backlog:.1f} round trips a text reply in a backlog, {singly:.1f} alone", flush=True
            )
        rounds = [[median_wait(machines, today, scans) for scans in (0, 1, 4)] for _ in range(RUNS)]
    alone, one, four = map(median, zip(*rounds, strict=True))
    print(f"Median wait {alone:.1f} s; behind a scan {one / alone:.2f} times that, four {four / alone:.2f}")


if __name__ == "__main__":
    main()
