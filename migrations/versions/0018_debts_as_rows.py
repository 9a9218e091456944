"""Store as rows the debts that each page used to work out, and mark those that may be one.

The grouping is kept here as it was, so that every file shows the same debts and sums afterwards.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from functools import lru_cache
from itertools import combinations, groupby, product
from typing import Any, NamedTuple
from uuid import UUID, uuid4

import sqlalchemy as sa
from alembic import op

from app.db import driver
from app.reading.matching.keys import compact, organisation
from app.reading.text.words import fold

revision = "0018"
down_revision = "0017"


class Letter(NamedTuple):
    client: str
    id: str
    creditor_name: str
    creditor_email: str
    creditor_reference: str
    representative: str
    amount: Decimal | None
    letter: str
    sent_at: date | None
    same_debt_as: str | None


class Amendment(NamedTuple):
    inquiry_id: str
    what: str
    before: dict[str, Any]
    amended_at: datetime


def upgrade() -> None:
    tx = op.get_bind()
    op.execute("""
        UPDATE notices SET line = line;
        INSERT INTO clients (client, reference, name)
        SELECT DISTINCT ON (client) client, client_reference, client_name FROM inquiries ORDER BY client, id
        ON CONFLICT DO NOTHING;
        CREATE TEMP TABLE filed (inquiry_id text, debt uuid) ON COMMIT DROP
    """)
    changes = defaultdict(list)
    for row in tx.exec_driver_sql(f"SELECT {', '.join(Amendment._fields)} FROM amendments ORDER BY id"):
        changes[row.inquiry_id].append(Amendment(*row))
    unfiled = f"""
        SELECT {", ".join(Letter._fields)} FROM inquiries
        WHERE client NOT IN (SELECT client FROM debts) AND client IN (SELECT client FROM clients)
        ORDER BY client, id
    """
    rows = _Rows()
    for _, own in groupby(
        tx.execute(sa.text(unfiled).execution_options(yield_per=5000)), lambda row: row.client
    ):
        letters = [Letter(*row) for row in own]
        rows.add(letters, [one for letter in letters for one in changes.get(letter.id, ())])
    for target, values in rows.by_table.items():
        with driver(tx).cursor().copy(f"COPY {target} FROM STDIN") as copy:
            for value in values:
                copy.write_row(value)
    op.execute("""
        UPDATE inquiries SET debt = filed.debt FROM filed WHERE id = inquiry_id;
        ANALYZE inquiries, clients, creditors, debts, shared_offers, possible_duplicates
    """)


class _Rows:
    def __init__(self) -> None:
        self._creditors: dict[str, UUID] = {}
        self.by_table: dict[str, list[tuple[object, ...]]] = {
            "creditors (id, name, email)": [],
            "creditor_keys": [],
            "debts (id, client, inquiry_id, holder_id, agent_id, reference)": [],
            "filed": [],
            "shared_offers": [],
            "possible_duplicates (one, other)": [],
        }

    def add(self, letters: Sequence[Letter], amendments: Sequence[Amendment]) -> None:
        _, _, debts, filed, offers, duplicates = self.by_table.values()
        history, groups = _History(letters, amendments), {uuid4(): one for one in group(letters, amendments)}
        for debt, one in groups.items():
            lead = _lead(one, history)
            agent = next(filter(None, (each.representative for each in (lead, *one.letters))), "")
            parties = self._creditor(lead.creditor_name, lead.creditor_email), self._creditor(agent, "")
            debts.append((debt, lead.client, lead.id, *parties, lead.creditor_reference))
            filed += ((inquiry_id, debt) for inquiry_id in one.ids)
            offers += ((offer.id, debt) for offer in one.shared_offers)
        pairs = combinations(sorted(groups), 2)
        duplicates += (pair for pair in pairs if _may_be_one(groups[pair[0]], groups[pair[1]], history))

    def _creditor(self, name: str, email: str) -> UUID | None:
        if (key := _plain_name(name)) and key not in self._creditors:
            self._creditors[key] = uuid4()
            self.by_table["creditors (id, name, email)"].append((self._creditors[key], name, email))
            self.by_table["creditor_keys"].append((key, self._creditors[key]))
        return self._creditors.get(key)


def _lead(debt: "Group", history: "_History") -> Letter:
    first = debt.letters[0]
    told = (
        one
        for one in reversed(debt.letters)
        if one.same_debt_as not in (None, one.id)
        and (creditor_key(one) != creditor_key(first) or account(one) not in ("", account(first)))
    )
    return next(iter(history.handed_over(*debt.letters)), None) or next(told, first)


def _may_be_one(one: "Group", other: "Group", history: "_History") -> bool:
    def accounts(letters: Iterable[Letter]) -> set[str]:
        return {account(letter) for letter in letters} - {""}

    def own_accounts(debt: Group) -> set[str]:
        """A buyer's claim has the seller's reference until its own is known."""
        sold = history.handed_over(*debt.letters)
        sellers = [old for old in history.versions(*sold) if creditor_key(old) != creditor_key(sold[0])]
        return accounts(debt.letters) - accounts(sellers)

    is_parted = any(
        letter.same_debt_as == letter.id and account(letter) for letter in one.letters + other.letters
    )
    if is_parted or any(_went_out_together(*pair) for pair in product(one.letters, other.letters)):
        return False
    ours, theirs = history.versions(*one.letters), history.versions(*other.letters)
    if any(len(same) >= 6 for same in accounts(ours) & accounts(theirs)):
        return True
    is_one_creditor = not set(map(creditor_key, ours)).isdisjoint(map(creditor_key, theirs))
    return is_one_creditor and not (own_accounts(one) and own_accounts(other))


_LEGAL_FORM = re.compile("g?mbh|ag|kg|kgaa|co|ohg|se|eg|ug|ltd|limited|plc|llp")
_HOLDERS_FIELDS = {"creditor_name", "creditor_email", "creditor_reference"}


@dataclass
class Group:
    letters: list[Letter]
    shared_offers: list[Letter] = field(default_factory=list)
    """Offers that name no account, to a creditor who has several."""

    @property
    def ids(self) -> list[str]:
        return [letter.id for letter in self.letters]


def creditor_key(letter: Letter) -> str:
    """The same for each spelling of a name. Never by address, as one agency may speak for several."""
    return _name(letter) or letter.creditor_email.lower() or letter.id


def account(letter: Letter) -> str:
    """The creditor's reference. Without a digit it is a word such as "unknown", which any debt may have."""
    reference = compact(letter.creditor_reference)
    return "" if reference.isalpha() else reference


