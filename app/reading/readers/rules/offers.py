"""The answer to a settlement offer. Only a plain yes or a plain no is booked."""

from collections.abc import Sequence
from decimal import Decimal
from itertools import chain

from app.reading.doubts import Doubt
from app.reading.model import Kind
from app.reading.readers.rules.cues import Cues
from app.reading.readers.rules.figures import Figure
from app.reading.readers.rules.labels import UNNAMED
from app.reading.readers.rules.verdict import Verdict
from app.reading.text.passages import Passage
from app.reading.text.tokens import AMOUNT
from app.reading.vocabulary.senses import Cue, Grammar, Role

_LUMP_SUMS = (*UNNAMED, Role.OFFER, Role.FUTURE, Role.PAYMENT, Role.DEMAND)
_PROPOSALS = (*_LUMP_SUMS, Role.INSTALMENT)


def answer(cues: Cues, figures: Sequence[Figure], offered: set[Decimal]) -> Verdict | None:
    """`offered` holds the amounts in the quoted history, where there is one."""
    yes, no = cues.in_letter(Cue.ACCEPTED), cues.in_letter(Cue.DECLINED)
    proposals = [figure for figure in figures if figure.role in _PROPOSALS and not _runs_on(figure)]
    ours = offered | _as_ours(proposals, cues, [*yes, *no])
    theirs = [figure for figure in proposals if figure.value not in ours]
    if counter := _counter(cues, figures, theirs, ours):
        return Verdict(Kind.COUNTER_OFFER, counter, Doubt.COUNTER_OFFER)
    is_pending = bool(cues.in_letter(Cue.UNDECIDED, Cue.CANNOT_FIND))
    if no:
        refused = {figure.value for figure in proposals if figure.passage in no and figure.role in _LUMP_SUMS}
        is_open = (
            is_pending
            or bool(yes)
            or len(refused - offered) > 1
            or any(one.passage not in no for one in theirs)
        )
        return Verdict(Kind.SETTLEMENT_DECLINED, no[0], Doubt.UNCLEAR_ANSWER if is_open else None)
    if not yes:
        return None
    # "We accept 900" is a counter-offer if we are known to have offered 700.
    known = offered or ours
    accepted = [figure for figure in proposals if figure.passage in yes]
    if known:
        is_other_amount = any(not _fits(figure, known) for figure in accepted)
    else:
        names_terms = any("%" in passage.words or AMOUNT in passage.words for passage in yes)
        is_tentative = any(Grammar.TENTATIVE in passage.senses for passage in yes)
        is_other_amount = not cues.in_letter(Cue.OUR_OFFER) and (
            is_tentative if names_terms else bool(theirs)
        )
    agreed = ours | {figure.value for figure in accepted}
    has_terms = any(_sets_terms(passage, agreed) for passage in cues.in_letter(Cue.PROVISO))
    has_terms = has_terms or any(
        _turns_down_terms(passage) for passage in cues.passages if passage not in yes
    )
    is_open = is_pending or Cue.REQUEST in cues or is_other_amount or has_terms or all(map(_is_supposed, yes))
    return Verdict(Kind.SETTLEMENT_ACCEPTED, yes[0], Doubt.UNCLEAR_ANSWER if is_open else None)


def _runs_on(figure: Figure) -> bool:
    """Whether it is an instalment that was agreed before."""
    senses = figure.passage.senses
    is_to_change = senses & {Grammar.CONDITION, Cue.COUNTER, Cue.PROVISO}
    return figure.role is Role.INSTALMENT and Cue.AS_BEFORE in senses and not is_to_change


def _as_ours(proposals: Sequence[Figure], cues: Cues, answers: Sequence[Passage]) -> set[Decimal]:
    """A letter repeats our offer by calling it ours, or by naming it before it answers."""
    first_answer = min(map(cues.passages.index, answers), default=0)
    before = cues.passages[:first_answer]
    return {
        figure.value
        for figure in proposals
        if Cue.OUR_OFFER in figure.passage.senses
        or (
            figure.passage in before
            and figure.role is not Role.FUTURE
            and Cue.COUNTER not in figure.passage.senses
        )
    }


def _counter(
    cues: Cues, figures: Sequence[Figure], theirs: Sequence[Figure], ours: set[Decimal]
) -> Passage | None:
    yes, no = cues.in_letter(Cue.ACCEPTED), cues.in_letter(Cue.DECLINED)
    asides = [figure.passage for figure in figures if figure.role is Role.ASIDE]
    said = (
        passage
        for passage in cues.in_letter(Cue.COUNTER)
        if passage not in asides
        and (AMOUNT in passage.words or Cue.TERMS in passage.senses or passage in yes)
    )
    qualified = (passage for passage in yes if _sets_terms(passage, ours) or (no and AMOUNT in passage.words))
    instead = (
        one.passage
        for one in theirs
        if no and not yes and one.passage not in no and one.role in (Role.OFFER, Role.FUTURE)
    )
    return next(chain(said, qualified, instead), None)


def _fits(figure: Figure, known: set[Decimal]) -> bool:
    """Whether it is an amount that we offered, or the same in instalments or as their sum."""
    return any(
        max(one, figure.value) % min(one, figure.value) == 0 and _is_split(figure, one)
        for one in known
        if one and figure.value
    )


def _is_split(figure: Figure, offered: Decimal) -> bool:
    count = str(int(max(offered, figure.value) / min(offered, figure.value)))
    return count == "1" or count in figure.passage.words


def _sets_terms(passage: Passage, agreed: set[Decimal]) -> bool:
    """Whether a "provided that" or a "but" leads to a new amount or a term, and not to the yes itself."""
    end = len(passage.words)
    turns = [
        hit.end
        for hit in passage.hits
        if hit.sense is Cue.PROVISO
        and not (
            passage.says(Grammar.CONTRAST, hit.start, hit.end) and passage.says(Cue.ACCEPTED, hit.end, end)
        )
    ]
    new = [
        position
        for position, token in enumerate(passage.tokens)
        if token.amount and passage.words[position] == AMOUNT and token.amount.value not in agreed
    ]
    is_added = bool(new) and bool(turns) and Grammar.ADDED in passage.senses
    return is_added or any(
        max(new, default=-1) >= turn or passage.says(Cue.TERMS, turn, end) for turn in turns
    )


def _turns_down_terms(passage: Passage) -> bool:
    is_refusal = Grammar.NEGATION in passage.senses and passage.senses.isdisjoint(
        {Grammar.CONDITION, Cue.SMALL_PRINT}
    )
    return is_refusal and "%" in passage.words


def _is_supposed(passage: Passage) -> bool:
    yes = next(hit for hit in passage.hits if hit.sense is Cue.ACCEPTED)
    if passage.says(Grammar.CONDITION, 0, yes.end) or "?" in passage.words:
        return True
    # In "we agree, and waive the rest once it is paid", the condition belongs to what follows the "and".
    joints = (
        hit.start for hit in passage.within(yes.end, len(passage.words)) if hit.sense is Grammar.CONJUNCTION
    )
    return (
        passage.says(Grammar.CONDITION, yes.end, next(joints, len(passage.words)))
        and Cue.PROVISO not in passage.senses
    )
