"""What a mail says about the debt itself: this much is owed, nothing is, ask elsewhere, or tell us more."""

import re
from collections.abc import Sequence

from app.reading.doubts import Doubt
from app.reading.model import Kind
from app.reading.readers.rules.cues import Cues
from app.reading.readers.rules.figures import Figure
from app.reading.readers.rules.labels import DEBT, PARTS, UNNAMED
from app.reading.readers.rules.totals import Total
from app.reading.readers.rules.verdict import Verdict
from app.reading.text.passages import Passage
from app.reading.text.tokens import AMOUNT
from app.reading.vocabulary.senses import Cue, Grammar, Role

_STILL_OWED = (*PARTS, Role.ARREARS, Role.OFFER, Role.DEMAND)
_GONE = (Role.PAYMENT, Role.PAST, Role.QUOTED, Role.ASIDE)
_PERHAPS_OWED = (*_STILL_OWED, Role.UNKNOWN, Role.RESULT, Role.INSTALMENT, Role.FUTURE)
# A signature says nothing about the debt, whatever the firm is called.
_FIRM = re.compile(r"(?:(?!(?:To|An|By)\b)[A-ZÄÖÜ&]\S*\s+){1,6}(?:GmbH|AG|KG|SE|Ltd|Limited|plc|LLC|LLP)\.?")


def verdict(cues: Cues, figures: Sequence[Figure], total: Total, is_from_creditor: bool) -> Verdict:
    owed = total.figure if total.figure and total.figure.value else None
    handed_over = [passage for passage in cues.all(Cue.HANDED_OVER) if Cue.TAKEN_OVER not in passage.senses]
    # A collector who tells how the claim came to them has not passed it on.
    if handed_over and (is_from_creditor or not owed or Cue.TAKEN_OVER not in cues):
        return Verdict(Kind.HANDED_OVER, handed_over[0], Doubt.HANDED_OVER)
    if question := _question(cues, total):
        return Verdict(Kind.QUESTION, question, Doubt.QUESTION)
    cleared = cues.all(Cue.NOTHING_OWED, Cue.SETTLED)
    if owed and not all(figure.passage in cleared for figure in figures if figure.value == owed.value):
        doubt = (
            Doubt.OWED_AND_NOT
            if any(_may_undo(passage, owed, cues.passages) for passage in cleared)
            else total.doubt
        )
        return Verdict(Kind.CLAIM_STATEMENT, owed.passage, doubt or _alarm(cues, figures, owed))
    if total.figure and not owed:
        return Verdict(Kind.NO_CLAIM, total.figure.passage, total.doubt)
    if cleared:
        is_whole = _clears_everything(cleared, cues, figures)
        return Verdict(Kind.NO_CLAIM, cleared[0], None if is_whole else Doubt.OWED_AND_NOT)
    if figures or cues.all(Cue.SUBSTANCE, Cue.OWING, Cue.PORTAL):
        return Verdict(Kind.CLAIM_STATEMENT, doubt=Doubt.PORTAL if Cue.PORTAL in cues else Doubt.NO_TOTAL)
    return Verdict(Kind.QUESTION, doubt=Doubt.UNCLEAR_KIND)


def _alarm(cues: Cues, figures: Sequence[Figure], owed: Figure) -> Doubt | None:
    """Signs, in words that no rule knows, that the balance was given up or sold after it was stated."""
    if any(not figure.value and figure.role in UNNAMED and not figure.passage.is_row for figure in figures):
        return Doubt.OWED_AND_NOT
    last = next(figure for figure in reversed(figures) if figure.value == owed.value)
    for passage in cues.all(Cue.GIVEN_UP):
        is_later = (
            last.passage in cues.passages[: cues.passages.index(passage)]
            and passage.document == last.passage.document
        )
        is_about_else = AMOUNT in passage.words or passage.senses & {
            *PARTS,
            Role.ITEM,
            Cue.TAKEN_OVER,
            Cue.TERMS,
        }
        if is_later and not is_about_else and not passage.is_row and not _FIRM.fullmatch(passage.text):
            return Doubt.OWED_AND_NOT
    return None


def _question(cues: Cues, total: Total) -> Passage | None:
    """After a plain total, a request or a "cannot be matched" is about something else."""
    if total.figure is None:
        return cues.first(Cue.CANNOT_FIND, Cue.REQUEST)
    obstacle = cues.first(Cue.CANNOT_FIND)
    if obstacle and total.figure.role is Role.TOTAL:
        is_afterthought = cues.passages.index(obstacle) > cues.passages.index(total.figure.passage)
        return None if is_afterthought and Grammar.CONTRAST not in obstacle.senses else obstacle
    return obstacle


def _may_undo(passage: Passage, owed: Figure, passages: Sequence[Passage]) -> bool:
    """Whether it could be a case of "the balance is 300, and we have written it off"."""
    if Cue.NOTHING_OWED in passage.senses:
        return Grammar.BEYOND not in passage.senses
    is_about_a_part = AMOUNT in passage.words or Cue.PARTLY in passage.senses or passage.is_row
    is_about_an_item = Role.ITEM in passage.senses and passage.senses.isdisjoint(DEBT)
    is_the_rest = is_about_an_item and owed.passage in passages[passages.index(passage) :]
    return not (is_about_a_part or is_the_rest or (owed.role is Role.TOTAL and owed.follows(Grammar.NOW)))


def _clears_everything(cleared: Sequence[Passage], cues: Cues, figures: Sequence[Figure]) -> bool:
    """A paid invoice or a waived fee leaves room for a debt. "Nothing is owed" leaves less."""
    if Cue.REVERSED in cues or all(Cue.FOR_NOW in passage.senses for passage in cleared):
        return False
    outright = [passage for passage in cues.all(Cue.NOTHING_OWED) if Grammar.BEYOND not in passage.senses]
    is_outright = bool(outright) or (Cue.NOTHING_OWED in cues and Cue.SETTLED in cues)
    last = max(map(cues.passages.index, cleared))
    beside = [figure for figure in figures if figure.value and figure.passage not in cleared]
    if not cues.all(Cue.SETTLED) and not outright:  # "There are no other claims" says that there is one.
        return not any(figure.role not in _GONE for figure in figures) and Cue.OWING not in cues
    # "It stood at 500. We have written that off."
    is_that_amount = (
        len(beside) == 1 and beside[0].role in UNNAMED and beside[0].passage in cues.passages[last - 1 : last]
    )
    warning = _STILL_OWED if is_outright or is_that_amount else _PERHAPS_OWED
    if any(figure.role in warning for figure in beside) or Cue.WITHHELD in cues:
        return False
    # That only costs were waived is no matter if the letter goes on to say that nothing is owed.
    if any(not outright or Cue.PARTLY in partly.senses for partly in cues.all(Cue.PARTLY)):
        return False
    amounts = {figure.value for figure in figures if figure.value and figure.passage in cleared}
    return is_outright or (len(amounts) < 2 and all(passage in cleared for passage in cues.all(Cue.OWING)))
