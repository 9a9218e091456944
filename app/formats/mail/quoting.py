"""Tell the sender's own words from the history that their mail program quoted.

Our own letter states the debtor's estimate. Left in, it would pass for a figure the creditor had confirmed.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from app.formats.model import Document, Line, Mail, Page, Unread

_WROTE = r"wrote|writes|schrieb|geschrieben|a écrit"
_WROTE += r"|escribió|ha scritto|schreef|skrev|napisał|escreveu|написал|пишет"
_MAY_ATTRIBUTE = re.compile(
    rf"(?=.*[\d@]).*\b(?:{_WROTE})\b.{{0,160}}:$|(?:zitat von|quoting) .*@\S+:$", re.I
)
# The orders in which mail programs put the date, the name and the verb.
_SHAPE = re.compile(
    rf".*\b(?!geschrieben)(?:{_WROTE})(?:\(\w\))? ?:$|.*\bhat .* geschrieben:$|(?:zitat von|quoting) "
    rf"|(?:am|op|den|\d).*\d.* (?!geschrieben)(?:{_WROTE}) "
    rf"|.* (?:{_WROTE}) (?:am|on|op|den) .*\d\S*( \w+)?:$",
    re.I,
)
_PROSE = re.compile(
    r"^(?:As|We|Wie|Wir|Ich)\b|\b(?:we|us|our|I|wir|ich|uns|unser\w*|mir|Ihnen|follows|following)\b"
    r"|[Ff]olgendes:$|schrieb (?:der|die|das|Ihre?) "
)
_ADDRESS = re.compile(r"\S+@\S+")
_DATE = re.compile(r"\d[./]\d\d?[./]\d\d|\b20\d\d\b")
_TIME = re.compile(r"\d:\d\d|\bum \d\d?\.\d\d")
# A date alone is no proof, unless all the rest is a name.
_NO_NAME = re.compile(
    rf"\b(?!(?:{_WROTE}|am|an|der|für|hat|und|von|and|for|of|on|[a-z])\b)[a-zäöü]"
    r"|\b(?:Herr|Frau|Mrs?|Ms|Unsere?|Ihre?|Our|Your|Der|Die|Das|The)\b"
)
_ATTRIBUTION_START = re.compile(r"(?:on|am|le|el|il|op|den)\s.*\d", re.I)
_DATED_ADDRESS = re.compile(r"\d.{5,50}\d:\d\d.*<\S+@\S+>:$")
DIVIDER = re.compile(
    r"[-_=* ]{2,}+(?:original[- ]?(?:message|nachricht|mail)"
    r"|ursprüngliche (?:nachricht|mitteilung)|reply message"
    r"|message d'origine|oprindelig meddelelse)",
    re.I,
)
_REPLY_HERE = re.compile(
    r"[-_=*# ]{2,}+.*(?:reply above this line|(?:oberhalb|über) dieser (?:zeile|linie))", re.I
)
# A helpdesk heads each comment with its author's name, and this below it.
_STAMP = re.compile(r"(?:\w{1,9}\.?,? \w{1,9}\.?,? |\d\d?[./]\d\d?[./])20\d\d,? \d\d?:\d\d[\w +:-]{0,12}$")
FORWARD = re.compile(r"forwarded message|weitergeleitete\w* (?:nachricht|e-mail)", re.I)
FROM = re.compile(r"\*?(?:from|von|de|fra|van|da|från)\s?:", re.I)
SENT = re.compile(r"\*?(?:sent|gesendet|envoyé|sendt|verzonden|date|datum|dato)\s?:", re.I)
_TO = re.compile(r"\*?(?:to|an|à|til|aan|subject|betreff|objet|emne)\s?:", re.I)
AMOUNT = re.compile(r"\d,\d\d(?![.,]?\d)|(?:[€$£]|EUR|CHF|GBP) ?\d|\d ?(?:€|EUR|Euro|CHF|GBP)")
_A_SIZE = re.compile(r"\d,\d\d ?[KkMG]i?B\b")
_RULE = re.compile(r"[-_=\s]*$")
_SENTENCE_END = re.compile(r"(?:[,!?]|[a-zäöüß]{3}(?<![sS]tr)\.)$")
_LONGEST_MARKER = 300
_LETTERHEAD_LINES = 40


def states_an_amount(words: str) -> bool:
    """A scanner's note may give the file's size."""
    return bool(AMOUNT.search(_A_SIZE.sub("", words)))


def with_body(mail: Mail, lines: Sequence[Line], unread: Unread | None = None) -> Mail:
    own, quoted = split(lines)
    return replace(mail, body=Document("body", (Page(tuple(own)),), unread), quoted=quoted)


def as_letter(lines: Sequence[Line], unread: Unread | None) -> Mail:
    """A fax or a memo says who writes to whom just as quoted mail does, but before its first sentence."""
    letterhead = takewhile(lambda line: not _is_worded(line.text), lines[:_LETTERHEAD_LINES])
    memo = next((number for number, line in enumerate(letterhead) if FROM.match(line.text)), None)
    own, quoted = split(lines, memo)
    return Mail(body=Document("body", (Page(tuple(own)),), unread), quoted=quoted)


def _is_worded(text: str) -> bool:
    return not FROM.match(text) and bool(_SENTENCE_END.search(text) or AMOUNT.search(text))


def split(lines: Sequence[Line], memo: int | None = None) -> tuple[list[Line], str]:
    """Return the sender's own lines, and the quoted history as text. `memo` is their own "From:" line."""
    texts = [" ".join(line.text.split())[:_LONGEST_MARKER] for line in lines]
    quoted = {number for number, text in enumerate(texts) if text.startswith(">")}
    quoted.update(range(_older_comments(texts), len(texts)))
    for number, text in enumerate(texts):
        if number in quoted or number == memo or not text:
            continue
        if length := _attribution(texts, number):
            following = next((n for n in range(number + length, len(texts)) if texts[n]), None)
            if following in quoted:  # Marked line by line, so answers may stand between and below.
                quoted.update(range(number, number + length))
                continue
            if not _is_a_programs(" ".join(texts[number : number + length])):
                continue
        elif not DIVIDER.match(text) and not _starts_header_block(texts, number):
            continue
        quoted.update(range(number, len(texts)))
        break
    own = [Line() if number in quoted else line for number, line in enumerate(lines)]
    while own and _RULE.match(own[-1].text):
        own.pop()
    return own, "\n".join(lines[number].text.lstrip("> ") for number in sorted(quoted))


