"""What OCR read is a guess until something bears it out."""

from collections.abc import Iterable, Sequence
from decimal import Decimal

from app.formats.model import Document
from app.reading.readers.rules import arithmetic
from app.reading.readers.rules.figures import Figure
from app.reading.text.tokens import tokenise

CONFIDENT = 0.88


class Scans:
    def __init__(self, documents: Sequence[Document], seen: Iterable[Decimal] = ()) -> None:
        """`seen` holds the amounts that a second reader made out on the page's image."""
        self.sources: set[str] = set()
        self._confident = set(seen)
        for document in documents:
            for cell in (cell for page in document.pages for line in page.lines for cell in line.cells):
                if cell.confidence is None:
                    continue
                self.sources.add(document.name)
                if cell.confidence >= CONFIDENT:
                    self._confident |= {token.amount.value for token in tokenise(cell.text) if token.amount}

    def supports(self, figure: Figure, figures: Sequence[Figure], total: Figure) -> bool:
        """Good confidence, a second sighting, or a place in a sum that is right."""
        if figure.passage.source not in self.sources or figure.value in self._confident:
            return True
        is_repeated = any(other.value == figure.value and other is not figure for other in figures)
        return is_repeated or arithmetic.adds_up(total, figures)
