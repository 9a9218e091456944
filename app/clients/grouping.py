"""Which of a client's inquiries are about one debt: a request, its reminder, and the offer that follows.

In doubt they stay apart. A debt that is listed twice is noticed, and one that is left out is not.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date

from app.clients.register import Letter
from app.ledger.amendments import Amendment, What
from app.reading.keys import compact, organisation
from app.reading.words import fold

_LEGAL_FORMS = {
    "gmbh",
    "mbh",
    "ag",
    "kg",
    "kgaa",
    "co",
    "ohg",
    "se",
    "eg",
    "ug",
    "ltd",
    "limited",
    "plc",
    "llp",
}


@dataclass
class Group:
    letters: list[Letter]
    shared_offers: list[Letter] = field(default_factory=list)
    """Offers that name no account, to a creditor who has several."""

    @property
    def ids(self) -> list[str]:
        return [letter.id for letter in self.letters]


@dataclass(frozen=True)
class _Holder:
    creditor: str
    party: str
    reference: str

    @classmethod
    def of(cls, letter: Letter) -> "_Holder":
        return cls(
            creditor_key(letter), organisation(letter.creditor_email), compact(letter.creditor_reference)
        )

    def has_the_account_of(self, other: "_Holder") -> bool:
        is_same_party = self.creditor == other.creditor or "" != self.party == other.party
        return is_same_party and "" != self.reference == other.reference


def creditor_key(letter: Letter) -> str:
    """The same for each spelling of a name. Never by address, as one agency may speak for several."""
    words = "".join(one if one.isalnum() else " " for one in fold(letter.creditor_name)).split()
    name = "".join(word for word in words if word not in _LEGAL_FORMS) or "".join(words)
    return name or letter.creditor_email.lower() or letter.id


def group(letters: Sequence[Letter], amendments: Sequence[Amendment]) -> list[Group]:
    """Within a group the first letter comes first, and requests before offers."""
    holders = {letter.id: [_Holder.of(letter)] for letter in letters}
    by_id = {letter.id: letter for letter in letters}
    for one in amendments:
        if one.before.keys() & {"creditor_name", "creditor_email", "creditor_reference"}:
            holders[one.inquiry_id].append(_Holder.of(by_id[one.inquiry_id].model_copy(update=one.before)))
    handed_over = {one.inquiry_id for one in amendments if one.what is What.HANDED_OVER}

    groups: list[Group] = []
    for letter in sorted(letters, key=lambda one: (not holders[one.id][0].reference, *_in_order(one))):
        fitting = [] if letter.same_debt_as in by_id else _fitting(letter, groups, holders, handed_over)
        if len(fitting) > 1 and not holders[letter.id][0].reference:
            for debt in fitting:
                debt.shared_offers.append(letter)
        elif fitting:
            fitting[0].letters.append(letter)
        else:
            groups.append(Group([letter]))
    _join_as_told(groups)
    for debt in groups:
        debt.letters.sort(key=_in_order)
    return groups


def _in_order(letter: Letter) -> tuple[bool, date, str]:
    return letter.letter == "settlement_offer", letter.sent_at or date.max, letter.id


def _fitting(
    letter: Letter, groups: Sequence[Group], holders: dict[str, list[_Holder]], handed_over: set[str]
) -> list[Group]:
    own = holders[letter.id]
    known = [(debt, [holder for one in debt.ids for holder in holders[one]]) for debt in groups]
    same = [debt for debt, theirs in known if any(a.has_the_account_of(b) for a in own for b in theirs)]
    if same or own[0].reference:
        return same[:1]
    of_creditor = [debt for debt, theirs in known if own[0].creditor in {one.creditor for one in theirs}]
    if letter.letter == "settlement_offer":
        return [debt for debt in of_creditor if debt.letters[0].creditor_reference or _has_request(debt)]
    # The office's first letter to a new holder, whose reference it cannot know yet.
    bought = [debt for debt in of_creditor if handed_over & {*debt.ids} and letter.id not in handed_over]
    return bought if len(bought) == 1 else []


def _has_request(debt: Group) -> bool:
    return any(letter.letter == "claim_request" for letter in debt.letters)


def _join_as_told(groups: list[Group]) -> None:
    for letter in [letter for debt in groups for letter in debt.letters if letter.same_debt_as]:
        own = next(debt for debt in groups if letter.id in debt.ids)
        other = next((debt for debt in groups if letter.same_debt_as in debt.ids), own)
        if other is not own:
            other.letters += own.letters
            other.shared_offers += own.shared_offers
            groups.remove(own)
