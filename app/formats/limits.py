"""How much of a file is read. Past a limit, the document is marked unread and a person looks."""

FILE_BYTES = 50 * 2**20
WORKER_BYTES = 2**20  # A larger mail is opened only in the child.
UNPACKED_BYTES = 100 * 2**20
XML_BYTES = 10 * 2**20
TEXT_CHARACTERS = 400_000
HTML_CHARACTERS = 2_000_000
HTML_TAGS = 40_000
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
MAIL_SECONDS = 240

STEP_SECONDS = 30  # For the child to show progress: between one run of OCR and the next, or the end.
CHILD_MEMORY = 300 * 2**20  # Resident, together with Tesseract.
CHILD_ADDRESS_SPACE = 1024 * 2**20
CHILD_FILES = 200
