"""The features of a sentence, of a whole text and of an amount, as the linear models know them."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import combinations, pairwise

from app.reading.readers.rules.cues import Cues
from app.reading.readers.rules.figures import Figure
from app.reading.text.letter import BODY, SUBJECT
from app.reading.text.passages import Passage
from app.reading.text.tokens import AMOUNT, NUMBER
from app.reading.text.words import WORD, fold
from app.reading.vocabulary.senses import Cue, Grammar

_STEM, _PIECE, _LONGEST_WORD = 6, 5, 40
_GAPS = (2, 3, 4)  # Between words that count as a pair, though they are no neighbours.
_BEFORE, _AFTER = 8, 5  # Words around an amount.
_name = cache(str)  # Of a sense.


@lru_cache(maxsize=64)  # Two models ask for each.
def of_sentence(passage: Passage) -> set[str]:
    stems = _stems(passage.words)
    senses = sorted(_name(sense) for sense in passage.senses if sense is not Grammar.COMMON)
    return {
        *stems,
        *(f"-{word[-_STEM:]}" for word in passage.words if len(word) > _STEM + 2),  # A compound's head.
        *map(" ".join, pairwise(["^", *stems, "$"])),
        *(f"{one}_{other}" for gap in _GAPS for one, other in zip(stems, stems[gap:], strict=False)),
        *senses,
        *(f"asserts:{cue.name}" for cue in Cues([passage])),
        *map(" ".join, combinations(senses, 2)),
        *(["is:nought"] if _has_a_nought(passage) else []),
        *(["is:row"] if passage.is_row else []),
        *(["is:subject"] if passage.document == SUBJECT else []),
    }


def of_text(passages: Iterable[Passage]) -> set[str]:
    features: set[str] = set()
    for passage in passages:
        stems = _stems(passage.words)
        features.update(stems, map(" ".join, pairwise(stems)))
        features.update(_name(sense) for sense in passage.senses if isinstance(sense, Cue))
        if _has_a_nought(passage):
            features.add("is:nought")
        if passage.document == SUBJECT:
            features.update(f"subject:{stem}" for stem in stems)
    return features


def of_amount(figure: Figure, above: Passage | None) -> set[str]:
    """`above` is the sentence or row before its own."""
    passage, words = figure.passage, figure.passage.words
    before = _up_to_an_amount(words[: figure.position][::-1][:_BEFORE])
    after = _up_to_an_amount(words[figure.position + 1 :][:_AFTER])
    heading = WORD.findall(fold(figure.column.text)) if figure.column else []
    place = "row" if passage.is_row else "prose"
    return {
        *(f"before:{piece}" for word in before for piece in _pieces(word)),
        *(f"before:{two} {one}" for one, two in pairwise(_stems(before))),
        *(f"before{distance}:{stem}" for distance, stem in enumerate(_stems(before[:2]))),
        *(f"after:{stem}" for stem in _stems(after)),
        *(f"after0:{stem}" for stem in _stems(after[:1])),
        *(f"column:{piece}" for word in heading for piece in _pieces(word)),
        *(f"{place}:{stem}" for stem in _stems(words)),
        *(f"above:{stem}" for stem in _stems(above.words[-_BEFORE:] if above and len(before) < 3 else [])),
        *(_name(sense) for sense in passage.senses),
        *(f"is:{fact}" for fact in _facts(figure)),
        f"is:{figure.role}",
        f"is:{figure.role} in {place}",
    }


def _has_a_nought(passage: Passage) -> bool:
    return any(token.amount and not token.amount.value for token in passage.tokens)


def _facts(figure: Figure) -> Iterator[str]:
    later = figure.passage.words[figure.position + 1 :]
    facts = {
        "sum": figure.is_sum,
        "vague": figure.is_vague,
        "dated": figure.as_of,
        "negative": figure.amount.negative,
        "nought": not figure.value,
        "round": figure.value % 10 == 0,
        "in the body": figure.passage.document == BODY,
        "followed": AMOUNT in later,
        "preceded": AMOUNT in figure.passage.words[: figure.position],
    }
    return (fact for fact, holds in facts.items() if holds)


def _up_to_an_amount(words: Sequence[str]) -> Sequence[str]:
    return words[: words.index(AMOUNT) + 1] if AMOUNT in words else words


def _stems(words: Sequence[str]) -> list[str]:
    return [NUMBER if word[0].isdigit() else word[:_STEM] for word in words]


@lru_cache(maxsize=4096)
def _pieces(word: str) -> tuple[str, ...]:
    """The word and its runs of letters, by which compounds and misread words are known."""
    if word[0].isdigit():
        return (NUMBER,)
    marked = f"<{word[:_LONGEST_WORD]}>"
    return (marked, *(marked[start : start + _PIECE] for start in range(len(marked) - _PIECE + 1)))
