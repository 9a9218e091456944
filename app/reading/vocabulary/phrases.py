"""Find the phrases of the language files in a row of words. docs/reading.md explains their notation.

All phrases share one tree, so the time taken depends on the text and hardly on the size of the vocabulary.
"""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, NamedTuple

from app.reading.text.words import fold
from app.reading.vocabulary.senses import Cue, Grammar, Role, Sense

_TABLES: dict[str, type[Sense]] = {"grammar": Grammar, "figure": Role, "kind": Cue}
_INNERMOST_CHOICE = re.compile(r"\(([^()\[\]]*)\)|\[([^()\[\]]*)\]")
_CLEAR_LEAD = 2
_GAP, _LONGEST_GAP = "...", 14
_CLAUSE_END, _AFTER_A_CLAUSE = ".", {",", ";", ":", "(", ")", "?", "und", "aber", "wie"}


class Hit(NamedTuple):
    """A phrase that covers the words from `start` up to `end`."""

    sense: Sense
    start: int
    end: int
    letters: int  # How many the phrase spells out, wildcards aside.
    has_gap: bool
    negations: int  # Those that belong to the phrase, after its first word: "will not object".
    language: int


def find(words: Sequence[str]) -> list[Hit]:
    """Every phrase in the words, in order, but for those that are part of a more particular one."""
    root = _tree()
    hits = {
        hit
        for start, word in enumerate(words)
        for node in _after(root, word)
        for hit in _walk(node, words, start, start + 1)
    }
    hits = _in_one_language(hits)
    solid: dict[int, list[Hit]] = {}
    for hit in hits:
        for position in () if hit.has_gap else range(hit.start, hit.end):
            solid.setdefault(position, []).append(hit)
    kept = (hit for hit in hits if not any(_hides(other, hit) for other in solid.get(hit.start, ())))
    return sorted(kept, key=lambda hit: (hit.start, hit.end, hit.letters, hit.sense.name))


def _in_one_language(hits: set[Hit]) -> set[Hit]:
    """ "Falls", "will" and "also" are words of both. A sentence is heard in all only if it shows none."""
    common = Counter(hit.language for hit in hits if hit.sense is Grammar.COMMON).most_common(2)
    (language, lead), (_, runner_up), *_ = (*common, (0, 0), (0, 0))
    if lead >= runner_up + _CLEAR_LEAD:
        return {hit for hit in hits if hit.language == language}
    return {Hit(*hit[:-1], 0) for hit in hits}


@cache
def months() -> dict[str, int]:
    return _numbered("months")


@cache
def counts() -> dict[str, int]:
    return _numbered("counts")


def _numbered(key: str) -> dict[str, int]:
    rows = (row for language in _languages() for row in enumerate(language[key], 1))
    return {name: number for number, names in rows for name in fold(names).split()}


def _hides(outer: Hit, inner: Hit) -> bool:
    if (outer.sense, inner.sense) == (Grammar.CONCESSION, Grammar.CONDITION):
        return True
    if type(outer.sense) is not type(inner.sense) or isinstance(inner.sense, Grammar):
        return False
    # A verb is too weak to hide a noun, and "accept your offer" still speaks of our offer.
    if outer.sense is Role.RESULT or inner.sense is Cue.OUR_OFFER:
        return False
    return outer.end >= inner.end and outer.letters > inner.letters


@dataclass(eq=False, slots=True)
class _Node:
    letters: int = 0
    has_gap: bool = False
    negations: int = 0
    senses: tuple[tuple[Sense, int], ...] = ()  # Each with its language.
    children: dict[str, "_Node"] = field(default_factory=dict)
    wildcards: tuple[str, ...] = ()

    def child(self, word: str) -> "_Node":
        if word not in self.children:
            letters, has_gap = self.letters + len(word.strip("*.")), self.has_gap or word == _GAP
            is_inner_negation = self.letters > 0 and _is_a_negation(word)
            self.children[word] = _Node(letters, has_gap, self.negations + is_inner_negation)
            self.wildcards += (word,) if "*" in word else ()
        return self.children[word]


@cache
def _is_a_negation(word: str) -> bool:
    known = (fold(one) for language in _languages() for one in language["grammar"]["negation"])
    return any(_fits(one, word) if "*" in one else one == word for one in known)


def _walk(node: _Node, words: Sequence[str], start: int, position: int) -> Iterator[Hit]:
    for sense, language in node.senses:
        yield Hit(sense, start, position, node.letters, node.has_gap, node.negations, language)
    if (closed := node.children.get(_CLAUSE_END)) and {*words[position : position + 1]} <= _AFTER_A_CLAUSE:
        yield from _walk(closed, words, start, position)
    if node.children and position < len(words):
        for child in _after(node, words[position]):
            yield from _walk(child, words, start, position + 1)
        if gap := node.children.get(_GAP):
            for resumed in range(position, min(position + _LONGEST_GAP + 1, len(words))):
                for child in _after(gap, words[resumed]):
                    yield from _walk(child, words, start, resumed + 1)


@lru_cache(maxsize=20_000)
def _after(node: _Node, word: str) -> tuple[_Node, ...]:
    fitting = [word] if word in node.children else []
    fitting += [wildcard for wildcard in node.wildcards if _fits(wildcard, word)]
    return tuple(node.children[key] for key in fitting)


def _fits(wildcard: str, word: str) -> bool:
    if wildcard[0] != "*":
        return word.startswith(wildcard[:-1])
    return wildcard[1:-1] in word if wildcard[-1] == "*" else word.endswith(wildcard[1:])


def _spellings(phrase: str) -> set[str]:
    choice = _INNERMOST_CHOICE.search(phrase)
    if choice is None:
        return {phrase}
    options = choice[1].split("|") if choice[1] else ["", *choice[2].split("|")]
    before, after = phrase[: choice.start()], phrase[choice.end() :]
    return {spelling for option in options for spelling in _spellings(before + option + after)}


@cache
def _languages() -> list[dict[str, Any]]:
    folder = files("app.reading.vocabulary") / "languages"
    return [
        tomllib.loads(file.read_text("utf-8")) for file in folder.iterdir() if file.name.endswith(".toml")
    ]


@cache
def _tree() -> _Node:
    root = _Node()
    for number, language in enumerate(_languages()):
        for table, senses in _TABLES.items():
            for name, phrases in language[table].items():
                for phrase in phrases:
                    _plant(root, phrase, (senses[name.upper()], number))
    return root


def _plant(root: _Node, phrase: str, sense: tuple[Sense, int]) -> None:
    for spelling in _spellings(fold(phrase)):
        node = root
        for word in spelling.split():
            node = node.child(word)
        if sense not in node.senses:
            node.senses += (sense,)
