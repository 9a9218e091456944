"""The form of the model's answer, and that answer as a proposal."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from typing import Any, get_args

from app.llm.model import closed
from app.reading.case import Case
from app.reading.doubts import Doubt
from app.reading.matching.match import Match
from app.reading.matching.signals import Fit
from app.reading.model import ANSWERS_TO_AN_OFFER, NOISE, Inquiry, Kind, ReadBy, Step
from app.reading.proposal import SURE, Dated, FoundStep, Part, PartName, Proposal, ProposedClaim, Term
from app.reading.text.letter import Account, Amount, Sentence

_MOST_INQUIRIES, _MOST_TIMES = 20, 120
_STOPS = {
    "none": None,
    "several_totals": Doubt.SEVERAL_TOTALS,
    "parts_do_not_add_up": Doubt.PARTS_DO_NOT_ADD_UP,
    "part_of_the_debt": Doubt.TOTAL_INCOMPLETE,
    "estimate": Doubt.ESTIMATE,
    "conditional": Doubt.CONDITIONAL,
    "other_person": Doubt.OTHER_PERSON,
    "other_account": Doubt.OTHER_ACCOUNT,
    "several_inquiries": Doubt.SEVERAL_INQUIRIES,
    "credit_balance": Doubt.CREDIT_BALANCE,
    "no_total": Doubt.NO_TOTAL,
    "portal": Doubt.PORTAL,
    "unclear_answer": Doubt.UNCLEAR_ANSWER,
    "poor_scan": Doubt.UNSURE_SCAN,
    "instruction": Doubt.INSTRUCTION,
    "other": Doubt.NEEDS_A_LOOK,
}
_VALUE = re.compile(r"(?<![\d.])\d{1,12}\.\d\d$", re.ASCII)
_TEXT, _NUMBER = {"type": ["string", "null"]}, {"type": ["integer", "null"]}
_KIND = {"type": "string", "enum": [kind.value for kind in Kind]}
_LINE = closed(
    {
        "part": {"type": "string", "enum": list(get_args(PartName))},
        "amount": {"type": "string"},
        "times": {"type": "integer"},
    }
)
_CLAIM = closed(
    {
        "inquiry": _TEXT,
        "kind": _KIND,
        "sentence": _NUMBER,
        "total": _TEXT,
        "parts": {"type": "array", "items": _LINE},
        "parts_are_complete": {"type": "boolean"},
        "as_of": _TEXT,
        "iban": _TEXT,
    }
)
SCHEMA = closed(
    {
        "kind": _KIND,
        "claims": {"type": "array", "items": _CLAIM},
        "stop": {"type": "string", "enum": list(_STOPS)},
        "stop_sentence": _NUMBER,
        "urgent": {"type": "string", "enum": ["none", *(sort.value for sort in Step)]},
        "urgent_sentence": _NUMBER,
        "due": _TEXT,
    }
)


@dataclass(frozen=True)
class Answer:
    said: dict[str, Any]  # Valid by `SCHEMA`.
    saw_all: bool = True  # No text was left out of the question.
    saw_pages: frozenset[tuple[int, int]] = frozenset()  # As images, by attachment and page.

    @property
    def totals(self) -> list[Decimal]:
        """As the model gives them, whether or not they stand in the mail."""
        written = (_VALUE.search(claim["total"] or "") for claim in self.said["claims"])
        return [Decimal(value[0]) for value in written if value]


def label(number: int, amount: Amount) -> str:
    return f"a{number}={'-' * amount.negative}{amount.value}"


def inquiries(case: Case) -> dict[str, Fit]:
    """Those that the model may choose from, by their names in the question. The office's ids stay at home."""
    fits = [fit for fit in case.matcher.fits if fit.is_enough][:_MOST_INQUIRIES]
    return {f"q{number}": fit for number, fit in enumerate(fits, 1)}


def propose(case: Case, answer: Answer) -> Proposal:
    said, kind = answer.said, Kind(answer.said["kind"])
    kinds = [Kind(claim["kind"]) for claim in said["claims"]] or [kind]
    match = case.matcher.choose(answers_offer=not set(kinds).isdisjoint(ANSWERS_TO_AN_OFFER))
    finder = _Finder(case, answer, match)
    if kind in NOISE and set(kinds) <= set(NOISE):
        claims = []
    else:
        kind = kind if kind in kinds else kinds[0]
        claims = [finder.claim(claim) for claim in said["claims"]]
        claims = claims or [ProposedClaim(kind, one) for one in match.chosen] or [ProposedClaim(kind, None)]
    stop = _STOPS[said["stop"]]
    return Proposal(
        ReadBy.MODEL,
        kind,
        match,
        tuple(claims),
        (stop, *finder.invented) if stop else (*finder.doubts, *finder.invented),
        stopped_at=finder.sentence(said["stop_sentence"]) if stop else None,
        confidence=SURE,
        step=finder.step(said),
        saw_all=answer.saw_all,
    )


