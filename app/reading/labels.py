"""What the words around an amount say that it is."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from app.reading.passages import Passage
from app.reading.senses import Grammar, Role
from app.reading.tokens import AMOUNT
from app.reading.vocabulary import Hit

PARTS = (Role.PRINCIPAL, Role.INTEREST, Role.COSTS)
DEBT = (Role.TOTAL, Role.BALANCE)
UNNAMED = (Role.UNKNOWN, Role.RESULT)
_PARTICULAR = (
    *PARTS,
    Role.ITEM,
    Role.PAYMENT,
    Role.ARREARS,
    Role.INSTALMENT,
    Role.OFFER,
    Role.ASIDE,
    Role.SUBTOTAL,
)
_NOUNS = (*DEBT, *_PARTICULAR)
_NOT_NOW = (Role.QUOTED, Role.PAST, Role.FUTURE)


@dataclass(frozen=True)
class Label:
    noun: Role
    is_sum: bool = False
    caveat: Role | None = None  # Quoted, past or future: it is not what is owed today.
    is_vague: bool = False  # Only said to be open, as any part of a debt may be.

    @property
    def role(self) -> Role:
        return self.caveat or self.noun


def of_amounts(passage: Passage) -> Iterator[tuple[int, Label]]:
    """Each amount's position and label. A label reaches back to the amount before, or to that one's label."""
    positions = [index for index, word in enumerate(passage.words) if word == AMOUNT]
    start, previous = 0, None
    for position, limit in zip(positions, [*positions[1:], len(passage.words)], strict=False):
        # In "50 was paid and 200 is open", the words before the "and" are the first amount's own.
        is_joined = limit < len(passage.words) and passage.says(Grammar.CONJUNCTION, limit - 1, limit)
        label, end = _label(passage, start, position, limit, previous, is_joined and not passage.is_row)
        end = limit if is_joined else end
        yield position, label
        # In "interest on 500: 20" the first amount only interrupts the label of the second.
        start, previous = start if label.noun is Role.ASIDE and _is_base(passage, position) else end, label


def of_heading(passage: Passage, start: int, end: int) -> Label:
    hits = _free_hits(passage, start, end)
    caveat = next((role for role in _NOT_NOW if passage.says(role, start, end)), None)
    return Label(_noun(hits, first_wins=True), any(hit.sense is Role.SUM for hit in hits), caveat)


def _label(
    passage: Passage, start: int, position: int, limit: int, previous: Label | None, ends_at_limit: bool
) -> tuple[Label, int]:
    clause_start, clause_end = passage.clause(position)
    stop = len(passage.words) if passage.is_row and limit == len(passage.words) else min(limit, clause_end)
    before = [
        hit
        for hit in _free_hits(passage, start, position)
        if hit.end <= position + 1 or hit.sense is Role.INSTALMENT
    ]

    near = [hit for hit in before if hit.start >= clause_start]
    after = _free_hits(passage, position + 1, stop)
    noun, end = _noun(before if passage.is_row else near, passage.is_row), position + 1
    if not passage.is_row and (subject := _subject(passage, clause_start, start, position)):
        noun = subject
    trailing = _trailing(passage, position, stop)
    is_last = (
        ends_at_limit or limit > stop or stop == len(passage.words)
    )  # In its clause, so what follows is its own.

    if _is_base(passage, position):
        noun = Role.ASIDE
    elif trailing and (
        trailing.sense is Role.RECURRING or passage.says(Role.RECURRING, trailing.end, trailing.end + 1)
    ):
        noun, end = Role.ASIDE if Role.INTEREST in (noun, trailing.sense) else Role.INSTALMENT, trailing.end
    elif trailing and isinstance(trailing.sense, Role) and _yields(passage, noun, near, trailing):
        noun, end = trailing.sense, trailing.end
    elif noun is Role.UNKNOWN:
        noun = _noun(after, first_wins=True) if is_last else noun
        end = stop if noun is not Role.UNKNOWN else end
        if noun is Role.UNKNOWN:
            noun = _noun(before, first_wins=False)
        is_aside = limit == len(passage.words) and stop == position + 1  # "The second, for 50, is unpaid."
        if noun is Role.UNKNOWN and is_aside and _noun(_free_hits(passage, stop, limit), True) is Role.OPEN:
            noun = Role.OPEN
        said = {hit.sense for hit in passage.within(max(start, clause_start), position)}
        if noun is Role.UNKNOWN and Role.ITEM in said and Role.RESULT not in said:
            noun = Role.ITEM  # "From the invoice of May for 900 ...": governed, but nothing else names it.
    elif _is_only_summed(near, noun) and is_last and _noun(after, first_wins=True) is Role.PAYMENT:
        noun = Role.PAYMENT  # "Insgesamt hat er 50 € gezahlt."
    elif (
        noun is Role.ITEM
        and not passage.is_row
        and any(hit.sense is Role.OPEN for hit in near + after * is_last)
    ):
        noun = Role.OPEN
    if noun is Role.OPEN and not passage.is_row and any(hit.sense is Role.SUM for hit in after * is_last):
        noun = Role.TOTAL  # "He owes 500 altogether."
    if noun is Role.UNKNOWN and previous and _carries_on(passage, start, position, previous):
        noun = previous.noun

    if noun is Role.UNKNOWN and passage.says(Role.RESULT, max(start, clause_start), position):
        noun = Role.RESULT

    caveat = _caveat(passage, start if passage.is_row else max(start, clause_start), position, stop, limit)
    if noun is Role.ASIDE or (caveat is Role.PAST and noun in (*PARTS, Role.PAYMENT)):
        caveat = None
    is_sum = any(hit.sense is Role.SUM for hit in before)
    is_vague = noun is Role.OPEN
    return Label(Role.BALANCE if is_vague else noun, is_sum, caveat, is_vague), end


def _subject(passage: Passage, clause_start: int, start: int, position: int) -> Role | None:
    """In "the arrears on the balance are 50", what stands before the "on"."""
    verb = next(
        (hit for hit in passage.hits if hit.sense is Grammar.COPULA and hit.end == position + 1), None
    )
    if verb is None:
        return None
    changes = verb.has_gap and passage.says(Grammar.ONWARD, position - 1, position)
    joints = [
        hit.end
        for hit in passage.within(0, verb.start)
        if hit.sense is Grammar.CONJUNCTION and hit.start < start
    ]
    hits = _free_hits(passage, max(clause_start, *joints, 0 if changes else start), position)
    first = next((hit for hit in hits if hit.sense in _NOUNS), None)
    if first is None or first.start > verb.start:
        return None
    turn = next((hit for hit in passage.within(first.end, position) if hit.sense is Grammar.GOVERNING), None)
    if turn is None or (first.sense is Role.ITEM and not changes):
        return None
    return _noun([hit for hit in hits if hit.start < turn.start], first_wins=False)


def _noun(hits: Sequence[Hit], first_wins: bool) -> Role:
    """A row is named by its first noun, and an amount in a sentence by the nearest one."""
    senses = {hit.sense for hit in hits}
    nouns = [hit for hit in hits if hit.sense in _NOUNS]
    parts = senses.intersection(PARTS)
    if not nouns:
        fallbacks = ((Role.SUM, Role.TOTAL), (Role.OPEN, Role.OPEN), (Role.DEMAND, Role.DEMAND))
        return next((role for sense, role in fallbacks if sense in senses), Role.UNKNOWN)
    if len(parts) > 1 and senses.isdisjoint(DEBT):
        return Role.TOTAL if Role.PRINCIPAL in parts and Role.SUM in senses else Role.ITEM
    chosen = nouns[0] if first_wins else nouns[-1]
    # In "arrears balance", the more particular half names it.
    for other in nouns:
        touches = other.start <= chosen.end and chosen.start <= other.end
        if touches and chosen.sense in (*DEBT, Role.ITEM) and other.sense not in (*DEBT, Role.ITEM):
            chosen = other
    # In "missed payment fee" and "credit limit", the first noun only qualifies the second.
    chosen = next(
        (hit for hit in nouns if hit.start == chosen.end and hit.sense in (Role.COSTS, Role.ASIDE)), chosen
    )
    if chosen.sense is Role.ITEM and first_wins:
        chosen = next((hit for hit in nouns if hit.sense is not Role.ITEM), chosen)
    if chosen.sense in (Role.BALANCE, Role.ITEM) and Role.SUM in senses:
        return Role.TOTAL if chosen.sense is Role.BALANCE else Role.BALANCE
    return Role(chosen.sense)


def _free_hits(passage: Passage, start: int, end: int) -> list[Hit]:
    """The phrases that may name an amount: not "interest" in "the total including interest and costs"."""
    free: list[Hit] = []
    governed_to, has_subject = -1, False
    hits = passage.within(start, end)
    for hit in hits:
        extends = hit.sense in (Grammar.FILLER, Grammar.CONJUNCTION) and hit.start == governed_to
        if hit.sense is Grammar.GOVERNING or extends:
            governed_to = hit.end
        elif isinstance(hit.sense, Role):
            # "After a payment of 50" governs the noun too, but there the amount is that noun's own.
            owns_amount = passage.words[hit.end : end] in ([], ["("]) or any(
                one.sense is Grammar.OF and (one.start, one.end) == (hit.end, end) for one in hits
            )
            is_governed = hit.start <= governed_to and hit.sense in _NOUNS and hit.sense not in DEBT
            if is_governed and not (owns_amount and not (passage.is_row and has_subject)):
                governed_to = hit.end + (passage.words[hit.end : hit.end + 1] == [","])
                if has_subject or not passage.is_row:
                    continue
            free.append(hit)
            has_subject = has_subject or hit.sense in (*_NOUNS, Role.SUM, Role.OPEN)
    return free


def _trailing(passage: Passage, position: int, stop: int) -> Hit | None:
    """The noun right after an amount, as in "20 in interest" or "50 a month"."""
    reach = position + 1 + (passage.words[position + 1 : position + 2] == ["("])
    for hit in passage.within(position + 1, stop):
        if hit.start > reach:
            break
        if hit.sense in (Grammar.LINK, Grammar.FILLER):
            reach = max(reach, hit.end)
        elif hit.sense in (*PARTS, Role.ARREARS, Role.RECURRING) and passage.words[hit.end : hit.end + 1] != [
            ":"
        ]:
            return hit
    return None


def _yields(passage: Passage, noun: Role, near: Sequence[Hit], trailing: Hit) -> bool:
    """Whether the noun after an amount names it, and not the one before or the next amount."""
    if noun in (*PARTS, Role.PAYMENT, Role.OFFER, Role.ASIDE):
        return False
    names_next = AMOUNT in passage.words[trailing.end : trailing.end + 1]
    return not near or not names_next


def _is_only_summed(hits: Sequence[Hit], noun: Role) -> bool:
    return noun is Role.TOTAL and not any(hit.sense in _NOUNS for hit in hits)


def _is_base(passage: Passage, position: int) -> bool:
    """Whether interest is reckoned on this amount."""
    is_on = passage.says(Grammar.RECKONED_ON, position - 1, position)
    return is_on and passage.says(Role.INTEREST, 0, position) and AMOUNT in passage.words[position + 1 :]


def _carries_on(passage: Passage, start: int, position: int, previous: Label) -> bool:
    """In "the balance is not 500 but 400", the second amount takes the name of the first."""
    turns = passage.says(Grammar.CONTRAST, start, position) or passage.says(Grammar.ONWARD, start, position)
    return previous.caveat is not None and turns


def _caveat(passage: Passage, start: int, position: int, stop: int, limit: int) -> Role | None:
    roles = {hit.sense for hit in passage.within(start, position)}
    # What follows may belong to the next amount: "400 and not 500".
    if limit > stop or stop == len(passage.words):
        roles |= {hit.sense for hit in passage.within(position + 1, stop)} & {Role.QUOTED}
    roles |= {hit.sense for hit in passage.within(position, position + 1)}
    if Grammar.DENIAL in passage.senses:
        roles.add(Role.QUOTED)
    if not passage.is_row and (
        passage.says(Grammar.CONDITION, passage.last_turn(position), stop) or passage.words[-1] == "?"
    ):
        roles.add(Role.FUTURE)
    if not passage.is_row and _is_inverted_condition(passage, position):
        roles.add(Role.FUTURE)
    return next((role for role in _NOT_NOW if role in roles), None)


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
