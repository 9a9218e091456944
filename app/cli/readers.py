"""Read files on every core, and give their readings in order.

Each process holds one file at a time, so its death costs that file alone. The standard library's pools
either hang or fail all their work when a process dies.
"""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import TYPE_CHECKING

from app.cli.common import counting_bar, out
from app.errors import BadInput
from app.reading.doubts import Doubt
from app.reading.model import Decision, Inquiry, Kind, Reading
from app.settings import ReadingSettings, checked

if TYPE_CHECKING:
    from app.cli.with_model import Model

_CLUTTER = {"Thumbs.db", "desktop.ini", "__MACOSX"}
_DIED = "The process that read this file died. Try the file again by itself."


def configured_model() -> "Model":
    from app.cli.with_model import Model  # loads the settings and the worker's modules

    return Model()


def files_in(paths: Iterable[Path]) -> Iterator[Path]:
    """A folder stands for what is in it, by name. One that cannot be listed stands for itself."""
    for path in paths:
        try:
            entries = sorted(path.iterdir())
        except OSError:
            yield path
            continue
        for entry in entries:
            if entry.name.startswith((".", "~$")) or entry.name in _CLUTTER:
                continue
            # Neither a pipe, which would block, nor a link to a folder, which may lead in a circle.
            with suppress(OSError):
                if entry.exists() and not entry.is_file() and (entry.is_symlink() or not entry.is_dir()):
                    continue
            yield from files_in([entry])


def read_all(
    files: Sequence[Path], inquiries: Sequence[Inquiry], model: "Model | None" = None
) -> Iterator[Reading]:
    """Shows a progress bar on standard error, if that is a terminal."""
    threshold, progress = checked(ReadingSettings).booking_confidence, counting_bar()
    task = progress.add_task("Reading", total=len(files))
    early: dict[int, Reading] = {}
    due = 0
    with progress:
        for position, reading in _as_they_end(files, partial(_Reader, inquiries, model, threshold)):
            early[position] = reading
            progress.advance(task)
            while due in early:
                if out.is_terminal:  # The bar steps aside for what the caller prints.
                    progress.update(task, visible=False, refresh=True)
                yield early.pop(due).model_copy(update={"file": _printable(files[due])})
                progress.update(task, visible=True)
                due += 1


def _as_they_end(files: Sequence[Path], start: Callable[[], "_Reader"]) -> Iterator[tuple[int, Reading]]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    waiting = list(enumerate(files))[::-1]
    idle: list[_Reader] = []
    busy: dict[object, tuple[_Reader, int]] = {}
    try:
        while waiting or busy:
            while waiting and len(busy) < cores:
                reader, (position, path) = idle.pop() if idle else start(), waiting.pop()
                busy[reader.connection] = reader, position
                with suppress(OSError):  # A death shows when the answer is fetched.
                    reader.connection.send(path)
            for connection in wait([reader.connection for reader, _ in busy.values()]):
                reader, position = busy.pop(connection)
                try:
                    reading = reader.connection.recv()
                    idle.append(reader)
                except (EOFError, OSError):
                    reading = _unread(_DIED)
                    reader.end()
                if isinstance(reading, str):
                    raise BadInput(reading)
                yield position, reading
    finally:
        for reader in (*idle, *(reader for reader, _ in busy.values())):
            reader.end()


class _Reader:
    def __init__(self, inquiries: Sequence[Inquiry], model: "Model | None", threshold: float) -> None:
        context = multiprocessing.get_context("spawn")  # The progress bar's thread rules out a fork.
        self.connection, theirs = context.Pipe()
        self._process = context.Process(
            target=_serve, args=(theirs, inquiries, model, threshold), daemon=True
        )
        with theirs:
            self._process.start()

    def end(self) -> None:
        self.connection.close()
        self._process.kill()
        self._process.join()


def _serve(
    connection: Connection, inquiries: Sequence[Inquiry], model: "Model | None", threshold: float
) -> None:
    """Answers each path with its reading, or with why the model will read none."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which ends its readers.

    from app.cli.reading_a_file import FileReader, ModelRefuses
    from app.formats import limits
    from app.local import tesseract
    from app.reading.index import InquiryIndex

    tesseract.fetch_on_demand()
    reader = FileReader(InquiryIndex(inquiries), model, threshold)

    def read(path: Path) -> Reading | str:
        try:
            if path.stat().st_size > limits.FILE_BYTES:
                return _unread(f"The limit is {limits.FILE_BYTES // 2**20} MB.", Doubt.TOO_LARGE)
            with path.open("rb") as file:
                content = file.read(limits.FILE_BYTES + 1)
            return reader.read(content, path.name)
        except OSError as error:
            return _unread(f"The file cannot be opened: {error.strerror}.")
        except ModelRefuses as refusal:
            return str(refusal)

    with suppress(EOFError, ConnectionError):
        while True:
            connection.send(read(connection.recv()))


def _unread(cause: str, doubt: Doubt = Doubt.UNREADABLE) -> Reading:
    reason = f"{doubt.value} {cause}"
    return Reading(kind=Kind.QUESTION, decision=Decision.REVIEW, reasons=[reason], doubts=[doubt.code])


def _printable(path: Path) -> str:
    return os.fsencode(path).decode(errors="backslashreplace")
