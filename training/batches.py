"""Make a day's post of the writers' paper letters, and score how it is split.

python -m training.batches [--typed] WRITER...
"""

import argparse
import io
import re
from collections.abc import Iterator, Sequence
from datetime import date
from random import Random
from typing import NamedTuple

import pypdfium2 as pdfium

from app.formats.files import open_file
from app.local import tesseract
from app.reading.splitting import boundaries
from app.reading.text import dating
from training import printing
from training.samples import CORPUS

_SEPARATOR = "# TRENNBLATT\nSeparator sheet"


class Letter(NamedTuple):
    name: str
    dated: date | None
    text: str


class Batch(NamedTuple):
    pdf: bytes
    letters: dict[int, Letter]  # By their first page.


def of_writer(writer: str) -> Iterator[Letter]:
    for block in (CORPUS / "post" / f"{writer}.txt").read_text("utf-8").split("=== ")[1:]:
        head, text = re.split(r"--- pdf .*\n", block, maxsplit=1)
        dated = re.search(r"dated: (\S+)", head)
        yield Letter(head.split()[0], date.fromisoformat(dated[1]) if dated else None, text.strip())


def batches(writer: str, *, is_typed: bool) -> Iterator[Batch]:
    """Of 5 to 15 letters. One in four has blank backs, and one in eight separator sheets."""
    left, chance, number = list(of_writer(writer)), Random(writer), 0
    while left:
        size = len(left) if len(left) < 10 else min(chance.randint(5, 11), len(left) - 5)
        own, left, number = left[:size], left[size:], number + 1
        batch = joined(own, chance, has_backs=number % 4 == 2, has_separators=number % 8 == 3)
        yield batch if is_typed else batch._replace(pdf=printing.scanned(batch.pdf, chance))


def joined(letters: Sequence[Letter], chance: Random, *, has_backs: bool, has_separators: bool) -> Batch:
    post, starts, out = pdfium.PdfDocument.new(), {}, io.BytesIO()
    for letter in letters:
        starts[len(post) + 1] = letter
        for text in (letter.text, *[_SEPARATOR] * has_separators):
            post.import_pages(pdfium.PdfDocument(printing.printed(text, chance)))
        if has_backs and len(post) % 2:
            post.new_page(595, 842)
    post.save(out)
    return Batch(out.getvalue(), starts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("writers", nargs="+")
    parser.add_argument("--typed", action="store_true", help="Leave out the scanner.")
    options = parser.parse_args()
    tesseract.fetch_on_demand()
    counts = dict.fromkeys(["batches", "pages", "boundaries", "missed", "false", "stray"], 0)
    dates = dict.fromkeys(["right", "missed", "wrong"], 0)
    for batch in (one for writer in options.writers for one in batches(writer, is_typed=options.typed)):
        mail = open_file(batch.pdf, "post.pdf")
        pages, starts = mail.attachments[0].pages, boundaries.find(mail)
        found, wanted = {one.page for one in starts} - {1}, batch.letters.keys() - {1}
        own = (
            1,
            len(pages),
            len(wanted),
            len(wanted - found),
            len(found - wanted),
            sum(one.is_stray for one in starts),
        )
        counts = {name: count + more for (name, count), more in zip(counts.items(), own, strict=True)}
        for first, letter in batch.letters.items():
            day = dating.of_page(pages[first - 1])
            dates["right" if day == letter.dated else "wrong" if day else "missed"] += 1
    print(counts, "dates:", dates)


if __name__ == "__main__":
    main()
