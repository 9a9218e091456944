import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import psutil
import pytest

from app.formats import sandbox
from app.formats.files import open_file
from app.formats.model import Unread, Unreadable
from app.formats.sandbox import Sandbox, child


def pid(data):
    return data, os.getpid()


def hang(data):
    threading.Event().wait()


def dawdle(data):
    while not threading.Event().wait(0.05):
        child.report_progress()


def crash(data):
    os.kill(os.getpid(), signal.SIGKILL)


def hoard(data):
    return bytes(2**32)


def swell(data):
    hang(b"x" * 350 * 2**20)


def start_program(data):
    return os.getpid(), subprocess.Popen(["sleep", "100"]).pid


def has_ended(process):
    with suppress(psutil.TimeoutExpired):  # A container may have nobody to reap it.
        process.wait(2)
    return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE


@pytest.mark.parametrize(
    ("parser", "limits", "why"),
    [
        (hang, {"step_seconds": 3}, Unread.TOO_LARGE),
        (dawdle, {"seconds": 3}, Unread.TOO_LARGE),
        (hoard, {}, Unread.TOO_LARGE),
        (swell, {"step_seconds": 1000, "seconds": 1000}, Unread.TOO_LARGE),
        (crash, {}, Unread.DAMAGED),
    ],
)
def test_a_parser_that_misbehaves_costs_only_its_file(parser, limits, why):
    with closing(Sandbox(**limits)) as box:
        with pytest.raises(Unreadable) as refusal:
            box.call(parser, b"")

        assert refusal.value.why is why
        assert box.call(bytes.upper, b"fine") == b"FINE"


def test_threads_share_a_child_until_it_is_worn():
    with closing(Sandbox(files=4)) as box, ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda n: box.call(pid, bytes([n])), range(8)))

    assert b"".join(data for data, _ in answers) == bytes(range(8))
    assert len({pid for _, pid in answers}) == 2


@pytest.mark.parametrize("python", ["false", "no-such-python"])
def test_a_child_that_cannot_start_is_not_the_files_fault(monkeypatch, python):
    sandbox.large.close()
    monkeypatch.setattr(sys, "executable", python)

    with pytest.raises(ConnectionError):
        open_file(b"%PDF-1.7")


def test_a_program_ends_with_the_child_that_started_it():
    with closing(Sandbox()) as box:
        program = psutil.Process(box.call(start_program, b"")[1])

    assert has_ended(program)


def test_the_child_and_its_program_end_when_a_daemonic_worker_is_killed():
    ours, theirs = multiprocessing.Pipe()

    def work():
        box = Sandbox()
        theirs.send(box.call(start_program, b""))
        box.call(hang, b"")

    worker = multiprocessing.get_context("fork").Process(target=work, daemon=True)
    worker.start()
    processes = [psutil.Process(one) for one in ours.recv()]

    worker.kill()
    worker.join()

    assert all(map(has_ended, processes))


def test_the_child_loads_no_database_or_queue():
    loaded = "import sys, app.formats.sandbox.child, app.formats.files, app.formats.pdf; print(*sys.modules)"

    modules = subprocess.check_output([sys.executable, "-c", loaded], text=True).split()

    assert {"sqlalchemy", "psycopg", "dramatiq", "pydantic"}.isdisjoint(modules)
