"""An e-invoice states its amount payable in XML, so nothing in it needs guessing from labels."""

from collections.abc import Sequence

from app.formats.model import Invoice
from app.reading.readers.rules.figures import Figure
from app.reading.text import passages
from app.reading.vocabulary.senses import Role


def payable(invoice: Invoice, source: str, printed: Sequence[Figure]) -> list[Figure]:
    """The figures that stand in for those printed on the invoice.

    A person sees only the page. If the amount is not on it, the printed totals stay, and so disagree.
    """
    value = abs(invoice.payable)
    sighting = next((figure for figure in reversed(printed) if figure.value == value), None)
    passage = sighting.passage if sighting else passages.of_text(source, invoice.quote)
    is_credit = invoice.is_credit_note or invoice.payable < 0
    position = sighting.position if sighting else 0
    stated = Figure(value, invoice.currency, is_credit, Role.TOTAL, False, passage, position, None)
    return [stated] if sighting else [*(figure for figure in printed if figure.role is Role.TOTAL), stated]
