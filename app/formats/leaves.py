"""A file of any size as a run of leaves: a page's text, or a piece of a long one.

The child unpacks the file into a folder, and then reads a few leaves a call, so that neither process holds
them all and mail gets its turn in between.
"""

import json
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

from app.formats import files, limits, text
from app.formats.model import Deferred, Document, Mail, Page, Unread, Unreadable
from app.formats.opener import Opener, TesseractWanted
from app.formats.sandbox import child
from app.formats.tables import delimited

_LEAF_CHARACTERS = 20_000
_BATCH_LEAVES, _BATCH_SECONDS = 40, 1
_HEADING_CHARACTERS = 1000
_PAGE_READERS = {"pdf": "app.formats.pdf.pages:read_pages", "picture": "app.formats.ocr.images:read_pages"}


class Leaf(NamedTuple):
    file: str
    page: int | None  # None for a whole file that could not be read.
    text: str = ""
    heading: str = ""  # The first row of the table that this is a piece of.
    unread: Unread | None = None


@dataclass(frozen=True)
class Source:
    """A PDF, a picture, or leaves that are ready as JSON Lines."""

    name: str
    kind: str
    path: Path
    count: int


def unpack(path: Path, name: str) -> list[Source]:
    """What the file holds, written beside it. The same file always gives the same leaves."""
    return files.in_child(_unpack, b"", path, name)


def batches(sources: Iterable[Source], skip: int = 0) -> Iterator[list[Leaf]]:
    for source in sources:
        if source.kind == "text":
            with source.path.open() as lines:
                rest = (Leaf(*json.loads(line)) for line in islice(lines, skip, None))
                while batch := list(islice(rest, _BATCH_LEAVES)):
                    yield batch
        else:
            yield from _pages(source, skip)
        skip = max(skip - source.count, 0)


def _pages(source: Source, index: int) -> Iterator[list[Leaf]]:
    singly_until = 0
    while index < source.count:
        size = 1 if index < singly_until else _BATCH_LEAVES
        try:
            batch = files.in_child(_read, b"", source, range(index, min(index + size, source.count)))
        except Unreadable as refusal:
            if size > 1:  # Find the page that is to blame, and lose no other.
                singly_until = index + size
                continue
            batch = [Leaf(source.name, index + 1, unread=refusal.why)]
        yield batch
        index += len(batch)


def _read(_: bytes, opener: Opener, source: Source, indexes: range) -> list[Leaf]:
    batch, deadline = [], time.monotonic() + _BATCH_SECONDS
    try:
        for page, unread in resolve_name(_PAGE_READERS[source.kind])(source.path, indexes, opener):
            batch.append(Leaf(source.name, page.number, _words(page), unread=unread))
            if time.monotonic() > deadline:
                break
    except (TesseractWanted, ConnectionError, MemoryError, Unreadable):
        raise
    except Exception as error:
        raise Unreadable(Unread.DAMAGED) from error
    return batch


def _unpack(_: bytes, opener: Opener, path: Path, name: str) -> list[Source]:
    opener.limits, opener.defers = limits.LARGE_DOCUMENT, frozenset({"text", *_PAGE_READERS})
    sources: list[Source] = []
    for document in _documents(opener.open(path.read_bytes(), name), name):
        child.report_progress()
        target = path.with_name(f"{path.name}-{len(sources)}")
        if isinstance(document, Deferred) and document.kind in _PAGE_READERS:
            target.write_bytes(document.content)
            sources.append(Source(document.name, document.kind, target, document.count))
            continue
        with target.open("w") as lines:
            count = sum(bool(lines.write(f"{json.dumps(leaf)}\n")) for leaf in _leaves(document))
        sources.append(Source(document.name, "text", target, count))
    return sources


def _documents(found: Iterable[Document | Mail], name: str) -> Iterator[Document]:
    for one in found:
        if isinstance(one, Mail):
            head = {
                "From": f"{one.sender_name} {one.sender}".strip(),
                "Date": one.date,
                "Subject": one.subject,
            }
            lines = (f"{field}: {value}" for field, value in head.items() if value)
            whole = "\n".join([*lines, "", one.body.text, "", one.quoted])
            yield Deferred(name, unread=one.body.unread, kind="text", content=whole.encode(errors="replace"))
            yield from _documents(one.attachments, name)
        elif not one.decorative:
            yield one


def _leaves(document: Document) -> Iterator[Leaf]:
    """A file without pages is all page 1. In plain text, a form feed starts the next."""
    if isinstance(document, Deferred):
        # Split before it is decoded, as text can take four times the memory.
        pages = document.content.replace(b"\r\n", b"\n").replace(b"\r", b"\n").split(b"\f")
        start = pages[0][: 4 * _HEADING_CHARACTERS].decode(errors="ignore")
        heading = start[:_HEADING_CHARACTERS].lstrip().partition("\n")[0].strip()
        heading = text.clean(heading) if delimited.recognises(document.content) else ""
        for number, words in enumerate(pages, 1):
            yield from (Leaf(document.name, number, piece, heading) for piece in _pieces(words.decode()))
    for page in document.pages:
        for piece in _pieces(_words(page)):
            yield Leaf(document.name, page.number or 1, piece, _heading(page))
    if document.unread:
        yield Leaf(document.name, None, unread=document.unread)


def _words(page: Page) -> str:
    return "".join(f"{line.text}\n" for line in page.lines)


def _heading(page: Page) -> str:
    first = page.lines[:20]
    rows = [line for line in first if len(line.cells) > 1]
    return rows[0].text[:_HEADING_CHARACTERS] if len(rows) > 0.7 * len(first) else ""


def _pieces(words: str) -> Iterator[str]:
    """Joined, they give the text again, with a line break at its end."""
    for start in range(0, len(words), _LEAF_CHARACTERS):
        piece = text.clean(words[start : start + _LEAF_CHARACTERS])
        is_last = start + _LEAF_CHARACTERS >= len(words)
        yield piece.removesuffix("\n") + "\n" if is_last else piece
