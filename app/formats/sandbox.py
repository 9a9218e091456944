"""Run native parsers in a child process, with a limit on time and memory.

A thread cannot interrupt C code, PDFium is not thread-safe, and memory goes back to the system only when a
process ends. The child is a plain subprocess, since a daemonic worker may start none through multiprocessing.
"""

import atexit
import os
import socket
import subprocess
import sys
import threading
from multiprocessing.connection import Connection

from app.formats import limits
from app.formats.model import Document, Unread


class Sandbox:
    """One child, started on first use and replaced when it is worn or has failed. Threads take turns."""

    def __init__(self, seconds: float = limits.CHILD_SECONDS, files: int = limits.CHILD_FILES) -> None:
        self._seconds, self._files = seconds, files
        self._lock = threading.Lock()
        self._child: _Child | None = None

    def read(self, reader: str, data: bytes, name: str) -> Document:
        """Call `reader`, given as "module:function", with the data and the name."""
        with self._lock:
            try:
                return self._ask(reader, data, name)
            except (EOFError, ConnectionError):
                pass  # The child may have been ended from outside, so only a second death blames the file.
            try:
                return self._ask(reader, data, name)
            except (EOFError, ConnectionError):
                return Document(name, unread=Unread.DAMAGED)

    def close(self) -> None:
        if child := self._child:
            self._child = None
            child.end()

    def disown(self) -> None:
        """After a fork, the child belongs to the other process."""
        if child := self._child:
            child.hang_up()
        self._lock, self._child = threading.Lock(), None

    def _ask(self, reader: str, data: bytes, name: str) -> Document:
        child = self._child = self._child or _Child()
        reusable = False
        try:
            child.files += 1
            child.connection.send((reader, data, name))
            if not child.connection.poll(self._seconds):
                return Document(name, unread=Unread.TOO_LARGE)
            document: Document = child.connection.recv()
            reusable = child.files < self._files and document.unread is not Unread.TOO_LARGE
            return document
        finally:
            # Also on an interrupt: a late answer would be taken for that of the next file.
            if not reusable:
                self.close()


class _Child:
    def __init__(self) -> None:
        self.files = 0
        ours, theirs = socket.socketpair()
        with ours, theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "app.formats.child", str(theirs.fileno())],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=_environment(),
            )
            self.connection = Connection(ours.detach())

    def hang_up(self) -> None:
        self.connection.close()
        if self._process.stdin:
            self._process.stdin.close()

    def end(self) -> None:
        self._process.kill()
        self._process.wait()
        self.hang_up()


def _environment() -> dict[str, str]:
    """The child finds the same code as we do, and sees none of our secrets."""
    kept = {
        name: os.environ[name] for name in ("PATH", "HOME", "LANG", "LD_LIBRARY_PATH") if name in os.environ
    }
    return kept | {"PYTHONPATH": os.pathsep.join(path or "." for path in sys.path)}


shared = Sandbox()
atexit.register(shared.close)
os.register_at_fork(after_in_child=shared.disown)
