"""Which debt a letter is about, decided once, when the letter is stored.

What is sure is joined. In doubt the letter starts a debt of its own, marked as a possible duplicate: a debt
that is counted twice with a mark is put right with one click, and one that is missing is never noticed.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from itertools import product
from uuid import UUID, uuid4

from app.clients.creditors import key_of
from app.clients.register import FiledInquiry
from app.reading.matching.keys import compact, organisation

_TELLING_LENGTH = 6  # Two creditors may well both have an account 1001.


def creditor_key(letter: FiledInquiry) -> str:
    """The same for each spelling of a name. Never by address, as one agency may speak for several."""
    return key_of(letter.creditor_name) or letter.creditor_email.lower() or letter.id


def account(letter: FiledInquiry) -> str:
    """The creditor's reference. Without a digit it is a word such as "unknown", which any debt may have."""
    reference = compact(letter.creditor_reference)
    return "" if reference.isalpha() else reference


def in_order(letter: FiledInquiry) -> tuple[bool, date, str]:
    """Requests before offers, and each by date."""
    return letter.is_an_offer, letter.sent_at or date.max, letter.id


def as_listed(letters: Iterable[FiledInquiry]) -> list[FiledInquiry]:
    """In order, those that say what the debt is. What Sortroom wrote only repeats what it then was."""
    every = sorted(letters, key=in_order)
    return [one for one in every if not one.letter_id] or every


@dataclass
class Past:
    """What has happened to a letter since it was stored."""

    versions: list[FiledInquiry] = field(default_factory=list)  # before a person changed it
    is_handed_over: bool = False
    added_on: date = date.min
    revealed: set[str] = field(default_factory=set)  # references, by its replies
    replaced: set[str] = field(default_factory=set)  # references that an import took from it
    totals: set[Decimal] = field(default_factory=set)


@dataclass(eq=False)
class Debt:
    client: str
    letters: dict[FiledInquiry, Past] = field(default_factory=dict)
    office_key: str | None = None
    id: UUID = field(default_factory=uuid4)

    @property
    def lead(self) -> FiledInquiry:
        """The letter that says who holds the debt now."""
        letters = as_listed(self.letters)
        first = letters[0]
        sold = (one for one in letters if self.letters[one].is_handed_over)
        to_a_successor = (
            one
            for one in reversed(letters)
            if one.same_debt_as not in (None, one.id)
            and (creditor_key(one) != creditor_key(first) or account(one) not in ("", account(first)))
        )
        return next(sold, None) or next(to_a_successor, first)

    @property
    def reference(self) -> str:
        """The holder's own if a letter has it, or else the one that came with the claim."""
        lead, own = self.lead, self.holders_accounts
        letters = (lead, *as_listed(self.letters))
        return next((one for one in letters if account(one) in own), lead).creditor_reference

    @property
    def estimate(self) -> Decimal | None:
        amounts = (one.amount for one in as_listed(self.letters))
        return next((one for one in amounts if one is not None), None)

    @property
    def versions(self) -> list[FiledInquiry]:
        return [one for letter, past in self.letters.items() for one in (letter, *past.versions)]

    @property
    def is_handed_over(self) -> bool:
        return any(past.is_handed_over for past in self.letters.values())

    @property
    def holders_accounts(self) -> set[str]:
        """From the office's letters. A claim that was sold has none until the buyer's is known."""
        holder = creditor_key(self.lead)
        sellers = (one for one in self.versions if self.is_handed_over and creditor_key(one) != holder)
        return _accounts(self.letters) - _accounts(sellers)

    @property
    def revealed(self) -> set[str]:
        return {one for past in self.letters.values() for one in past.revealed}

    @property
    def every_account(self) -> set[str]:
        replaced = {one for past in self.letters.values() for one in past.replaced}
        return _accounts(self.versions) | self.revealed | replaced

    @property
    def amounts(self) -> set[Decimal]:
        """Every figure that the office or the creditor has put on it."""
        estimates = {one.amount for one in self.letters if one.amount is not None}
        return estimates.union(*(past.totals for past in self.letters.values()))

    @property
    def known_since(self) -> date:
        return min(letter.sent_at or past.added_on for letter, past in self.letters.items())


