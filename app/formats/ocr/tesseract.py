"""Which Tesseract reads the scans. By default it is the one on PATH, and nothing is downloaded."""

import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

LANGUAGES = ("deu", "eng")


def on_path() -> Path | None:
    found = shutil.which("tesseract")
    return Path(found) if found and knows_our_languages(Path(found)) else None


_find: Callable[[], Path | None] = on_path
_found: str | None = None


def find_with(find: Callable[[], Path | None]) -> None:
    """Have `find` called when the first scan arrives."""
    global _find, _found
    _find, _found = find, None


def known() -> str | None:
    """Its path, if an earlier scan needed it and it is still there."""
    return _found if _found and Path(_found).exists() else None


def locate() -> str:
    """Its path, or "" if it is missing. That is not remembered, so installing it needs no restart."""
    global _found
    _found = str(_find() or "")
    return _found


def knows_our_languages(program: Path) -> bool:
    try:
        said = subprocess.run([program, "--list-langs"], capture_output=True, text=True, timeout=30)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise ConnectionError(f"Cannot run {program}. Check the machine's memory and that file.") from error
    return set(LANGUAGES) <= set(said.stdout.split())
