"""Tell a leaflet from a statement. Its examples look just like a debt, but are nobody's."""

from collections.abc import Sequence

from app.formats.model import Document, Mail
from app.reading.matching import keys
from app.reading.model import Inquiry
from app.reading.text.passages import Passage
from app.reading.text.words import fold
from app.reading.vocabulary.senses import Grammar


def is_one(
    document: Document, passages: Sequence[Passage], mail: Mail, candidates: Sequence[Inquiry]
) -> bool:
    """It speaks of examples, and names no client and no account where the rest of the mail does."""
    if not any(Grammar.EXAMPLE in passage.senses for passage in passages):
        return False
    return not _names_a_case(document.text, candidates) and _names_a_case(keys.own_text(mail), candidates)


def _names_a_case(text: str, candidates: Sequence[Inquiry]) -> bool:
    folded = fold(text)
    references, words = keys.references_in(folded), set(keys.name_words(folded))
    return any(
        keys.reference_forms(inquiry.creditor_reference) & references
        or words.intersection(keys.name_in_order(inquiry.client_name)[-1:])
        for inquiry in candidates
    )
