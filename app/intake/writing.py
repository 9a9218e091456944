"""Signs that a file which has stopped growing is still being written."""

import os
import re
from pathlib import Path
from typing import IO

import psutil

TAIL_BYTES = 2048

# How a format begins, and how it ends. A writer that reserves the space first leaves zeros at the end.
_ENDINGS = {
    b"%PDF-": rb"%%EOF[\s\0]{0,1024}\Z",
    b"\xff\xd8\xff": rb"\xff\xd9\0{0,1024}\Z",
    b"\x89PNG": rb"IEND.{4}\Z",
    b"PK\x03\x04": rb"PK\x05\x06.{18}",
}


def looks_whole(file: IO[bytes]) -> bool:
    file.seek(0)
    head = file.read(8)
    file.seek(max(file.seek(0, os.SEEK_END) - TAIL_BYTES, 0))
    tail = file.read()
    for start, ending in _ENDINGS.items():
        if head.startswith(start):
            return bool(re.search(ending, tail, re.DOTALL))
    return any(tail)


def open_for_writing() -> set[Path]:
    """As far as this process may see: on Linux, the files of this machine's other processes."""
    return {
        Path(file.path)
        for process in psutil.process_iter(["open_files"])
        for file in process.info["open_files"] or ()
        if getattr(file, "mode", "r") != "r"
    }