def _older_comments(texts: Sequence[str]) -> int:
    """Where a ticket's history starts. A helpdesk puts its marker above the new comment, a person below."""
    marker = next((n for n, text in enumerate(texts) if _REPLY_HERE.match(text)), None)
    if marker is None:
        return len(texts)
    if any(texts[:marker]) and not texts[marker].startswith("#"):
        return marker
    stamps = [n for n in range(marker, len(texts)) if _STAMP.match(texts[n])]
    return max(n for n in range(stamps[1]) if texts[n]) if stamps[1:] else len(texts)


def _attribution(texts: Sequence[str], number: int) -> int:
    """How many lines an "On Monday, someone wrote:" takes from here, if it may be one."""
    text = texts[number]
    if text.endswith(":") and (_MAY_ATTRIBUTE.match(text) or _DATED_ADDRESS.match(text)):
        return 1
    if _ATTRIBUTION_START.match(text) and not text.endswith(".") and not AMOUNT.search(text):
        for length in (2, 3):
            wrapped = texts[number : number + length]
            if not all(wrapped) or _starts_anew(wrapped[-1]):
                break
            if _MAY_ATTRIBUTE.match(" ".join(wrapped)):
                return length
    return 0


def _starts_anew(text: str) -> bool:
    """Whether it has a date of its own, and so is not the rest of the line above."""
    return bool(_ATTRIBUTION_START.match(text) or _DATE.search(text))


def _is_a_programs(attribution: str) -> bool:
    """People also write "As we wrote on 3 May, add this:", and what follows that is their own."""
    words = _ADDRESS.sub("@", attribution.removesuffix(":")) + ":"
    if _PROSE.search(words) or not (_SHAPE.match(words) or _DATED_ADDRESS.match(attribution)):
        return False
    return "@" in words or bool(_TIME.search(words)) or not _NO_NAME.search(words)


def _starts_header_block(texts: Sequence[str], number: int) -> bool:
    if not FROM.match(texts[number]):
        return False
    # What is forwarded on purpose is what the sender wants read.
    if any(FORWARD.search(text) for text in texts[max(number - 3, 0) : number]):
        return False
    block = texts[number + 1 : number + 8]
    above = texts[max(number - _LETTERHEAD_LINES, 0) : number]
    is_below_an_answer = "@" in texts[number] and any(map(_is_worded, above))
    return (is_below_an_answer or any(map(SENT.match, block))) and any(map(_TO.match, block))
