"""Whether an amount is only quoted, past or foreseen, and so is not what is owed today."""

from app.reading.text.passages import Passage
from app.reading.vocabulary.senses import Grammar, Role

NOT_NOW = (Role.QUOTED, Role.PAST, Role.FUTURE)


def of_amount(passage: Passage, start: int, position: int, stop: int, limit: int) -> Role | None:
    roles = {hit.sense for hit in passage.within(start, position)}
    # What follows may belong to the next amount: "400 and not 500".
    if limit > stop or stop == len(passage.words):
        roles |= {hit.sense for hit in passage.within(position + 1, stop)} & {Role.QUOTED}
    roles |= {hit.sense for hit in passage.within(position, position + 1)}
    roles |= {Role.FUTURE} & {hit.sense for hit in passage.hits if hit.start < position < hit.end}
    examples = (hit for hit in passage.within(0, position) if hit.sense is Grammar.EXAMPLE)
    if any(passage.words[hit.end] == ":" for hit in examples if hit.end < position):
        roles.add(Role.FUTURE)
    if Grammar.DENIAL in passage.senses:
        roles.add(Role.QUOTED)
    if not passage.is_row and (
        passage.says(Grammar.CONDITION, passage.last_turn(position), stop) or passage.words[-1] == "?"
    ):
        roles.add(Role.FUTURE)
    is_threat = (
        Role.COSTS in roles
        and passage.says(Grammar.PROSPECT, position, stop)
        and Grammar.ADDED not in passage.senses
    )
    if not passage.is_row and (is_threat or _is_inverted_condition(passage, position)):
        roles.add(Role.FUTURE)
    return next((role for role in NOT_NOW if role in roles), None)


def _is_inverted_condition(passage: Passage, position: int) -> bool:
    """German may open a condition with its verb: "Zahlt er 300 €, streichen wir den Rest"."""
    opening = max(
        (index + 1 for index, word in enumerate(passage.words[:position]) if word == ":"), default=0
    )
    return (
        passage.says(Grammar.INVERSION, opening, opening + 1)
        and "," in passage.words[position:]
        and "," not in passage.words[opening:position]
    )