def surely_about(letter: FiledInquiry, debts: Sequence[Debt]) -> list[Debt]:
    """None for a new debt. Several only for an offer that covers them all."""
    if key := letter.office_key:
        if keyed := [debt for debt in debts if debt.office_key == key]:
            return keyed[:1]
        debts = [debt for debt in debts if not debt.office_key]
    debts = [debt for debt in debts if not _went_out_together([letter], debt.letters)]
    found = _by_account(letter, debts) if account(letter) else _without_account(letter, debts)
    if len(found) > 1 and account(letter):  # One customer number for several debts.
        found = _only([debt for debt in found if letter.amount in debt.amounts]) or found
    return found if letter.is_an_offer and not key else _only(found)


def may_be_one(one: Debt, other: Debt) -> bool:
    if one.office_key and other.office_key:
        return False
    same = one.every_account & other.every_account
    is_one_creditor = any(_is_one_creditor(*pair) for pair in product(one.versions, other.versions))
    if not (is_one_creditor or same) or _went_out_together(one.letters, other.letters):
        return False
    if same:
        return is_one_creditor or max(map(len, same)) >= _TELLING_LENGTH
    if one.holders_accounts and other.holders_accounts:
        return False
    # A reply may have revealed another of the creditor's numbers than the one that the office uses.
    both_have_one = all(
        debt.holders_accounts or (debt.revealed and not debt.is_handed_over) for debt in (one, other)
    )
    return not both_have_one or not one.amounts.isdisjoint(other.amounts)


def _by_account(letter: FiledInquiry, debts: Sequence[Debt]) -> list[Debt]:
    own = account(letter)
    for is_alike in (_has_the_name_of, _has_the_address_of):
        has_it = (
            debt
            for debt in debts
            if any(account(one) == own and is_alike(letter, one) for one in debt.versions)
        )
        if found := list(has_it):
            return found
    unnumbered = [debt for debt in _held_by(letter, debts) if not debt.holders_accounts]
    # A buyer gives the claim a number of its own, and only the amount shows that it is the same.
    bought = (debt for debt in unnumbered if debt.is_handed_over and letter.amount in debt.amounts)
    return [debt for debt in unnumbered if own in debt.revealed] or _only(list(bought))


def _without_account(letter: FiledInquiry, debts: Sequence[Debt]) -> list[Debt]:
    held = _held_by(letter, debts)
    if not letter.is_an_offer:  # The office's first letter to a buyer, whose reference it cannot know yet.
        fits = [debt for debt in _only(held) if letter.amount is None or letter.amount in debt.amounts]
        return [debt for debt in fits if debt.is_handed_over]
    once_held = [debt for debt in debts if any(_has_the_name_of(letter, one) for one in debt.versions)]
    asked = [
        debt
        for debt in held or once_held
        if any(one.creditor_reference or not one.is_an_offer for one in debt.letters)
    ]
    return [debt for debt in asked if debt.known_since <= (letter.sent_at or date.max)] or asked


def _held_by(letter: FiledInquiry, debts: Sequence[Debt]) -> list[Debt]:
    def holders(debt: Debt) -> Iterable[FiledInquiry]:
        return [debt.lead] if debt.is_handed_over else debt.versions

    return [debt for debt in debts if any(_has_the_name_of(letter, one) for one in holders(debt))]


def _only(debts: list[Debt]) -> list[Debt]:
    return debts if len(debts) == 1 else []


def _accounts(letters: Iterable[FiledInquiry]) -> set[str]:
    return set(map(account, letters)) - {""}


def _went_out_together(ours: Iterable[FiledInquiry], theirs: Iterable[FiledInquiry]) -> bool:
    """Two amounts on one day are two debts, even under one customer number, and never a reminder."""
    return any(
        None not in (one.sent_at, one.amount, other.amount)
        and (one.letter, one.sent_at) == (other.letter, other.sent_at)
        and one.amount != other.amount
        for one, other in product(ours, theirs)
    )


def _is_one_creditor(one: FiledInquiry, other: FiledInquiry) -> bool:
    agents = {key_of(one.representative), key_of(other.representative)}
    is_to_an_agent = not agents.isdisjoint({creditor_key(one), creditor_key(other)})
    return _has_the_name_of(one, other) or _has_the_address_of(one, other) or is_to_an_agent


def _has_the_name_of(one: FiledInquiry, other: FiledInquiry) -> bool:
    return creditor_key(one) == creditor_key(other)


def _has_the_address_of(one: FiledInquiry, other: FiledInquiry) -> bool:
    """An agency may keep the claims of two creditors under one reference. Each then has its own request."""
    ours, theirs = key_of(one.creditor_name), key_of(other.creditor_name)
    is_one_party = "" != organisation(one.creditor_email) == organisation(other.creditor_email)
    return is_one_party and (ours in theirs or theirs in ours or one.letter != other.letter)
