import multiprocessing
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import psutil
import pytest

from app.formats.model import Document, Unread
from app.formats.sandbox import Sandbox

HERE = "tests.formats.test_sandbox"


def pid(data, name):
    return Document(f"{name}{os.getpid()}")


def hang(data, name):
    threading.Event().wait()


def crash(data, name):
    os.kill(os.getpid(), signal.SIGKILL)


def hoard(data, name):
    return bytes(2**32)


@pytest.mark.parametrize(
    ("reader", "why"), [("hang", Unread.TOO_LARGE), ("hoard", Unread.TOO_LARGE), ("crash", Unread.DAMAGED)]
)
def test_a_parser_that_misbehaves_costs_only_its_file(reader, why):
    with closing(Sandbox(seconds=4)) as sandbox:
        assert sandbox.read(f"{HERE}:{reader}", b"", "bad").unread is why
        assert sandbox.read("app.formats.text:read", b"fine", "next").text == "fine"


def test_threads_share_a_child_until_it_is_worn():
    with closing(Sandbox(files=4)) as sandbox, ThreadPoolExecutor(4) as pool:
        names = [one.name for one in pool.map(lambda n: sandbox.read(f"{HERE}:pid", b"", str(n)), range(8))]

    assert [name[0] for name in names] == list("01234567")
    assert len({name[1:] for name in names}) == 2


def test_the_child_of_a_daemonic_worker_ends_when_the_worker_is_killed():
    ours, theirs = multiprocessing.Pipe()

    def work():
        sandbox = Sandbox()
        theirs.send(sandbox.read(f"{HERE}:pid", b"", "").name)
        sandbox.read(f"{HERE}:hang", b"", "")

    worker = multiprocessing.get_context("fork").Process(target=work, daemon=True)
    worker.start()
    child = psutil.Process(int(ours.recv()))

    worker.kill()
    worker.join()

    with suppress(psutil.TimeoutExpired):  # A container may have nobody to reap it.
        child.wait(3)
    assert not child.is_running() or child.status() == psutil.STATUS_ZOMBIE
