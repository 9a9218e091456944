"""Tell what kind of mail it is. Booking and ignoring each need words that say so; the rest is for a person."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from app.formats.model import Mail
from app.reading.cues import Cues
from app.reading.doubts import Doubt
from app.reading.figures import Figure
from app.reading.labels import DEBT, PARTS
from app.reading.model import Kind
from app.reading.passages import Passage
from app.reading.senses import Cue, Grammar, Role
from app.reading.tokens import AMOUNT
from app.reading.totals import Total

_MAIL_SYSTEM = re.compile(r"mailer.?daemon|post.?master|mail delivery|mail administrator", re.I)
_LONGEST_ACKNOWLEDGEMENT = 400  # In words, with signature and small print.


class Verdict(NamedTuple):
    kind: Kind
    passage: Passage | None = None
    doubt: Doubt | None = None


def bounce(mail: Mail, cues: Cues, figures: Sequence[Figure]) -> Verdict | None:
    words = cues.all(Cue.BOUNCE)
    is_from_system = bool(_MAIL_SYSTEM.search(f"{mail.sender} {mail.sender_name}"))
    has_no_sender = mail.headers.get("return-path") == "<>"
    is_said = bool(words) and (
        words[0].source == "subject" or has_no_sender or (len(words) > 1 and not figures)
    )
    if mail.report == "delivery-status" or "x-failed-recipients" in mail.headers or is_from_system or is_said:
        return Verdict(Kind.BOUNCE, cues.first(Cue.BOUNCE), Doubt.BOUNCE)
    return None


def noise(
    mail: Mail, passages: Sequence[Passage], cues: Cues, figures: Sequence[Figure], names_a_case: bool
) -> Verdict | None:
    """A mail that nobody needs to see."""
    is_bulk = "list-unsubscribe" in mail.headers or "list-id" in mail.headers
    if not names_a_case and (advert := cues.first(Cue.UNRELATED)):
        is_plainly_so = is_bulk or len(set(cues.all(Cue.UNRELATED))) > 2
        states_debt = any(figure.role in (*DEBT, *PARTS, Role.ARREARS) for figure in figures)
        about_debt = cues.all(Cue.CASE, Cue.NOTHING_OWED, Cue.CANNOT_FIND)
        if (is_plainly_so and not (states_debt and about_debt)) or not (states_debt or about_debt):
            return Verdict(Kind.UNRELATED, advert)
    says_more = cues.all(
        *(Cue.NOTHING_OWED, Cue.SETTLED, Cue.ACCEPTED, Cue.DECLINED),
        *(Cue.CANNOT_FIND, Cue.REQUEST, Cue.HANDED_OVER, Cue.SUBSTANCE),
    )
    has_more = any(figure.role is not Role.ASIDE for figure in figures) or any(
        not one.decorative for one in mail.attachments
    )
    # The subject is our own, sent back.
    if has_more or any(passage.source != "subject" for passage in says_more):
        return None
    is_automatic = mail.headers.get("auto-submitted", "no") != "no" or "x-autoreply" in mail.headers
    body = [passage for passage in passages if passage.source == "body"]
    asks = not is_automatic and any("?" in passage.words for passage in body)
    is_short = sum(len(passage.words) for passage in body) <= _LONGEST_ACKNOWLEDGEMENT
    said = cues.first(Cue.AWAY, Cue.ACKNOWLEDGED)
    if mail.report == "disposition-notification" or (said and is_short and not asks):
        return Verdict(Kind.AUTO_REPLY, said)
    return None


def answer_to_offer(cues: Cues, figures: Sequence[Figure]) -> Verdict | None:
    yes, no = _own(cues, Cue.ACCEPTED), _own(cues, Cue.DECLINED)
    counters = [
        one for one in _own(cues, Cue.COUNTER) if AMOUNT in one.words or Cue.TERMS in one.senses or one in yes
    ]
    provisos = [one for one in yes if _sets_terms(one)]
    if counters or provisos or (yes and no and any(AMOUNT in one.words for one in yes)):
        return Verdict(Kind.COUNTER_OFFER, (counters or provisos or yes)[0], Doubt.COUNTER_OFFER)
    if not yes and not no:
        return None
    kind, passage = (Kind.SETTLEMENT_DECLINED, no[0]) if no else (Kind.SETTLEMENT_ACCEPTED, yes[0])
    if no:
        proposals = (f for f in figures if f.role in (Role.OFFER, Role.INSTALMENT, Role.FUTURE, Role.UNKNOWN))
        is_open = bool(yes) or any(
            f.passage not in no and f.passage.source != "subject" and not _is_ours(f) for f in proposals
        )
    else:
        is_open = all(map(_is_supposed, yes)) or any(_sets_terms(one) for one in _own(cues, Cue.PROVISO))
    is_open = is_open or bool(_own(cues, Cue.UNDECIDED, Cue.CANNOT_FIND, Cue.REQUEST))
    return Verdict(kind, passage, Doubt.UNCLEAR_ANSWER if is_open else None)


def statement(cues: Cues, figures: Sequence[Figure], total: Total, is_from_creditor: bool) -> Verdict:
    """What a mail that answers no offer says about the debt."""
    owed = total.figure if total.figure and total.figure.value else None
    handed_over = [one for one in cues.all(Cue.HANDED_OVER) if Cue.TAKEN_OVER not in one.senses]
    if handed_over and (is_from_creditor or not owed or Cue.TAKEN_OVER not in cues):
        return Verdict(Kind.HANDED_OVER, handed_over[0], Doubt.HANDED_OVER)
    if question := cues.first(Cue.CANNOT_FIND) or (None if total.figure else cues.first(Cue.REQUEST)):
        return Verdict(Kind.QUESTION, question, Doubt.QUESTION)
    cleared = cues.all(Cue.NOTHING_OWED, Cue.SETTLED)
    if owed and not all(figure.passage in cleared for figure in figures if figure.value == owed.value):
        is_denied = any(_denies_all(passage) for passage in cues.all(Cue.NOTHING_OWED))
        # "The balance was 300. We have written it off."
        is_undone = any(_may_undo(passage, owed) for passage in cues.all(Cue.SETTLED))
        return Verdict(
            Kind.CLAIM_STATEMENT, owed.passage, Doubt.OWED_AND_NOT if is_denied or is_undone else total.doubt
        )
    if cleared or total.figure:
        passage = cleared[0] if cleared else total.figure and total.figure.passage
        leftovers = (
            f
            for f in figures
            if f.value
            and f.passage not in cleared
            and f.role in (*PARTS, Role.UNKNOWN, Role.ARREARS, Role.INSTALMENT, Role.OFFER, Role.FUTURE)
        )
        is_zero = total.figure is not None and not owed and total.doubt is None
        several = len({f.value for f in figures if f.passage in cleared and f.value}) > 1
        is_whole = is_zero or not (Cue.PARTLY in cues or any(leftovers) or several)
        return Verdict(Kind.NO_CLAIM, passage, None if is_whole else Doubt.OWED_AND_NOT)
    if figures or Cue.SUBSTANCE in cues:
        return Verdict(Kind.CLAIM_STATEMENT, doubt=Doubt.NO_TOTAL)
    return Verdict(Kind.QUESTION, doubt=Doubt.UNCLEAR_KIND)


def _own(cues: Cues, *wanted: Cue) -> list[Passage]:
    return [passage for passage in cues.all(*wanted) if passage.source != "subject"]


def _sets_terms(passage: Passage) -> bool:
    """Whether a "provided that" or a "but" is followed by an amount or a term."""
    end = len(passage.words)
    turns = (hit.end for hit in passage.hits if hit.sense is Cue.PROVISO)
    return any(AMOUNT in passage.words[turn:] or passage.says(Cue.TERMS, turn, end) for turn in turns)


def _is_supposed(passage: Passage) -> bool:
    first = next(hit for hit in passage.hits if hit.sense is Cue.ACCEPTED)
    if passage.says(Grammar.CONDITION, 0, first.end) or "?" in passage.words:
        return True
    return (
        passage.says(Grammar.CONDITION, first.end, len(passage.words)) and Cue.PROVISO not in passage.senses
    )


def _is_ours(figure: Figure) -> bool:
    return Cue.CASE in figure.passage.senses or Role.QUOTED in figure.passage.senses


def _denies_all(passage: Passage) -> bool:
    """Beside a total, "no further claims" means none beyond it."""
    return not any(
        word.startswith(("further", "weiter", "sonstig", "darueber", "other")) for word in passage.words
    )


def _may_undo(passage: Passage, owed: Figure) -> bool:
    about_something_else = AMOUNT in passage.words or Cue.PARTLY in passage.senses or passage.is_row
    return not about_something_else and not (owed.role is Role.TOTAL and owed.follows(Grammar.NOW))
