"""Take in the files of a folder, such as a scanner's, and move each aside after its commit.

The folder is polled, because a network share sends no events, and timed by our own clock, because the
share's may be off. Nothing is ever deleted or overwritten.
"""

import os
import re
import shutil
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from itertools import count
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import NamedTuple, Self

import structlog

from app.errors import BadInput, Unavailable
from app.intake import writing
from app.intake.files import accept_file, accept_stand_in, too_large
from app.intake.watcher import Round, Watch
from app.logs import describe
from app.settings import MEGABYTE, Settings

TAKEN, NOT_TAKEN = "taken", "not-taken"
POLL_SECONDS = 2
# A file that looks unfinished, or cannot be opened, is waited for this many times as long as another.
PATIENCE = 30

_PASSED_OVER = re.compile(
    r"[.~].*|.*(~|\.(te?mp|part|partial|filepart|crdownload|download|lock|lck))"
    r"|thumbs\.db|desktop\.ini|lost\+found|@eadir|#recycle|\$recycle\.bin|system volume information",
    re.IGNORECASE | re.DOTALL,
)

log = structlog.get_logger()


class Version(NamedTuple):
    size: int
    modified_ns: int

    @classmethod
    def of(cls, path: Path) -> Self | None:
        with suppress(OSError):
            found = path.stat()
            return cls(found.st_size, found.st_mtime_ns)
        return None


@dataclass
class Sighting:
    version: Version | None
    since: float
    reported: bool = False
    goes_to: str | None = None
    """Set once it is committed. In a read-only folder it stays like this."""


class Folder:
    def __init__(self, settings: Settings, clock: Callable[[], float] = time.monotonic) -> None:
        self.root = Path(str(settings.watch_folder)).expanduser().resolve()
        self._settings = settings
        self._clock = clock
        self._seen: dict[Path, Sighting] = {}

    def take_in(self, round_: Round) -> None:
        now, before = self._clock(), self._seen
        self._seen = {}
        for path in self.files():
            known, version = before.get(path), Version.of(path)
            is_unchanged = known and known.version == version
            self._seen[path] = before[path] if is_unchanged else Sighting(version, self._clock())
        open_for_writing = cache(writing.open_for_writing)
        for path, sighting in list(self._seen.items()):
            if round_.stopping():
                return
            settled = (now - sighting.since) / self._settings.watch_settle_seconds
            if not sighting.goes_to and settled >= 1:
                self._take(round_, path, sighting, open_for_writing(), is_overdue=settled >= PATIENCE)
            if sighting.goes_to:
                self._move_aside(path, sighting)

    def files(self) -> list[Path]:
        try:
            return list(self._files_in(self.root))
        except OSError as error:
            raise Unavailable(
                f"WATCH_FOLDER cannot be listed ({describe(error)}). "
                "Check the path, that its share is mounted, and that Sortroom's user may read it."
            ) from None

    def _files_in(self, folder: Path) -> Iterator[Path]:
        """A subfolder that cannot be listed stands for itself. Links, which may lead anywhere, are left."""
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
        for entry in entries:
            if _PASSED_OVER.fullmatch(entry.name) or (
                folder == self.root and entry.name in (TAKEN, NOT_TAKEN)
            ):
                continue
            if entry.is_file(follow_symlinks=False):
                yield Path(entry)
            elif entry.is_dir(follow_symlinks=False):
                try:
                    yield from self._files_in(Path(entry))
                except OSError:
                    yield Path(entry)

    def _take(self, round_: Round, path: Path, sighting: Sighting, busy: set[Path], is_overdue: bool) -> None:
        # A copy, so that what is stored is what was hashed.
        with SpooledTemporaryFile(max_size=MEGABYTE) as copy:
            try:
                if path in busy:
                    raise BlockingIOError(0, "another program is still writing it")
                if sighting.version and sighting.version.size > self._settings.max_upload_bytes:
                    self._report(round_, path, sighting, too_large(self._settings.max_upload_mb), NOT_TAKEN)
                    return
                with path.open("rb") as file:
                    if not (is_overdue or writing.looks_whole(file)):
                        return
                    file.seek(0)
                    shutil.copyfileobj(file, copy)
            except OSError as error:
                if is_overdue and not sighting.reported and not isinstance(error, FileNotFoundError):
                    why = f"It cannot be read: {error.strerror}. It is taken in once it can be."
                    self._report(round_, path, sighting, why)
                return
            if Version.of(path) != sighting.version:
                return
            try:
                receipt = accept_file(round_.db, copy, path.name)
            except BadInput as refusal:
                self._report(round_, path, sighting, str(refusal), NOT_TAKEN)
                return
        round_.wake()
        sighting.goes_to, sighting.reported = TAKEN, False
        log.info("file taken", job_id=str(receipt.job_id), status=receipt.status)

    def _report(
        self, round_: Round, path: Path, sighting: Sighting, why: str, goes_to: str | None = None
    ) -> None:
        where = f"Look for {path.relative_to(self.root)} in {self.root / (goes_to or '')}."
        receipt = accept_stand_in(
            round_.db, what="a file", why=why, where=where, mark=f"{path} {sighting.version}"
        )
        round_.wake()
        sighting.goes_to, sighting.reported = goes_to, not goes_to
        log.warning("file not taken in", job_id=str(receipt.job_id), reason=why)

    def _move_aside(self, path: Path, sighting: Sighting) -> None:
        if Version.of(path) != sighting.version:
            return
        day = f"{datetime.now(UTC):%Y-%m-%d}"
        try:
            moved = _move(path, self.root / str(sighting.goes_to) / day / path.relative_to(self.root))
            del self._seen[path]
            if Version.of(moved) != sighting.version:  # the next scan took its name at that very moment
                _move(moved, path)
        except OSError as error:
            if not sighting.reported:
                log.warning("file is stored, but cannot be moved aside", error=describe(error))
            sighting.reported = True


def _move(source: Path, wanted: Path) -> Path:
    """A rename replaces whatever has the name, so a free name is claimed first."""
    wanted.parent.mkdir(parents=True, exist_ok=True)
    target, numbers = wanted, count(2)
    while True:
        with suppress(FileExistsError):
            target.touch(exist_ok=False)
            break
        target = wanted.with_name(f"{wanted.stem[:50]} ({next(numbers)}){wanted.suffix[:10]}")
    try:
        return source.replace(target)
    except OSError:
        if source.exists() or not target.stat().st_size:  # a share may report an error for a rename it made
            target.unlink()
        raise


def watch(settings: Settings) -> Watch:
    folder = Folder(settings)
    # The same path on another machine may be another folder. If it is the same share, both may watch it.
    scope = f"{socket.gethostname()}:{folder.root}"
    return Watch("folder", folder.take_in, min(POLL_SECONDS, settings.watch_settle_seconds), scope=scope)


def check(settings: Settings) -> str:
    """Lists the folder. Takes nothing in."""
    folder = Folder(settings)
    files = folder.files()
    if closed := sum(not os.access(path, os.R_OK) for path in files):
        raise Unavailable(
            f"WATCH_FOLDER holds files that cannot be read: {closed}. Let Sortroom's user read them."
        )
    mode = "writable" if os.access(folder.root, os.W_OK) else "read-only, so files stay where they are"
    return f"{mode}; files in it: {len(files)}"
