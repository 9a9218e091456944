"""How much of a file is read. Past a limit, the document is marked unread and a person looks."""

from collections.abc import Iterator
from contextlib import contextmanager

FILE_BYTES = 50 * 2**20
WORKER_BYTES = 100_000  # A larger mail is opened only in the child.
LONG_CHARACTERS = 30_000  # A longer mail is read while the child rests.
UNPACKED_BYTES = 100 * 2**20
TEXT_BYTES = 10 * 2**20  # Of one part that is plain text, HTML or XML.
TEXT_CHARACTERS = 400_000
MARKUP_CHARACTERS = 2_000_000  # Of HTML or RTF.
HTML_TAGS = 40_000
HTML_OPEN_TAGS = 4_000
HEADER_CHARACTERS = 8_000
HEAD_BYTES = 200_000
CELLS = 50_000
PDF_PAGES = 200
PIXELS = 50_000_000

# For one mail, with all that is packed in it.
PARTS = 300
DEPTH = 20
OCR_PAGES = 40
MAIL_CHARACTERS = 600_000
MAIL_CELLS = 20_000  # Of text. An empty line counts as one.
MAIL_SECONDS = 240

STEP_SECONDS = 30  # For the child to show progress: between one run of OCR and the next, or the end.
CHILD_MEMORY = 260 * 2**20  # Resident, together with Tesseract.
CHILD_ADDRESS_SPACE = 1024 * 2**20
CHILD_FILES = 200

# Past one of these, a worker reads the file in the lane for scans.
LIGHT_BYTES = 4 * 2**20
LIGHT_SECONDS = 5
LIGHT_MEMORY = 90 * 2**20

# What takes their place for a large document, which is read a few pages at a time.
_FOR_DOCUMENTS = {
    "UNPACKED_BYTES": 200 * 2**20,
    "TEXT_BYTES": 30 * 2**20,
    "TEXT_CHARACTERS": 50_000_000,
    "MARKUP_CHARACTERS": 50_000_000,
    "HTML_TAGS": 400_000,
    "CELLS": 400_000,
    "PDF_PAGES": 20_000,
    "PARTS": 2_000,
    "OCR_PAGES": 20_000,
}


@contextmanager
def for_documents() -> Iterator[None]:
    """Only for the child process, which opens one file at a time and has its memory watched."""
    for_mail = {name: globals()[name] for name in _FOR_DOCUMENTS}
    globals().update(_FOR_DOCUMENTS)
    try:
        yield
    finally:
        globals().update(for_mail)