class _Finder:
    """Looks up what an answer points at, and notes what is not there."""

    def __init__(self, case: Case, answer: Answer, match: Match) -> None:
        self._case, self._answer, self._match = case, answer, match
        numbered = enumerate(case.letter.amounts, 1)
        self._amounts = {label(number, one).replace("-", ""): one for number, one in numbered}
        self.doubts: list[Doubt] = []
        self.invented: list[Doubt] = []

    def claim(self, said: dict[str, Any]) -> ProposedClaim:
        kind, total = Kind(said["kind"]), self._amount(said["total"])
        if kind is Kind.NO_CLAIM and total and total.value:
            self.doubts.append(Doubt.OWED_AND_NOT)
        claim = ProposedClaim(
            kind,
            self._inquiry(said["inquiry"]),
            self.sentence(said["sentence"]),
            account=self._account(said["iban"]),
        )
        if not total or kind is not Kind.CLAIM_STATEMENT:
            return claim
        parts = tuple(self._parts(said["parts"]))
        signed = (
            line._replace(times=-line.times) if name == "payments" else line
            for name, lines in parts
            for line in lines
        )
        return replace(
            claim,
            kind=kind if total.value else Kind.NO_CLAIM,
            total=total,
            parts=parts,
            breakdown=tuple(signed) if said["parts_are_complete"] else (),
            as_of=self._date(said["as_of"], total.sentence),
            saw_the_page=(total.sentence.document, total.sentence.page or 1) in self._answer.saw_pages,
        )

    def step(self, said: dict[str, Any]) -> FoundStep | None:
        """A step counts even where its sentence cannot be found."""
        if said["urgent"] == "none":
            return None
        sentence = self.sentence(said["urgent_sentence"]) or self._case.letter.sentences[0]
        due = self._date(said["due"], sentence)
        return FoundStep(Step(said["urgent"]), sentence, due and due.day)

    def sentence(self, number: int | None) -> Sentence | None:
        sentences = self._case.letter.sentences
        return sentences[int(number) - 1] if number and 0 < number <= len(sentences) else None

    def _amount(self, written: str | None) -> Amount | None:
        found = self._amounts.get(re.sub(r"[-\s{}]", "", written or ""))
        if written and not found:
            self.invented.append(Doubt.NOT_IN_THE_MAIL)
        return found

    def _inquiry(self, name: str | None) -> Inquiry | None:
        """Where the model names none, the matcher's best guess is still what a person wants to see."""
        if fit := inquiries(self._case).get(name or ""):
            return fit.inquiry
        self.doubts.append(self._match.doubt or Doubt.WEAK_MATCH)
        is_alone = len(self._match.chosen) == len(self._answer.said["claims"]) == 1
        return self._match.chosen[0] if is_alone else None

    def _parts(self, lines: list[dict[str, Any]]) -> Iterator[Part]:
        for name in get_args(PartName):
            own = [line for line in lines if line["part"] == name]
            terms = tuple(
                Term(amount, min(abs(int(line["times"])) or 1, _MOST_TIMES))
                for line in own
                if (amount := self._amount(line["amount"]))
            )
            if terms:
                yield Part(name, terms)

    def _date(self, written: str | None, nearest: Sentence) -> Dated | None:
        """Only a day that stands in the mail. Its month may have a name in a language that we do not know."""
        try:
            day = date.fromisoformat(written or "")
        except ValueError:
            return None
        spelt = re.compile(rf"\b0?{day.day}\D{{3,20}}{day.year}\b")
        found = [
            passage
            for passage in self._case.passages
            if any(token.day == day for token in passage.tokens)
            or (spelt.search(passage.text) and not any(token.day for token in passage.tokens))
        ]
        return Dated(day, nearest if nearest in found else found[0]) if found else None

    def _account(self, written: str | None) -> Account | None:
        """A mail's only account stands whatever the model says, so that a changed one is always noticed."""
        accounts, iban = self._case.letter.accounts, "".join((written or "").upper().split())
        return (
            accounts[0] if len(accounts) == 1 else next((one for one in accounts if one.iban == iban), None)
        )
