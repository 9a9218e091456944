"""Whether an answer to one of our own letters is about someone else.

Its subject and its quotes repeat the client's name whatever it says, since a clerk may answer any letter of
ours about any client. So only the sender's own sentences count.
"""

import re
from collections.abc import Iterator, Sequence

from app.reading.matching import keys, spelling
from app.reading.model import Inquiry
from app.reading.text import message
from app.reading.text.letter import SUBJECT
from app.reading.text.passages import Passage
from app.reading.text.tokens import tokenise
from app.reading.vocabulary import phrases

_WORD = r"[^\W\d_]{2,}(?:['’-][^\W\d_]{2,})*"
_TITLE = r"\b(?:herrn?|frau|eheleuten?|familie|mrs?|ms|miss|mx)\b\.?(?: dr\.?)?(?: \w\.?(?= ))*"
_ROLE = r"\b(?:client|customer|tenant|debtor|borrower|name|kund|klient|mandant|schuldner|mieter|kreditnehmer)"
_LED_BY = re.compile(
    rf"(?:{_TITLE} |{_ROLE}(?:e|in)? ?: *|\./\. |\bin sachen |\bi\. ?s\. )({_WORD})(?:,? ({_WORD}))?", re.I
)
_PAIR = re.compile(rf"(?<![\w@./-])(?=({_WORD}) ({_WORD})(?![\w@/]))")
_FIRM = re.compile(
    r"\b(?:gmbh|ag|kg|se|eg|ltd|limited|plc|llp)\b|bank|kasse|inkasso|gericht|court|collection|authority",
    re.I,
)
# German nouns have capitals too, and so has the word that begins the sentence.
_BEFORE_A_NOUN = re.compile(r"(?:k?ein|dies|ihr|unser|viel|all|weiter|grüß)(?:e[mnrs]?)?", re.I)
_ABOUT_STAFF = re.compile(
    r"kolleg|colleague|rückfragen|ansprechpartner|zuständig|sachbearbeit|durchwahl", re.I
)


def are_named(passages: Sequence[Passage], inquiry: Inquiry) -> bool:
    *given, surname = client = keys.name_in_order(inquiry.client_name)
    said = list(message.of(passages))
    words = {word for one in said for word in keys.name_words(one.text.replace("'s", "").replace("’s", ""))}
    has_the_surname = any(spelling.is_alike(word, surname) for word in words)
    # Without a slip in the given name, as one letter is all that parts a son's from a daughter's.
    if has_the_surname and not words.isdisjoint(given):
        return False
    subject = [
        one for one in passages if one.document == SUBJECT and surname not in keys.name_words(one.text)
    ]
    firm = keys.name_words(f"{inquiry.creditor_name} {inquiry.representative}")

    def is_a_strangers(name: list[str]) -> bool:
        is_the_clients = all(any(spelling.is_alike(word, one) for one in client) for word in name)
        return not (is_the_clients or name[0] in firm or name[-1] in given)

    names = (keys.name_words(name) for one in (*subject, *said) for name in _names_in(one.text))
    return any(is_a_strangers(name) for name in names if surname in name or not has_the_surname)


def _names_in(text: str) -> Iterator[str]:
    """What follows a title or a label, and any two words with capitals that the vocabulary does not know."""
    if _ABOUT_STAFF.search(text):
        return
    for first, second in _LED_BY.findall(text):
        if not _is_a_word(first):
            yield f"{first} {second}" if second and _may_be_a_name(second) else first
    for pair in _PAIR.finditer(text):
        is_a_firm = _FIRM.search(" ".join(text[pair.start() :].split()[:4]))
        if not is_a_firm and all(map(_may_be_a_name, pair.groups())):
            yield " ".join(pair.groups())


def _may_be_a_name(word: str) -> bool:
    """Capitals alone are more often the start of a reference."""
    is_a_code = word.split("-")[0].isupper() and len(word.split("-")[0]) <= 3
    return word[0].isupper() and not (is_a_code or _BEFORE_A_NOUN.fullmatch(word) or _is_a_word(word))


def _is_a_word(word: str) -> bool:
    return bool(phrases.find([token.word for token in tokenise(word)]))
