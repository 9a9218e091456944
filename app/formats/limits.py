"""How much of a file is read. Past a limit, the document is marked unread and a person looks."""

FILE_BYTES = 50 * 2**20
TEXT_CHARACTERS = 400_000
HTML_CHARACTERS = 2_000_000
HTML_TAGS = 40_000
HEADER_CHARACTERS = 8_000
MIME_PARTS = 200
MIME_DEPTH = 20
PDF_PAGES = 100

CHILD_SECONDS = 30
CHILD_BYTES = 1024 * 2**20  # Address space, of which a letter touches under a twentieth.
CHILD_FILES = 200
