"""Whether an answer to one of our own letters is about someone else.

Its subject and its quotes repeat the client's name whatever it says, since a clerk may answer any letter of
ours about any client. So only the sender's own sentences count.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from app.reading.matching import keys
from app.reading.model import Inquiry
from app.reading.text.letter import SUBJECT
from app.reading.text.passages import Passage
from app.reading.text.tokens import tokenise
from app.reading.vocabulary import phrases
from app.reading.vocabulary.senses import Cue, Grammar

_WORD = r"[^\W\d_][^\W\d_'’-]*(?:['’-][^\W\d_]+)*"
_PAIR = re.compile(rf"(?<![\w@./-])(?=({_WORD})\.?,? ({_WORD})(?![\w@/]))")
_FIRM = re.compile(r"\b(?:gmbh|ag|kg|se|eg|ltd|limited|plc|llp|bank|inkasso|collections?|services?)\b", re.I)
_LEADS_A_NAME = (Grammar.TITLE, Grammar.CLIENT)
_ABOUT_A_CASE = {Grammar.PERSON, Grammar.REFERENCE, Grammar.CLIENT}
_GREETING = 7  # In words.


def are_named(passages: Sequence[Passage], inquiry: Inquiry) -> bool:
    client = keys.name_in_order(inquiry.client_name)
    body = [one for one in passages if one.document != SUBJECT]
    if any(_has_the_full_name(one, client) for one in body):
        return False
    subject = [one for one in passages if one.document == SUBJECT and not _has_the_full_name(one, client)]
    known = {*client, *keys.name_words(f"{inquiry.creditor_name} {inquiry.representative}")}
    return any(
        not all(any(keys.is_alike(word, other) for other in known) for word in name)
        for passage in (*subject, *_before_the_signature(body))
        for name in _names_in(passage)
    )


def _has_the_full_name(passage: Passage, client: Sequence[str]) -> bool:
    """Without a slip in the given name, as one letter is all that parts a son's from a daughter's."""
    *given, surname = client
    words = keys.name_words(passage.text)
    return any(keys.is_alike(word, surname) for word in words) and not set(given).isdisjoint(words)


def _before_the_signature(passages: Sequence[Passage]) -> Iterator[Passage]:
    """And without the greeting, which names the adviser."""
    for document in dict.fromkeys(one.document for one in passages):
        own = (one for one in passages if one.document == document)
        for one in takewhile(lambda one: Cue.CLOSING not in one.senses or len(one.words) > _GREETING, own):
            if Cue.OPENING not in one.senses or len(one.words) > _GREETING:
                yield one


def _names_in(passage: Passage) -> Iterator[list[str]]:
    """A word after a title or a label. Or, in a sentence about a case, two unknown ones with capitals."""
    for hit in passage.hits:
        following = "".join(passage.words[hit.end : hit.end + 1])
        if hit.sense in _LEADS_A_NAME and following.isalpha() and not _is_a_word(following):
            yield keys.name_words(following)
    has_a_case = passage.senses & _ABOUT_A_CASE or any(map(str.isdigit, passage.text))
    if has_a_case or passage.document == SUBJECT or len(passage.words) <= _GREETING:
        for pair in _PAIR.finditer(passage.text):
            is_a_firm = _FIRM.search(" ".join(passage.text[pair.start() :].split()[:4]))
            if not is_a_firm and all(word[0].isupper() and not _is_a_word(word) for word in pair.groups()):
                yield keys.name_words(" ".join(pair.groups()))


def _is_a_word(word: str) -> bool:
    return bool(phrases.find([token.word for token in tokenise(word)]))
