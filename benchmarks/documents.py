"""A worker's peak memory and time for one long book: `python -m benchmarks.documents [PAGES]`."""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from fastapi.testclient import TestClient

from app.db import migrate
from app.local.postgres import Postgres
from app.settings import MEGABYTE, Settings
from app.web import create_app
from tests.documents import books
from tests.support.llm_server import LlmServer
from tests.support.office import TOKEN, Office
from tests.support.processes import Processes


def resident(pid: int) -> int:
    with suppress(psutil.Error):
        worker = psutil.Process(pid)
        return sum(one.memory_info().rss for one in (worker, *worker.children(recursive=True)))
    return 0


def main(pages: int) -> None:
    with (
        TemporaryDirectory() as folder,
        Postgres(Path(folder, "postgres"), durable=False) as postgres,
        LlmServer("anthropic") as model,
    ):
        migrate(postgres.url)
        model.answer = books.read_entries
        settings = Settings(database_url=postgres.url, api_token=TOKEN, **model.settings)
        with (
            TestClient(create_app(settings)) as client,
            Processes(settings, Path(folder), os.environ) as processes,
        ):
            office = Office(client, settings)
            for book in (books.pdf_book, books.text_book):
                job_id = books.submit(office, book(pages))
                worker = processes.start("app", "worker", "--drain", log_level="error")
                peak, began = 0, time.monotonic()
                while worker.poll() is None:
                    peak = max(peak, resident(worker.pid))
                    time.sleep(0.05)
                seconds, counts = time.monotonic() - began, office.job(job_id)["result"]["counts"]
                is_right = books.entries(office, job_id) == books.all_entries(pages)
                print(
                    f"{book.__name__}: {peak / MEGABYTE:.0f} MB, {seconds:.0f} s, {is_right=}, {counts}",
                    flush=True,
                )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2000)
