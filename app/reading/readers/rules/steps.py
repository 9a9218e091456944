"""Legal steps that a letter's head shows: an instrument as its title, or a court as its sender."""

import re
from collections.abc import Iterator
from datetime import date
from itertools import groupby

from app.reading.case import Case
from app.reading.model import Step
from app.reading.proposal import FoundStep
from app.reading.text.letter import SUBJECT, Sentence
from app.reading.text.passages import Passage
from app.reading.text.tokens import AMOUNT
from app.reading.urgency import sets_a_period

_NAMES = {
    Step.GARNISHMENT: (
        r"pfaendungs und \w+(?:beschluss|verfuegung)|pfueb|(?:konto|konten|lohn|gehalts)pfaendung"
        r"|(?:vorlaeufiges )?zahlungsverbot|pfaendungsverfuegung|attachment of earnings(?: order)?"
        r"|direct earnings attachment|(?:interim )?third party debt order|(?:earnings |bank )?arrestment"
    ),
    Step.EVICTION: (
        r"(?:zwangs)?raeumung\w*|notice (?:of eviction|seeking possession|requiring possession|to quit)"
        r"|eviction|(?:warrant|claim) (?:of|for) possession|possession (?:order|claim|hearing)"
    ),
    Step.DISCONNECTION: (
        r"sperr(?:ankuendigung|androhung|termin|auftrag)|(?:strom|gas|wasser)sperre"
        r"|versorgungsunterbrechung|(?:notice of )?disconnection|warrant of entry"
    ),
    Step.ENFORCEMENT: (
        r"vermoegensauskunft|haftbefehl|vollstreckungs(?:ankuendigung|auftrag)|zwangsversteigerung"
        r"|erzwingungshaft|ersatzfreiheitsstrafe|notice of enforcement|(?:warrant|writ) of control"
        r"|charge for payment"
    ),
    Step.LETTER_OF_CLAIM: r"letter (?:of claim|before (?:action|claim))|statutory demand",
    Step.COURT_ORDER: (
        r"mahnbescheid|vollstreckungsbescheid|versaeumnisurteil|klageschrift|(?:bedingter )?zahlungsbefehl"
        r"|ladung|claim form|summons|judgment (?:for claimant|in default)|notice of hearing"
        r"|bankruptcy petition"
    ),
    Step.OTHER: r"(?:aufhebungs und )?erstattungsbescheid|bussgeldbescheid",
}
_ANY = re.compile("|".join(rf"\b(?P<{sort}>{names})" for sort, names in _NAMES.items()))
_A_COURT = re.compile(
    r"(?:amts|land|bezirks|sozial|arbeits|insolvenz)gericht"
    r"|(?:in the )?(?:\w+ )?(?:county|sheriff|high) court(?! enf)"
)
_RECENT_DAYS = 60
_AFTER_A_TITLE = re.compile(r"$| (?:vom @|[9(])")


def named_in(passage: Passage) -> Iterator[Step]:
    return (Step(str(found.lastgroup)) for found in _ANY.finditer(" ".join(passage.words)))


def find(case: Case) -> FoundStep | None:
    return next(
        (step for step in (*_titles(case), *_time_limits(case)) if _is_new(step.sentence, case)), None
    )


def _titles(case: Case) -> Iterator[FoundStep]:
    for passage in case.passages:
        words = " ".join(passage.words)
        found = _ANY.match(words)
        if not found or AMOUNT in passage.words or passage.document == SUBJECT:
            continue
        if passage.text[:1].isupper() and _AFTER_A_TITLE.match(words, found.end()):
            day = next((token.day for token in passage.tokens if token.day), None)
            if not _is_old(day, case):
                yield FoundStep(Step(str(found.lastgroup)), passage)


def _time_limits(case: Case) -> Iterator[FoundStep]:
    """Any period in a letter that has a court's letterhead."""
    for _, own in groupby(case.passages, lambda one: one.document):
        head, *rest = own
        if head.document != SUBJECT and _A_COURT.match(" ".join(head.words)):
            yield from (FoundStep(Step.OTHER, one) for one in rest if sets_a_period(one))


def _is_new(sentence: Sentence, case: Case) -> bool:
    """An old letter is enclosed as proof of the claim."""
    return not _is_old(case.date_of(sentence), case)


def _is_old(day: date | None, case: Case) -> bool:
    return bool(day and case.written and (case.written - day).days > _RECENT_DAYS)
