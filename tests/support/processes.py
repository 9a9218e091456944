"""Sortroom's commands as real processes, each in a process group of its own, none left behind."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx2
from pydantic import SecretStr

from tests.support import commands
from tests.support.office import Office
from tests.support.smtp_server import free_port
from tests.support.waiting import until

ROOT = Path(__file__).parents[2]


class Process(subprocess.Popen):
    def __init__(self, command, log, **options):
        self.log_path = log
        with log.open("wb") as sink:
            super().__init__(command, stdout=sink, stderr=sink, start_new_session=True, **options)

    @property
    def log(self):
        return self.log_path.read_text()

    def events(self, name):
        lines = (line for line in self.log.splitlines() if line.startswith("{") and line.endswith("}"))
        return [event for event in map(json.loads, lines) if event["event"] == name]

    def wait_for(self, name, count=1):
        until(lambda: len(self.events(name)) >= count or self.poll() is not None)
        assert len(self.events(name)) >= count, self.log
        return self.events(name)[count - 1]

    def signal_group(self, number):
        with suppress(ProcessLookupError):
            os.killpg(self.pid, number)


class Processes:
    def __init__(self, settings, folder, environment, checkout=ROOT):
        self.settings = settings
        self._folder = folder
        self._started = []
        self._clients = []
        given = settings.model_dump(exclude_unset=True)
        self._environment = {**environment, "PYTHONPATH": str(checkout)} | _as_environment(given)

    def start(self, module, *arguments, **settings):
        log = self._folder / f"process-{len(self._started)}.log"
        command = [sys.executable, "-m", module, *map(str, arguments)]
        self._started.append(
            Process(command, log, cwd=self._folder, env=self._environment | _as_environment(settings))
        )
        return self._started[-1]

    def run(self, *arguments, **settings):
        """A `sortroom` command, to its end."""
        command = [sys.executable, "-m", "app", *map(str, arguments)]
        environment = self._environment | _as_environment(settings)
        return subprocess.run(
            command, cwd=self._folder, env=environment, capture_output=True, text=True, check=False
        )

    def call(self, *arguments, **settings):
        """As `run`, in this process. It saves a second of imports where only the command matters."""
        return commands.call(arguments, self._folder, self._environment | _as_environment(settings))

    def web(self, **settings):
        """The process, and an office that talks to it."""
        port = free_port()
        process = self.start("uvicorn", "app.main:app", "--port", port, **settings)
        # Well short of the server's 5 s, or it may close a connection just as a request sets out on it.
        limits = httpx2.Limits(keepalive_expiry=2)
        client = httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, limits=limits)
        self._clients.append(client)

        def answers():
            assert process.poll() is None, process.log
            with suppress(httpx2.TransportError):
                return client.get("/healthz").is_success

        until(answers)
        return process, Office(client, self.settings)

    def events(self, name):
        return [event for process in self._started for event in process.events(name)]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for client in self._clients:
            client.close()
        for process in self._started:
            process.signal_group(signal.SIGKILL)
            process.wait()
            print(f"--- {' '.join(process.args[2:])}\n{process.log[-6000:]}")  # shown when a test fails


def _as_environment(settings):
    plain = {
        name: value.get_secret_value() if isinstance(value, SecretStr) else value
        for name, value in settings.items()
    }
    return {name.upper(): "" if value is None else str(value) for name, value in plain.items()}
