"""Find a program on this machine, or else install it from conda-forge into the user's cache."""

import fcntl
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from app.errors import Unavailable
from app.local.accounts import server_can_reach

IGNORE_INSTALLED = "SORTROOM_IGNORE_INSTALLED"
CACHE_DIR = "SORTROOM_CACHE_DIR"
DOWNLOAD_SECONDS = 900  # Enough for Tesseract at 2 Mbit/s. A job may be waiting for it.

# Root's own cache lies in a home that is closed to the account which runs the servers.
_SHARED_CACHE = Path("/var/cache/sortroom")
_HOMEBREW = ("opt/homebrew/bin", "usr/local/bin", "home/linuxbrew/.linuxbrew/bin")


@dataclass(frozen=True)
class Program:
    title: str
    commands: tuple[str, ...]
    """Names that the program goes by. The first is the one in the conda-forge package."""
    package: str
    version: str
    """The release series to download, such as `18` or `5.5`."""
    download_mb: int
    majors: range = range(1000)
    """The major versions that will do, where the machine has the program already."""
    folders: tuple[str, ...] = ()
    """Where packagers put it besides PATH, as patterns below the root folder."""
    companions: tuple[str, ...] = ()
    """Commands that must lie beside it."""
    will_do: Callable[[Path], bool] = lambda executable: True
    """Any further test of one that the machine has already."""


def locate(program: Program) -> Path:
    """The program's executable. Downloads it if need be, and says so on standard error."""
    return find(program) or _install(program)


def find(program: Program) -> Path | None:
    """The program's executable if it is on the machine or in the cache. Never downloads."""
    if os.environ.get(IGNORE_INSTALLED, "").lower() in ("", "0", "false", "no"):
        for executable in _on_machine(program):
            if major_version(executable) in program.majors and program.will_do(executable):
                return executable
    prefix = _prefix(program)
    executable = prefix / "bin" / program.commands[0]
    return executable if _receipt(prefix).exists() and executable.exists() else None


def major_version(executable: Path) -> int | None:
    """What the program says of itself, or None if it does not run."""
    try:
        said = subprocess.run(
            [executable, "--version"], capture_output=True, text=True, timeout=30, check=True, cwd="/"
        )
    except (OSError, subprocess.SubprocessError):
        return None
    number = re.search(r"(\d+)(?:\.\d|beta|rc|devel)", said.stdout + said.stderr)
    return int(number[1]) if number else None


def cache_dir() -> Path:
    wanted = Path(os.environ.get(CACHE_DIR) or platformdirs.user_cache_path("sortroom")).absolute()
    return wanted if server_can_reach(wanted) else _SHARED_CACHE


def _on_machine(program: Program) -> Iterator[Path]:
    folders = [Path(folder) for folder in os.get_exec_path() if folder]
    for pattern in (*program.folders, *_HOMEBREW):
        folders += sorted(Path("/").glob(pattern), reverse=True)
    for folder in folders:
        for command in program.commands:
            if found := shutil.which(command, path=folder):
                # The name is kept: some programs are links to one file that acts on its name.
                home = Path(found).resolve().parent
                complete = all((home / name).exists() for name in (command, *program.companions))
                if complete and server_can_reach(home):
                    yield home / command


def _prefix(program: Program) -> Path:
    return cache_dir() / "programs" / f"{program.package}-{program.version}"


def _receipt(prefix: Path) -> Path:
    """Written last. A prefix cannot be built aside and renamed, as its files hold its path."""
    return prefix / ".installed"


def _install(program: Program) -> Path:
    prefix = _prefix(program)
    executable = prefix / "bin" / program.commands[0]
    try:
        _make_public_folder(prefix.parent)
        with (prefix.parent / f"{prefix.name}.lock").open("w") as lock:
            _await_turn(program, lock.fileno())
            if not (_receipt(prefix).exists() and executable.exists()):
                _download(program, prefix, lock.fileno())
    except OSError as error:
        raise Unavailable(
            f"Cannot install {program.title} into {prefix}: {error.strerror}. "
            f"Set {CACHE_DIR} to a folder that you can write to."
        ) from error
    return executable


def _await_turn(program: Program, lock: int) -> None:
    deadline = time.monotonic() + DOWNLOAD_SECONDS
    while time.monotonic() < deadline:
        with suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return
        time.sleep(0.05)
    raise Unavailable(
        f"Another process is still downloading {program.title} into {_prefix(program)}. "
        "Let it finish or end it, and try again."
    )


def _make_public_folder(folder: Path) -> None:
    """Whatever the umask, since another account may have to run what is in it."""
    for step in (*reversed(folder.parents), folder):
        if not step.exists():
            step.mkdir(exist_ok=True)
            step.chmod(0o755)


def _download(program: Program, prefix: Path, lock: int) -> None:
    print(
        f"Downloading {program.title} {program.version} (about {program.download_mb} MB) "
        f"from conda-forge into {prefix}. This happens once.",
        file=sys.stderr,
        flush=True,
    )
    shutil.rmtree(prefix, ignore_errors=True)
    # A process of its own gives the solver's memory back. It shares the lock, so that nobody
    # starts over in a folder that it is still writing to after we were killed.
    script = Path(__file__).with_name("conda.py")
    try:
        subprocess.run(
            [sys.executable, "-I", script, program.package, program.version, prefix],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            pass_fds=[lock],
            umask=0o022,
            timeout=DOWNLOAD_SECONDS,
            check=True,
        )
    except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as error:
        is_late = isinstance(error, subprocess.TimeoutExpired)
        why = "it took too long." if is_late else str(error.stderr).strip()[-500:]
        raise Unavailable(
            f"Could not download {program.title} from conda-forge: {why}\n"
            f"Check the network and try again, or install {program.title} with the system's package manager."
        ) from None
    _receipt(prefix).touch()
