"""The peak memory of a process and all that it has started. It needs Linux's /proc."""

import mmap
import multiprocessing
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path

from app.settings import MEGABYTE

# In seconds. PSS is slow to read, so between times it is read only at each new peak of RSS.
RSS_EVERY, TREE_EVERY, PSS_EVERY = 0.01, 0.1, 0.5


@dataclass
class Size:
    """In MB. PSS shares a page out among all who map it, even strangers; RSS counts it for each in full."""

    pss: float = 0
    rss: float = 0


def size(pid: int) -> Size:
    members = list(_tree(pid))
    return Size(sum(map(_pss, members)), sum(map(_rss, members)))


@contextmanager
def peak(pid: int) -> Iterator[Size]:
    """Filled in when the block ends. A process of its own watches, so that the load cannot hold it up."""
    found, (ours, theirs) = Size(), multiprocessing.Pipe()
    watcher = multiprocessing.get_context("spawn").Process(target=_watch, args=(pid, theirs), daemon=True)
    watcher.start()
    ours.recv()
    try:
        yield found
    finally:
        ours.send(None)
        found.pss, found.rss = ours.recv()
        watcher.join()


def _watch(pid: int, asker: Connection) -> None:
    most, listed_at, read_at = size(pid), 0.0, 0.0
    asker.send(None)
    while not asker.poll(RSS_EVERY):
        if (now := time.monotonic()) > listed_at + TREE_EVERY:
            members, listed_at = list(_tree(pid)), now
        rss = sum(map(_rss, members))
        if rss > most.rss or now > read_at + PSS_EVERY:
            most, read_at = Size(max(most.pss, sum(map(_pss, members))), max(most.rss, rss)), now
    asker.send((most.pss, most.rss))


def _tree(pid: int) -> Iterator[int]:
    yield pid
    with suppress(OSError):
        for thread in list(Path(f"/proc/{pid}/task").iterdir()):
            for child in map(int, _read(thread / "children").split()):
                if not _is_being_spawned(child, thread):
                    yield from _tree(child)


def _is_being_spawned(child: int, parent: Path) -> bool:
    """Until it runs its program it shows the memory of its parent, whose thread is held meanwhile."""
    is_held = _read(parent / "stat").rpartition(") ")[2].startswith("D")
    return is_held and _read(Path(f"/proc/{child}/cmdline")) == _read(parent / "cmdline")


def _rss(pid: int) -> float:
    return int((_read(Path(f"/proc/{pid}/statm")) or "0 0").split()[1]) * mmap.PAGESIZE / MEGABYTE


def _pss(pid: int) -> float:
    found = re.search(r"^Pss: +(\d+)", _read(Path(f"/proc/{pid}/smaps_rollup")), re.M)
    return int(found[1]) / 1024 if found else 0


def _read(path: Path) -> str:
    with suppress(OSError):  # It has ended.
        return path.read_text()
    return ""
