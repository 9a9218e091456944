"""Find where a creditor says that it has a title or a security. These are only proposed to a person."""

import re
from collections.abc import Iterator

from app.formats.model import Mail
from app.reading.text.words import fold

_LONGEST_QUOTE, _SEARCHED_CHARACTERS = 400, 30_000

_INSTRUMENTS = {
    "title": re.compile(
        r"\btituliert|vollstreckungsbescheid|vollstreckungstitel|kostenfestsetzungsbeschluss|schuldtitel"
        r"|(?:versaeumnis|anerkenntnis|end|\b)urteil\b|notariell\w* schuldanerkenntnis|verlustschein"
        r"|\bjudge?ment\b|\bccj\b|liability order|\bdecree\b"
    ),
    "security": re.compile(
        r"(?:lohn|gehalts|sicherungs)abtretung|grundschuld|hypothek\b|buergschaft|sicherungsuebereign"
        r"|eigentumsvorbehalt|pfandrecht|\bsecured (?:on|by|against)\b|charging order|legal charge"
        r"|\bguarantor\b|wage assignment"
    ),
}
# Denied, or only threatened.
_IS_NOT_THERE = re.compile(
    r"\b(?:nicht|kein\w*|ohne|nein|werden wir|wir werden|wuerde\w*|beantragen|erwirken|andernfalls|ansonsten"
    r"|sollte\w*|falls|no|not|never|without|will|would|may|could|might|unless|if)\b"
)
# Not after a date's or an abbreviation's full stop.
_SENTENCE_END = re.compile(
    r"(?<=[^\W\d]{4}[.!?])\s+|(?<=\d[.!?])\s+(?=[A-Z][a-z]+ [a-z\d])|\n\s*\n|(?<=[.!?])\n"
)


def mentioned(mail: Mail) -> dict[str, str]:
    """The first sentence about each, by the debt's field."""
    found: dict[str, str] = {}
    for field, sentence in _mentions(mail):
        found.setdefault(field, sentence[:_LONGEST_QUOTE])
    return found


def _mentions(mail: Mail) -> Iterator[tuple[str, str]]:
    text = "\n\n".join(one.text for one in (mail.body, *mail.attachments))[:_SEARCHED_CHARACTERS]
    folded = fold(text)
    for field, instrument in _INSTRUMENTS.items():
        for part in _SENTENCE_END.split(text) if instrument.search(folded) else ():
            for sentence in part.splitlines() if len(part) > _LONGEST_QUOTE else [part]:
                if instrument.search(plain := fold(sentence)) and not _IS_NOT_THERE.search(plain):
                    yield field, " ".join(sentence.split())
