"""Tesseract for the commands that run on one machine, which may download it."""

import sys
from functools import cache
from pathlib import Path

from app.errors import Unavailable
from app.formats.ocr import tesseract
from app.local import programs

TESSERACT = programs.Program(
    title="Tesseract",
    commands=("tesseract",),
    package="tesseract",
    version="5.5",
    download_mb=220,
    majors=range(4, 1000),
    will_do=tesseract.knows_our_languages,
)


def fetch_on_demand() -> None:
    """From now on, this process downloads Tesseract when a scan needs it and the machine has none."""
    tesseract.find_with(lambda: programs.find(TESSERACT) or _download())


@cache  # Without a network, a folder of scans would otherwise wait for it once a file.
def _download() -> Path | None:
    try:
        return programs.locate(TESSERACT)
    except Unavailable as error:
        print(error, file=sys.stderr)
        return None
