"""Bring the virtual environment up to date, then become a command in it. `in-venv` starts this.

Needs only the standard library. Standard output is left to the command.
"""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
import urllib.request
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PIP_ZIPAPP = os.environ.get("SORTROOM_PIP_ZIPAPP", "https://bootstrap.pypa.io/pip/pip.pyz")


def main(arguments: list[str]) -> None:
    dev = arguments[:1] == ["--dev"]
    command = arguments[1:] if dev else arguments
    if not command:
        sys.exit("Usage: scripts/in-venv [--dev] COMMAND [ARGS]")
    venv = venv_folder()
    venv.mkdir(parents=True, exist_ok=True)
    with (venv / ".setup-lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        set_up(venv, dev)
    os.environ["VIRTUAL_ENV"] = str(venv)
    os.environ["PATH"] = os.pathsep.join([str(venv / "bin"), *os.get_exec_path()])
    os.execvp(command[0], command)


def venv_folder() -> Path:
    """`.venv` in the checkout, or a folder in the cache where the checkout is somebody else's."""
    venv = ROOT / ".venv"
    if os.access(venv if venv.exists() else ROOT, os.W_OK):
        return venv
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return cache / "sortroom" / "venvs" / hashlib.sha256(os.fsencode(ROOT)).hexdigest()[:12]


def set_up(venv: Path, dev: bool) -> None:
    python = venv / "bin" / "python"
    receipt = venv / ".installed"
    pins = hashlib.sha256(
        b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    )
    wanted = [str(ROOT), pins.hexdigest(), *(["dev"] if dev else [])]
    installed = receipt.read_text().splitlines() if receipt.exists() else []

    # The commands in a virtual environment hold its path, so it does not survive a move.
    moved = installed[:1] not in ([], wanted[:1])
    if moved or not succeeds(python, "-c", "import sys; sys.exit(sys.version_info < (3, 11))"):
        create(venv)
    elif installed[: len(wanted)] == wanted:
        return

    say(
        f"Installing Sortroom's {'test tools and ' if dev else ''}libraries into {venv}. This takes a minute."
    )
    receipt.write_text(f"{ROOT}\n")
    install = [
        "install",
        "--quiet",
        "--constraint",
        "constraints.txt",
        "--editable",
        ".[dev]" if dev else ".",
    ]
    if not run(*find_pip(venv), "--disable-pip-version-check", *install):
        sys.exit("The libraries could not be installed; pip says why above. Run this again to go on.")
    receipt.write_text("\n".join(wanted) + "\n")


def create(venv: Path) -> None:
    base = Path(sys.executable).resolve()
    for stale in ("bin", "lib"):
        shutil.rmtree(venv / stale, ignore_errors=True)
    (venv / ".installed").unlink(missing_ok=True)
    if not run(base, "-I", "-m", "venv", "--without-pip", venv):
        sys.exit(f"{base} could not make a virtual environment in {venv}. Set PYTHON to another Python.")


def find_pip(venv: Path) -> list[str | Path]:
    """A command that runs pip on the environment. Debian's Python comes without pip or ensurepip."""
    python = venv / "bin" / "python"
    if succeeds(python, "-m", "pip", "--version") or succeeds(python, "-m", "ensurepip"):
        return [python, "-m", "pip"]
    for pip in ("pip3", "pip"):
        if succeeds(pip, "--python", python, "--version"):
            return [pip, "--python", python]
    zipapp = venv / "pip.pyz"
    if not succeeds(python, zipapp, "--version"):
        say(f"This Python has no pip. Downloading it from {PIP_ZIPAPP}.")
        try:
            with urllib.request.urlopen(PIP_ZIPAPP, timeout=60) as response:
                zipapp.write_bytes(response.read())
        except OSError as error:
            sys.exit(f"Could not download pip: {error}. Install it (on Debian: apt install python3-venv).")
    return [python, zipapp]


def run(*command: str | Path) -> bool:
    return subprocess.run(command, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=sys.stderr).returncode == 0


def succeeds(*command: str | Path) -> bool:
    try:
        return (
            subprocess.run(command, cwd=ROOT, stdin=subprocess.DEVNULL, capture_output=True).returncode == 0
        )
    except OSError:
        return False


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except OSError as error:
        sys.exit(f"{error.filename or 'scripts/in-venv'}: {error.strerror}")
    except KeyboardInterrupt:
        sys.exit(130)
