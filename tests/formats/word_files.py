"""ODT and Word 97 files, built from nothing."""

import struct
from itertools import accumulate

from tests.formats.builders import compound, zipped

STRUCK, HIDDEN, DELETED = b"\x37\x08\x01", b"\x3c\x08\x81", b"\x00\x08\x01"
RAISED, BOLD = b"\x48\x2a\x01", b"\x35\x08\x01"
ROW_END = ("\x07", b"")


def odt(body, **styles):
    """Each style is given by the attributes of its text."""
    named = "".join(f'<style name="{name}"><text-properties {how}/></style>' for name, how in styles.items())
    content = f"<d>{named}{body}</d>"
    return zipped({"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": content})


def doc(*runs, encoding="utf-16-le", flags=0, comment=""):
    """A run is a text, or a text and its packed properties."""
    runs = [(run, b"") if isinstance(run, str) else run for run in (*runs, comment) if run]
    words = "".join(text for text, _ in runs)
    edges = list(accumulate((len(text.encode(encoding)) for text, _ in runs), initial=2048))
    characters = _page(edges, [bytes([len(own)]) + own for _, own in runs], step=1)
    ends_row = b"\x03\0\0\x17\x24\x01"
    paragraphs = _page(edges, [ends_row if run is ROW_END else b"" for run in runs], step=13)
    place = 2048 if encoding == "utf-16-le" else 2 * 2048 | 0x4000_0000
    table = struct.pack("<6I", 2048, edges[-1], 2, 2048, edges[-1], 3)
    table += struct.pack("<B3IHIH", 2, 16, 0, len(words), 0, place, 0)
    head = bytearray(1024)
    struct.pack_into("<HH6xH", head, 0, 0xA5EC, 0xC1, flags | 0x0200)
    struct.pack_into("<I12xI", head, 0x4C, len(words) - len(comment), len(comment))
    struct.pack_into("<4I", head, 0xFA, 0, 12, 12, 12)
    struct.pack_into("<2I", head, 0x1A2, 24, 21)
    main = bytes(head) + characters + paragraphs + words.encode(encoding)
    return compound({"WordDocument": main, "1Table": table})


def _page(edges, properties, step):
    page, free = bytearray(512), 510
    struct.pack_into(f"<{len(edges)}I", page, 0, *edges)
    for number, own in enumerate(properties):
        if len(own) > 1:
            free -= len(own) + len(own) % 2
            page[free : free + len(own)] = own
            page[4 * len(edges) + step * number] = free // 2
    page[511] = len(properties)
    return bytes(page)
