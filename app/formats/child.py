"""The sandbox's child: it answers each request with a document, and ends when its parent does."""

import os
import resource
import signal
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection
from pkgutil import resolve_name

from app.formats import limits
from app.formats.model import Document, Unread


def serve(connection: Connection) -> None:
    # Signals to the whole process group are for the parent, which may still want this file finished.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with suppress(ValueError, OSError):  # macOS has no such limit.
        resource.setrlimit(resource.RLIMIT_AS, (limits.CHILD_BYTES, limits.CHILD_BYTES))
    with suppress(EOFError, ConnectionError):
        while True:
            connection.send(_read(*connection.recv()))


def _read(reader: str, data: bytes, name: str) -> Document:
    read = resolve_name(reader)
    try:
        document: Document = read(data, name)
    except MemoryError:
        return Document(name, unread=Unread.TOO_LARGE)
    except Exception:
        return Document(name, unread=Unread.DAMAGED)
    return document


def _end_with_parent() -> None:
    """Nothing is ever written to our standard input, and it closes however the parent ends."""
    os.read(0, 1)
    os._exit(0)


if __name__ == "__main__":
    serve(Connection(int(sys.argv[1])))
