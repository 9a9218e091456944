"""Make a layout from letters that people have decided alike."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from decimal import Decimal
from itertools import product
from typing import NamedTuple

from app.reading.layouts.layout import STRANGE, Layout, Outline, checksum, is_a_word, masked, pairs, places
from app.reading.model import Kind
from app.reading.text.words import WORD, fold

_FEWEST_WORDS = 4
_MOST_STRANGE = 0.25  # Of a letter's words. With more that the others lack, it is of another form.
_MOST_LINES = 8


class Example(NamedTuple):
    outline: Outline
    client_name: str
    kind: Kind
    total: Decimal | None

    @property
    def names(self) -> set[str]:
        return set(WORD.findall(fold(self.client_name)))


def fit(examples: Sequence[Example]) -> Layout | None:
    """None unless they are of one form, for several clients, and have their totals in one place."""
    return _fit(examples, _fixed_words(examples))


def sketch(example: Example) -> Layout | None:
    """Enough to know its like by. Its words may be the client's, so it is never stored."""
    words = set(map(fold, filter(is_a_word, example.outline))) - example.names
    return _fit([example], frozenset(map(checksum, words)))


def _fit(examples: Sequence[Example], fixed: frozenset[int]) -> Layout | None:
    kind = examples[0].kind
    if len(fixed) < _FEWEST_WORDS or any(one.kind is not kind for one in examples):
        return None
    letters = [masked(one.outline, fixed, one.names) for one in examples]
    for runs in letters:
        if sum(len(run.words) for run in runs if run.mark == STRANGE) > _MOST_STRANGE * len(runs):
            return None
    found = list(map(places, letters))
    values = {place: tuple(own[place] for own in found) for place in set(found[0]).intersection(*found)}
    totals = tuple(one.total for one in examples)
    total = frozenset(place for place, own in values.items() if own == totals)
    if kind is Kind.CLAIM_STATEMENT and not total:
        return None
    known = (
        pair for runs in letters for pair, *both in pairs(runs) if all(one.mark != STRANGE for one in both)
    )
    lines = (
        _lines({place: values[place] for place in found[0] if place in values}, total) if examples[1:] else {}
    )
    return Layout(kind=kind, words=fixed, pairs=frozenset(known), total=total, lines=lines)


def _fixed_words(examples: Sequence[Example]) -> frozenset[int]:
    """A word that two clients' letters share. One with a capital may be a town, and must stand in all."""
    clients: defaultdict[str, set[str]] = defaultdict(set)
    letters, plain = Counter[str](), set()
    for example in examples:
        written = set(filter(is_a_word, example.outline))
        own = set(map(fold, written)) - example.names
        letters.update(own)
        plain |= {fold(word) for word in written if not word[0].isupper()}
        for word in own:
            clients[word].add(example.client_name)
    shared = (word for word, own in clients.items() if len(own) > 1)
    return frozenset(checksum(word) for word in shared if word in plain or letters[word] == len(examples))


def _lines(values: Mapping[int, tuple[Decimal, ...]], total: frozenset[int]) -> dict[int, int]:
    """The fewest amounts that add up to the total in every letter. `values` are in the letter's order."""
    totals = values[min(total)] if total else ()
    distinct = {own: place for place, own in values.items() if any(own) and own != totals}
    lines = list(distinct)[:_MOST_LINES] if any(totals) else []
    sums = (
        {distinct[line]: sign for line, sign in zip(lines, signs, strict=True) if sign}
        for signs in product((0, 1, -1), repeat=len(lines))
        if all(
            sum(sign * line[letter] for line, sign in zip(lines, signs, strict=True)) == wanted
            for letter, wanted in enumerate(totals)
        )
    )
    return min(sums, key=len, default={})
