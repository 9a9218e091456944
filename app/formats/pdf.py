"""PDFs with a text layer. PDFium itself is loaded only in the child process."""

from app.formats import sandbox
from app.formats.model import Document


def recognises(data: bytes) -> bool:
    return b"%PDF-" in data[:1024]


def read(data: bytes, name: str, charset: str | None = None) -> Document:
    return sandbox.shared.read("app.formats.pdf_text:read", data, name)
