"""A summary and questions without a model. Every sentence is the article's own; only the choice is ours."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from app.articles.model import LEAST_QUESTIONS, MOST_QUESTIONS, Answered, Content, Digest

_SENTENCES = 3
_LONGEST_SENTENCE = 500
_WORD = re.compile(r"[^\W\d_][\w'’-]{0,60}\w")
# Not after an initial, a short title or an ordinal: "J. Doe", "Dr. Doe", "3. Mai".
_END = re.compile(r"(?<=[.!?])(?<!\b\w\.)(?<!\b[A-Z][a-z]\.)(?<!\b\d\d\.)\s+(?=[^a-zäöü])|(?<=[。！？])")
_FOOTNOTE = re.compile(r"\[\d{1,3}\]")
# A word after a determiner or a preposition, or with a capital in mid-sentence, most likely names a thing.
_THING = re.compile(
    r"\b(?:the|an?|of|your|our|their|its|for|with) (?=(\w[\w-]*))|(?<=[a-zäöüß,] )([A-ZÄÖÜ][\w-]*)"
)
_FILLERS = {
    "english": """
        a about above after again all also although an and another any are as at be because been before
        being between both but by can could did do does doing don't down during each either even every few
        first for from get gets got had has have he her here him his how however i if in into is it it's its
        just like made make many may me might more most much must my need new no not now of off on once one
        only or other our out over own really same see she should since so some still such than that that's
        the their them then there these they this those though through to too two under until up us use used
        uses using very want was way we well were what when where whether which while who why will with
        within without would you your
    """,
    "german": """
        aber alle allem als also am an andere auch auf aus bei beim bereits bis da dabei damit dann das dass
        dem den denn der des die dies diese diesem diesen dieser dieses doch dort durch ein eine einem einen
        einer eines er es etwa für gegen gibt habe haben hat hatte hier ich ihr ihre ihren im immer in ist
        jedoch kann kein keine können man mehr mit muss nach neue nicht noch nun nur ob oder ohne schon sehr
        sei sein seine seit sich sie sind so soll sollen sondern sowie über um und uns unter viel viele vom
        von vor war waren was weil wenn werden wie wieder wir wird wurde wurden zu zum zur zwei zwischen
    """,
}
_COMMON = {language: frozenset(words.split()) for language, words in _FILLERS.items()}
_ASKING = {"english": "What does the article say about “{}”?", "german": "Was sagt der Artikel über „{}“?"}


def language_of(text: str) -> str:
    """As PostgreSQL's text search names it. Anything but German passes for English."""
    words = _WORD.findall(text[:5000].lower())
    return max(_COMMON, key=lambda language: sum(word in _COMMON[language] for word in words))


def digest(content: Content, note: str) -> Digest:
    language = language_of(content.text)
    sentences = _sentences(content.text)
    terms = [dict(_terms(sentence, _COMMON[language])) for sentence in sentences]
    counts = Counter(term for found in terms for term in found)
    in_title = dict(_terms(content.title, _COMMON[language]))
    weights = {term: math.log(1 + n) * (2 if term in in_title else 1) for term, n in counts.items()}

    def worth(index: int) -> float:
        """Writers say early what a piece is about."""
        weight = sum(weights[term] for term in terms[index] if " " not in term)
        return weight / math.sqrt(len(terms[index]) + 10) * (1 + 2 / (1 + index))

    best = sorted(range(len(sentences)), key=worth, reverse=True)
    summary = sorted(best[:_SENTENCES])
    subjects = _subjects(counts, content.text)
    answers: dict[str, int] = {}
    for wanted, taken in (
        (MOST_QUESTIONS, set(summary)),
        (LEAST_QUESTIONS, None),
    ):  # a short text must repeat
        for subject in subjects[:200]:
            if len(answers) >= wanted or set(subject.split()) & set(" ".join(answers).split()):
                continue
            free = (i for i in best if taken is None or (i not in taken and i not in answers.values()))
            if (index := next((i for i in free if subject in terms[i]), None)) is not None:
                answers[subject] = index
    questions = [
        Answered(_ASKING[language].format(terms[i][term]), sentences[i]) for term, i in answers.items()
    ]
    return Digest(" ".join(sentences[i] for i in summary), questions, "extractive", note=note)


def _subjects(counts: Counter[str], text: str) -> list[str]:
    """The best first. A pair of words that recurs names a subject better than either word."""
    things = {(first or second).lower() for first, second in _THING.findall(text)}

    def worth(term: str) -> tuple[bool, float]:
        return term.split()[0] in things, (counts[term] - 1) * 2.5 if " " in term else counts[term] - 0.5

    return sorted(counts, key=worth, reverse=True)


def _sentences(text: str) -> list[str]:
    """Whole sentences if there are enough, without headings, rows of tables and code."""
    lines = (line.removeprefix("- ") for line in _FOOTNOTE.sub("", text).splitlines())
    pieces = list(
        dict.fromkeys(filter(None, (piece.strip() for line in lines for piece in _END.split(line))))
    )
    whole = [
        piece
        for piece in pieces
        if 40 <= len(piece) <= _LONGEST_SENTENCE and piece[-1] in ".!。" and piece[0].isalnum()
    ]
    return whole if len(whole) >= _SENTENCES else [piece[:_LONGEST_SENTENCE] for piece in pieces]


def _terms(sentence: str, common: frozenset[str]) -> Iterator[tuple[str, str]]:
    """Telling words and pairs of them, each in lower case and as written."""
    words = [
        word
        for word in _WORD.finditer(sentence)
        if len(word[0]) > 2 and not {(lower := word[0].lower()), re.split("['’]", lower)[0]} & common
    ]
    pairs = (f"{a[0]} {b[0]}" for a, b in pairwise(words) if sentence[a.end() : b.start()] == " ")
    for term in (*(word[0] for word in words), *pairs):
        yield term.lower(), term
