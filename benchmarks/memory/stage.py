"""A fresh office for each measurement: database, Redis, model, Zendesk and a web process."""

import io
import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from time import sleep
from typing import Any

from app.db import migrate
from app.formats.ocr import tesseract
from app.settings import Settings
from benchmarks.memory.gauge import Size
from benchmarks.memory.inputs import Files
from benchmarks.queue.stage import Spoilt, Stage
from tests.support.llm_server import LlmServer
from tests.support.office import SECRET, TOKEN, Office
from tests.support.processes import Process, Processes
from tests.support.zendesk_server import ZendeskServer

SLOTS = Settings.model_fields["concurrent_jobs"].default


@dataclass
class Scene:
    stage: Stage
    processes: Processes
    model: LlmServer
    zendesk: ZendeskServer
    web: Process
    office: Office

    def worker(self, processes: int = 1, threads: int = SLOTS) -> Process:
        """Under Dramatiq's command, which costs more than `sortroom worker`."""
        options = ("--processes", processes, "--threads", threads)
        worker = self.processes.start("dramatiq", "app.worker", *options)
        worker.wait_for("worker started", processes)
        return worker

    def count(self, where: str) -> int:
        return self.stage.sql(f"SELECT count(*) FROM jobs WHERE {where}")[0][0]

    def wait_for_none(self, worker: Process, where: str = "true") -> None:
        """Until no such job is open. Neither the worker nor a job may fail."""
        while self.count(f"status IN ('queued', 'scheduled', 'processing') AND {where}"):
            if worker.poll() is not None:
                raise Spoilt(f"The worker ended:\n{worker.log[-3000:]}")
            self.model.calls.clear()
            sleep(0.5)
        if failed := self.stage.sql("SELECT error FROM jobs WHERE status = 'failed' AND kind = 'reply'"):
            raise Spoilt(f"Replies failed: {Counter(failed)}")


@dataclass
class Bench:
    stage: Stage
    inputs: Path
    provider: str
    only: str
    has_missed: bool = False

    def files(self, makers: Files) -> dict[str, Path]:
        for name, make in makers.items():
            if not (self.inputs / name).exists():
                (self.inputs / name).write_bytes(make())
        return {name: self.inputs / name for name in makers}

    def wants(self, title: str) -> bool:
        return bool(re.search(self.only, title))

    @contextmanager
    def scene(self, provider: str = "", **settings: Any) -> Iterator[Scene]:
        program = Path(tesseract.locate())
        environment = {"PATH": f"{program.parent}{os.pathsep}{os.defpath}"}
        with (
            self.stage.fresh() as stage,
            TemporaryDirectory() as folder,
            LlmServer(provider or self.provider) as model,
            ZendeskServer() as zendesk,
            ExitStack() as stack,
        ):
            migrate(stage.database_url)
            settings |= model.settings | zendesk.settings | {"attachments_allow_private": True}
            servers = {"database_url": stage.database_url, "redis_url": stage.redis_url}
            given = Settings(_env_file=None, webhook_secret=SECRET, api_token=TOKEN, **servers, **settings)
            processes = Processes(given, Path(folder), environment)
            stack.callback(_end_quietly, processes)
            web, office = processes.web()
            office.client.timeout = None
            yield Scene(stage, processes, model, zendesk, web, office)

    def report(self, title: str, size: Size, target: int | None, note: object = "") -> None:
        is_missed = target is not None and size.pss >= target
        self.has_missed |= is_missed
        verdict = f"{'MISSES' if is_missed else 'under'} {target}" if target else ""
        print(f"{title:48}{size.pss:6.1f} PSS {size.rss:6.1f} RSS  {verdict:12}{note}", flush=True)


def _end_quietly(processes: Processes) -> None:
    with redirect_stdout(io.StringIO()):
        processes.__exit__()
