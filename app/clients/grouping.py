"""Which of a client's inquiries are about one debt: a request, its reminder, and the offer that follows.

In doubt they stay apart. A debt that is listed twice is noticed, and one that is left out is not.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import product

from app.clients.register import FiledInquiry
from app.ledger.amendments import Amendment, What
from app.reading.matching.keys import compact, organisation
from app.reading.text.words import fold

_LEGAL_FORM = re.compile("g?mbh|ag|kg|kgaa|co|ohg|se|eg|ug|ltd|limited|plc|llp")
_HOLDERS_FIELDS = {"creditor_name", "creditor_email", "creditor_reference"}


@dataclass
class Group:
    letters: list[FiledInquiry]
    shared_offers: list[FiledInquiry] = field(default_factory=list)
    """Offers that name no account, to a creditor who has several."""

    @property
    def ids(self) -> list[str]:
        return [letter.id for letter in self.letters]


def creditor_key(letter: FiledInquiry) -> str:
    """The same for each spelling of a name. Never by address, as one agency may speak for several."""
    return _name(letter) or letter.creditor_email.lower() or letter.id


def account(letter: FiledInquiry) -> str:
    """The creditor's reference. Without a digit it is a word such as "unknown", which any debt may have."""
    reference = compact(letter.creditor_reference)
    return "" if reference.isalpha() else reference


def group(letters: Sequence[FiledInquiry], amendments: Sequence[Amendment]) -> list[Group]:
    """Within a group the first letter comes first, and requests before offers."""
    history, ids = _History(letters, amendments), {letter.id for letter in letters}
    groups: list[Group] = []
    for letter in sorted(letters, key=lambda one: (not account(one), *_in_order(one))):
        if _is_a_blanket_offer(letter):
            _join_as_told(groups)  # or two letters about one debt would pass for two debts
        fitting = [] if letter.same_debt_as in ids else _fitting(letter, groups, history)
        if len(fitting) > 1 and not account(letter):
            for debt in history.still_held(letter, fitting) or fitting:
                debt.shared_offers.append(letter)
        elif fitting:
            fitting[0].letters.append(letter)
        else:
            groups.append(Group([letter]))
    _join_as_told(groups)
    for debt in groups:
        debt.letters.sort(key=_in_order)
    return groups


class _History:
    """Each letter as it stands now, and as it stood before a person changed its creditor or reference."""

    def __init__(self, letters: Sequence[FiledInquiry], amendments: Sequence[Amendment]) -> None:
        self._handed_over = {one.inquiry_id for one in amendments if one.what is What.HANDED_OVER}
        self._added_on = {
            one.inquiry_id: one.amended_at.date() for one in amendments if one.what is What.ADDED
        }
        self._versions = {letter.id: [letter] for letter in letters}
        for one in amendments:
            if one.before.keys() & _HOLDERS_FIELDS:
                versions = self._versions[one.inquiry_id]
                versions.append(versions[0].model_copy(update=one.before))

    def versions(self, *letters: FiledInquiry) -> list[FiledInquiry]:
        return [version for letter in letters for version in self._versions[letter.id]]

    def known_since(self, debt: Group) -> date:
        return min(letter.sent_at or self._added_on.get(letter.id, date.min) for letter in debt.letters)

    def handed_over(self, *letters: FiledInquiry) -> list[FiledInquiry]:
        return [letter for letter in letters if letter.id in self._handed_over]

    def still_held(self, letter: FiledInquiry, debts: Sequence[Group]) -> list[Group]:
        """Those of the debts that the letter's creditor has not handed over to another."""
        creditor = creditor_key(letter)
        return [
            debt
            for debt in debts
            if all(creditor_key(one) == creditor for one in self.handed_over(*debt.letters))
        ]


def _name(letter: FiledInquiry) -> str:
    words = "".join(one if one.isalnum() else " " for one in fold(letter.creditor_name)).split()
    return "".join(word for word in words if not _LEGAL_FORM.fullmatch(word)) or "".join(words)


def _is_a_blanket_offer(letter: FiledInquiry) -> bool:
    return letter.letter == "settlement_offer" and not account(letter)


def _in_order(letter: FiledInquiry) -> tuple[bool, date, str]:
    return letter.letter == "settlement_offer", letter.sent_at or date.max, letter.id


def _fitting(letter: FiledInquiry, groups: Sequence[Group], history: _History) -> list[Group]:
    groups = [debt for debt in groups if not any(_went_out_together(letter, one) for one in debt.letters)]
    for is_one_creditor in (_has_the_name_of, _has_the_address_of):
        for debt in groups:
            for one, other in product(history.versions(letter), history.versions(*debt.letters)):
                if "" != account(one) == account(other) and is_one_creditor(one, other):
                    return [debt]
    if account(letter):
        return []
    creditor = creditor_key(letter)
    of_creditor = [debt for debt in groups if creditor in map(creditor_key, history.versions(*debt.letters))]
    if letter.letter == "settlement_offer":
        asked = [debt for debt in of_creditor if debt.letters[0].creditor_reference or _has_request(debt)]
        return [debt for debt in asked if history.known_since(debt) <= (letter.sent_at or date.max)] or asked
    # The office's first letter to a new holder, whose reference it cannot know yet.
    held = history.still_held(letter, of_creditor)
    is_bought = len(held) == 1 and history.handed_over(*held[0].letters)
    return held if is_bought and not history.handed_over(letter) else []


def _went_out_together(one: FiledInquiry, other: FiledInquiry) -> bool:
    """Two amounts on one day are two debts under one customer number, and no letter with its reminder."""
    if None in (one.sent_at, one.amount, other.amount):
        return False
    return (one.letter, one.sent_at) == (other.letter, other.sent_at) and one.amount != other.amount


def _has_the_name_of(one: FiledInquiry, other: FiledInquiry) -> bool:
    return creditor_key(one) == creditor_key(other)


def _has_the_address_of(one: FiledInquiry, other: FiledInquiry) -> bool:
    """An agency may keep the claims of two creditors under one reference. Each then has its own request."""
    is_named_alike = _name(one) in _name(other) or _name(other) in _name(one)
    is_one_party = "" != organisation(one.creditor_email) == organisation(other.creditor_email)
    return is_one_party and (is_named_alike or one.letter != other.letter)


def _has_request(debt: Group) -> bool:
    return any(letter.letter == "claim_request" for letter in debt.letters)


def _join_as_told(groups: list[Group]) -> None:
    for letter in [letter for debt in groups for letter in debt.letters if letter.same_debt_as]:
        own = next(debt for debt in groups if letter.id in debt.ids)
        other = next((debt for debt in groups if letter.same_debt_as in debt.ids), own)
        if other is not own:
            other.letters += own.letters
            other.shared_offers += [one for one in own.shared_offers if one not in other.shared_offers]
            groups.remove(own)
