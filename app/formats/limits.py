"""How much of a file is read. Past a limit, the document is marked unread and a person looks."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    """Those that depend on what a file is opened for."""

    text_bytes: int  # Of one part that is plain text, HTML or XML.
    text_characters: int
    markup_characters: int  # Of HTML or RTF.
    html_tags: int
    cells: int
    pdf_pages: int
    # For one file, with all that is packed in it.
    unpacked_bytes: int
    parts: int
    ocr_pages: int


MAIL = Limits(
    text_bytes=10 * 2**20,
    text_characters=400_000,
    markup_characters=2_000_000,
    html_tags=40_000,
    cells=50_000,
    pdf_pages=400,
    unpacked_bytes=100 * 2**20,
    parts=300,
    ocr_pages=400,
)
# It is read a few pages at a time, in a child that has its memory watched.
LARGE_DOCUMENT = Limits(
    text_bytes=30 * 2**20,
    text_characters=50_000_000,
    markup_characters=50_000_000,
    html_tags=400_000,
    cells=400_000,
    pdf_pages=20_000,
    unpacked_bytes=200 * 2**20,
    parts=2_000,
    ocr_pages=20_000,
)

FILE_BYTES = 50 * 2**20
WORKER_BYTES = 100_000  # A larger mail is opened only in the child.
LONG_CHARACTERS = 30_000  # A longer mail is read while the child rests.
HTML_OPEN_TAGS = 4_000
HEADER_CHARACTERS = 8_000
HEAD_BYTES = 200_000
PIXELS = 50_000_000

# For one mail, with all that is packed in it.
DEPTH = 20
MAIL_CHARACTERS = 600_000
MAIL_CELLS = 20_000  # Of text. An empty line counts as one.
MAIL_SECONDS = 240  # For one turn.
TURN_SECONDS = 20  # After so much OCR, other scans have a turn.

# For a file that may be a day's post, until it is cut into letters.
POST_CHARACTERS = 1_000_000
POST_CELLS = 40_000
MBOX_MAILS = 2_000

STEP_SECONDS = 30  # For the child to show progress: between one run of OCR and the next, or the end.
CHILD_MEMORY = 260 * 2**20  # Resident, together with Tesseract.
CHILD_ADDRESS_SPACE = 1024 * 2**20
CHILD_FILES = 200

# Past one of these, a worker reads the file in the lane for scans.
LIGHT_BYTES = 4 * 2**20
LIGHT_SECONDS = 5
LIGHT_MEMORY = 90 * 2**20
