"""Keep one client's name and reference out of the letters about another."""

import re

import sqlalchemy as sa

from app.clients.mentions import Text
from app.errors import BadInput
from app.reading.matching import keys

# Of everyone, only those with a word of the text in their name or reference.
_SUSPECTS = sa.text("""
    SELECT client, reference, name, earlier_names FROM clients
    WHERE words LIKE ANY(ARRAY(SELECT '%' || plain(word) || '%' FROM unnest(CAST(:words AS text[])) AS word))
""")
_WORD = re.compile(r"[^\W_]+")
_SHORTEST_WORD = 3
_SHORTEST_REFERENCE = 6


def refuse(tx: sa.Connection, client: str | None, text: str, known: str) -> None:
    """What stands in `known` may stay: a creditor or the adviser may share a name with some client."""
    new, old = Text.of(text), Text.of(known)
    words = [one for one in {*_WORD.findall(text)} - {*_WORD.findall(known)} if len(one) >= _SHORTEST_WORD]
    for row in tx.execute(_SUSPECTS, {"words": words}):
        reference = keys.compact(row.reference)
        has_reference = len(reference) >= _SHORTEST_REFERENCE and reference in new.references - old.references
        has_name = any(new.has_name(one) and not old.has_name(one) for one in (row.name, *row.earlier_names))
        if row.client != client and (has_reference or has_name):
            raise BadInput("The text names another client, or has their reference. Take that out.")
