"""An e-invoice states its amount payable in XML, so nothing in it needs guessing from labels."""

from collections.abc import Sequence
from dataclasses import replace

from app.reading.readers.rules.figures import Figure
from app.reading.text import passages
from app.reading.text.letter import Amount
from app.reading.vocabulary.senses import Role


def payable(stated: Amount, printed: Sequence[Figure]) -> list[Figure]:
    """The figures that stand in for those printed on the invoice.

    A person sees only the page. If the amount is not on it, the printed totals stay, and so disagree.
    """
    if seen := next((figure for figure in reversed(printed) if figure.value == stated.value), None):
        on_the_page = replace(stated, sentence=seen.passage, is_legible=seen.amount.is_legible)
        return [Figure(on_the_page, Role.TOTAL, False, seen.passage, seen.position, None)]
    quote = passages.of_text(stated.sentence.text, stated.sentence.document, stated.sentence.source)
    totals = [figure for figure in printed if figure.role is Role.TOTAL]
    return [*totals, Figure(stated, Role.TOTAL, False, quote, 0, None)]
