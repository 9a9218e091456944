"""The sandbox's child: it answers each request, and ends with all that it started when its parent does."""

import os
import resource
import signal
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle

from app.formats import limits
from app.formats.model import Unread, Unreadable
from app.formats.sandbox import Progress, memory_guard
from app.formats.spool import Spooled

_parent: Connection | None = None


def serve() -> None:
    global _parent
    _parent = Connection(int(sys.argv[1]))
    # Signals to a whole service are for the parent, which may still want this file finished.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    memory_guard.start(int(sys.argv[2]))
    with suppress(ValueError, OSError):  # macOS has no such limit.
        resource.setrlimit(resource.RLIMIT_AS, (limits.CHILD_ADDRESS_SPACE, limits.CHILD_ADDRESS_SPACE))
    with suppress(EOFError, ConnectionError):
        report_progress()
        while True:
            _parent.send(_answer(_parent))


def report_progress(news: object = None) -> None:
    """Restart the parent's clock for one step. Its clock for the whole mail runs on."""
    if _parent:
        _parent.send(Progress(news))


def _answer(parent: Connection) -> object:
    (function, args, kwargs), is_spooled = parent.recv()
    data = Spooled.of(recv_handle(parent)) if is_spooled else parent.recv_bytes()
    try:
        with memory_guard.watching():
            return function(data, *args, **kwargs)
    except MemoryError:
        return Unreadable(Unread.TOO_LARGE)
    except Exception as error:
        return error


def _end_with_parent() -> None:
    """Nothing is ever written to our standard input, and it closes however the parent ends."""
    os.read(0, 1)
    os.killpg(os.getpid(), signal.SIGKILL)
