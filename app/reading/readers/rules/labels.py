"""What the words around an amount say that it is."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from app.reading.readers.rules import caveats
from app.reading.text.passages import Passage
from app.reading.text.tokens import AMOUNT
from app.reading.vocabulary.phrases import Hit
from app.reading.vocabulary.senses import Grammar, Role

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


@dataclass(frozen=True)
class Label:
    noun: Role
    is_sum: bool = False
    caveat: Role | None = None  # Quoted, past or future: it is not what is owed today.
    is_vague: bool = False  # Only said to be open, as any part of a debt may be.

    @property
    def role(self) -> Role:
        return self.caveat or self.noun


class _Place(NamedTuple):
    """An amount among its passage's words."""

    passage: Passage
    position: int
    start: int  # Where the label of the amount before it ends.
    limit: int  # Where the next amount stands, or the passage ends.

    @property
    def clause_start(self) -> int:
        return max(self.start, self.passage.clause(self.position)[0])

    @property
    def is_final(self) -> bool:
        return self.limit == len(self.passage.words)

    @property
    def stop(self) -> int:
        """Up to where the words after it may be about it."""
        if self.passage.is_row and self.is_final:
            return self.limit
        return min(self.limit, self.passage.clause(self.position)[1])

    @property
    def is_joined_to_next(self) -> bool:
        """As in "50 was paid and 200 is open"."""
        return not self.is_final and self.passage.says(Grammar.CONJUNCTION, self.limit - 1, self.limit)

    @property
    def owns_what_follows(self) -> bool:
        return self.is_final or self.limit > self.stop or (self.is_joined_to_next and not self.passage.is_row)


def of_amounts(passage: Passage) -> Iterator[tuple[int, Label]]:
    """Each amount's position and label. A label reaches back to the amount before, or to that one's label."""
    positions = [index for index, word in enumerate(passage.words) if word == AMOUNT]
    start, previous = 0, None
    for position, limit in zip(positions, [*positions[1:], len(passage.words)], strict=False):
        place = _Place(passage, position, start, limit)
        previous, end = _label(place, previous)
        yield position, previous
        # In "interest on 500: 20" the first amount only interrupts the label of the second.
        if not (previous.noun is Role.ASIDE and _is_base(passage, position)):
            start = limit if place.is_joined_to_next else end


def of_heading(passage: Passage, start: int, end: int) -> Label:
    hits = _free_hits(passage, start, end)
    caveat = next((role for role in caveats.NOT_NOW if passage.says(role, start, end)), None)
    return Label(_noun(hits, first_wins=True), any(hit.sense is Role.SUM for hit in hits), caveat)


def _label(place: _Place, previous: Label | None) -> tuple[Label, int]:
    """The label, and where its words end."""
    passage, position, start, limit = place
    before = [
        hit
        for hit in _free_hits(passage, start, position)
        if hit.end <= position + 1 or hit.sense is Role.INSTALMENT
    ]
    noun, end = _name(place, before)
    if noun is Role.UNKNOWN and previous and _carries_on(passage, start, position, previous):
        noun = previous.noun
    if noun is Role.UNKNOWN and passage.says(Role.RESULT, place.clause_start, position):
        noun = Role.RESULT

    caveat = caveats.of_amount(
        passage, start if passage.is_row else place.clause_start, position, place.stop, limit
    )
    follows_an_amount = passage.words[max(position - 2, 0)] == AMOUNT
    if previous and follows_an_amount and passage.says(Grammar.CONJUNCTION, position - 1, position):
        caveat = caveat or previous.caveat  # In "about 500 or 520", the second is no surer than the first.
    if noun is Role.ASIDE or (caveat is Role.PAST and noun in (*PARTS, Role.PAYMENT)):
        caveat = None
    is_sum, is_vague = any(hit.sense is Role.SUM for hit in before), noun is Role.OPEN
    return Label(Role.BALANCE if is_vague else noun, is_sum, caveat, is_vague), end


def _name(place: _Place, before: Sequence[Hit]) -> tuple[Role, int]:
    """What the words before the amount call it, unless those after it know better."""
    passage, position, start, _ = place
    near = [hit for hit in before if hit.start >= place.clause_start]
    after = _free_hits(passage, position + 1, place.stop) if place.owns_what_follows else []
    trailing, end = _trailing(passage, position, place.stop), position + 1
    if passage.is_row:
        noun = _noun(before, first_wins=True)
    else:
        noun = _subject(passage, start, position) or _noun(near, first_wins=False)

    if _is_base(passage, position):
        return Role.ASIDE, end
    if trailing and passage.says(Role.RECURRING, trailing.start, trailing.end + 1):
        return Role.ASIDE if Role.INTEREST in (noun, trailing.sense) else Role.INSTALMENT, trailing.end
    if trailing and isinstance(trailing.sense, Role) and _yields(passage, noun, near, trailing):
        return trailing.sense, trailing.end
    if noun is Role.UNKNOWN:
        noun = _noun(after, first_wins=True)
        noun, end = (_from_afar(place, before), end) if noun is Role.UNKNOWN else (noun, place.stop)
    elif _is_only_summed(near, noun) and _noun(after, first_wins=True) is Role.PAYMENT:
        noun = Role.PAYMENT  # "Insgesamt hat er 50 € gezahlt."
    elif noun is Role.ITEM and not passage.is_row and any(hit.sense is Role.OPEN for hit in near + after):
        noun = Role.OPEN
    if noun is Role.OPEN and not passage.is_row and any(hit.sense is Role.SUM for hit in after):
        noun = Role.TOTAL  # "He owes 500 altogether."
    return noun, end


def _from_afar(place: _Place, before: Sequence[Hit]) -> Role:
    """For an amount that its own clause does not name."""
    passage, position, _, limit = place
    if (noun := _noun(before, first_wins=False)) is not Role.UNKNOWN:
        return noun
    is_aside = place.is_final and place.stop == position + 1  # "The second, for 50, is unpaid."
    if is_aside and _noun(_free_hits(passage, place.stop, limit), first_wins=True) is Role.OPEN:
        return Role.OPEN
    said = {hit.sense for hit in passage.within(place.clause_start, position)}
    # "From the invoice of May for 900 ...": governed, but nothing else names it.
    return Role.ITEM if Role.ITEM in said and Role.RESULT not in said else Role.UNKNOWN


def _subject(passage: Passage, start: int, position: int) -> Role | None:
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
    hits = _free_hits(passage, max(passage.clause(position)[0], *joints, 0 if changes else start), position)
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
        elif hit.sense is Role.OPEN and passage.words[hit.end : hit.end + 1] == ["("]:
            return hit  # The bracket breaks it down, and is not itself what is open.
        elif hit.sense in (*PARTS, Role.ARREARS, Role.RECURRING) and passage.words[hit.end : hit.end + 1] != [
            ":"
        ]:
            return hit
    return None


def _yields(passage: Passage, noun: Role, near: Sequence[Hit], trailing: Hit) -> bool:
    """Whether the noun after an amount names it, and not the one before or the next amount."""
    if noun in (*PARTS, Role.PAYMENT, Role.OFFER, Role.ASIDE) or (
        noun in DEBT and trailing.sense is Role.OPEN
    ):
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
    is_next_cell = passage.is_row and previous.noun in DEBT and position - start <= 1
    return is_next_cell or (previous.caveat is not None and turns)
