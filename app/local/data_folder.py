"""The folder in which `sortroom up` keeps its database and its secrets."""

from pathlib import Path

import platformdirs

from app.errors import Unavailable


def chosen(given: Path | None) -> Path:
    return (given or platformdirs.user_data_path("sortroom")).expanduser().resolve()


def postgres(folder: Path) -> Path:
    return folder / "postgres"


def make(folder: Path, remedy: str = "Choose another folder with --data-dir.") -> None:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise Unavailable(f"Cannot keep data in {folder}: {error.strerror}. {remedy}") from error
