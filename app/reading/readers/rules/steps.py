"""The names of legal instruments. A letter that has one as its title is that instrument."""

import re
from collections.abc import Iterator

from app.reading.case import Case
from app.reading.model import Step
from app.reading.proposal import FoundStep
from app.reading.text.letter import SUBJECT
from app.reading.text.passages import Passage
from app.reading.text.tokens import AMOUNT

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
_RECENT_DAYS = 60
_AFTER_A_TITLE = re.compile(r"$| (?:vom @|[9(])")


def named_in(passage: Passage) -> Iterator[Step]:
    return (Step(str(found.lastgroup)) for found in _ANY.finditer(" ".join(passage.words)))


def find(case: Case) -> FoundStep | None:
    """Only in a letter that is new. An old one is enclosed as proof of the claim."""
    for passage in case.passages:
        words = " ".join(passage.words)
        found = _ANY.match(words)
        if not found or AMOUNT in passage.words or passage.document == SUBJECT:
            continue
        if passage.text[:1].isupper() and _AFTER_A_TITLE.match(words, found.end()):
            day = next((token.day for token in passage.tokens if token.day), None) or case.date_of(passage)
            if not (day and case.written and (case.written - day).days > _RECENT_DAYS):
                return FoundStep(Step(str(found.lastgroup)), passage)
    return None