def group(letters: Sequence[Letter], amendments: Sequence[Amendment]) -> list[Group]:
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

    def __init__(self, letters: Sequence[Letter], amendments: Sequence[Amendment]) -> None:
        self._handed_over = {one.inquiry_id for one in amendments if one.what == "handed_over"}
        self._added_on = {one.inquiry_id: one.amended_at.date() for one in amendments if one.what == "added"}
        self._versions = {letter.id: [letter] for letter in letters}
        for one in amendments:
            if one.before.keys() & _HOLDERS_FIELDS:
                versions = self._versions[one.inquiry_id]
                versions.append(
                    versions[0]._replace(
                        **{name: one.before[name] for name in one.before.keys() & _HOLDERS_FIELDS}
                    )
                )

    def versions(self, *letters: Letter) -> list[Letter]:
        return [version for letter in letters for version in self._versions[letter.id]]

    def known_since(self, debt: Group) -> date:
        return min(letter.sent_at or self._added_on.get(letter.id, date.min) for letter in debt.letters)

    def handed_over(self, *letters: Letter) -> list[Letter]:
        return [letter for letter in letters if letter.id in self._handed_over]

    def still_held(self, letter: Letter, debts: Sequence[Group]) -> list[Group]:
        """Those of the debts that the letter's creditor has not handed over to another."""
        creditor = creditor_key(letter)
        return [
            debt
            for debt in debts
            if all(creditor_key(one) == creditor for one in self.handed_over(*debt.letters))
        ]


def _name(letter: Letter) -> str:
    return _plain_name(letter.creditor_name)


@lru_cache(maxsize=10_000)
def _plain_name(name: str) -> str:
    words = "".join(one if one.isalnum() else " " for one in fold(name)).split()
    return ("".join(word for word in words if not _LEGAL_FORM.fullmatch(word)) or "".join(words))[:300]


def _is_a_blanket_offer(letter: Letter) -> bool:
    return letter.letter == "settlement_offer" and not account(letter)


def _in_order(letter: Letter) -> tuple[bool, date, str]:
    return letter.letter == "settlement_offer", letter.sent_at or date.max, letter.id


def _fitting(letter: Letter, groups: Sequence[Group], history: _History) -> list[Group]:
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


def _went_out_together(one: Letter, other: Letter) -> bool:
    """Two amounts on one day are two debts under one customer number, and no letter with its reminder."""
    if None in (one.sent_at, one.amount, other.amount):
        return False
    return (one.letter, one.sent_at) == (other.letter, other.sent_at) and one.amount != other.amount


def _has_the_name_of(one: Letter, other: Letter) -> bool:
    return creditor_key(one) == creditor_key(other)


def _has_the_address_of(one: Letter, other: Letter) -> bool:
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
