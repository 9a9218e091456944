"""The answer to a settlement offer. Only a plain yes or a plain no is booked."""

from collections.abc import Sequence
from decimal import Decimal

from app.reading.cues import Cues
from app.reading.doubts import Doubt
from app.reading.figures import Figure
from app.reading.model import Kind
from app.reading.passages import Passage
from app.reading.senses import Cue, Grammar, Role
from app.reading.tokens import AMOUNT
from app.reading.verdict import Verdict

_LUMP_SUMS = (Role.OFFER, Role.FUTURE, Role.UNKNOWN, Role.PAYMENT, Role.DEMAND)
_PROPOSALS = (*_LUMP_SUMS, Role.INSTALMENT)


def answer(cues: Cues, figures: Sequence[Figure], offered: set[Decimal]) -> Verdict | None:
    """`offered` holds the amounts in the quoted history, where there is one."""
    yes, no = cues.in_letter(Cue.ACCEPTED), cues.in_letter(Cue.DECLINED)
    ours = offered | {figure.value for figure in figures if Cue.OUR_OFFER in figure.passage.senses}
    theirs = [figure for figure in figures if figure.role in _PROPOSALS and figure.value not in ours]
    asides = [figure.passage for figure in figures if figure.role is Role.ASIDE]
    counters = [
        passage
        for passage in cues.in_letter(Cue.COUNTER)
        if passage not in asides
        and (AMOUNT in passage.words or Cue.TERMS in passage.senses or passage in yes)
    ]
    counters += [passage for passage in yes if _sets_terms(passage) or (no and AMOUNT in passage.words)]
    if counters:
        return Verdict(Kind.COUNTER_OFFER, counters[0], Doubt.COUNTER_OFFER)
    is_pending = bool(cues.in_letter(Cue.UNDECIDED, Cue.CANNOT_FIND, Cue.REQUEST))
    if no:
        refused = {figure.value for figure in figures if figure.passage in no and figure.role in _LUMP_SUMS}
        is_open = (
            is_pending
            or bool(yes)
            or len(refused - offered) > 1
            or any(figure.passage not in no for figure in theirs)
        )
        return Verdict(Kind.SETTLEMENT_DECLINED, no[0], Doubt.UNCLEAR_ANSWER if is_open else None)
    if not yes:
        return None
    # "We accept 900" is a counter-offer if we offered 700, so the amount must be known as ours.
    accepted = [figure for figure in figures if figure.passage in yes and figure.role in _PROPOSALS]
    is_other_amount = any(figure.value not in (offered or ours) for figure in accepted)
    has_terms = any(_sets_terms(passage) for passage in cues.in_letter(Cue.PROVISO))
    is_open = is_pending or is_other_amount or has_terms or all(map(_is_supposed, yes))
    return Verdict(Kind.SETTLEMENT_ACCEPTED, yes[0], Doubt.UNCLEAR_ANSWER if is_open else None)


def _sets_terms(passage: Passage) -> bool:
    """Whether a "provided that" or a "but" is followed by an amount or a term, and not by the yes itself."""
    end = len(passage.words)
    turns = [
        hit.end
        for hit in passage.hits
        if hit.sense is Cue.PROVISO
        and not (
            passage.says(Grammar.CONTRAST, hit.start, hit.end) and passage.says(Cue.ACCEPTED, hit.end, end)
        )
    ]
    return any(AMOUNT in passage.words[turn:] or passage.says(Cue.TERMS, turn, end) for turn in turns)


def _is_supposed(passage: Passage) -> bool:
    yes = next(hit for hit in passage.hits if hit.sense is Cue.ACCEPTED)
    if passage.says(Grammar.CONDITION, 0, yes.end) or "?" in passage.words:
        return True
    return passage.says(Grammar.CONDITION, yes.end, len(passage.words)) and Cue.PROVISO not in passage.senses
