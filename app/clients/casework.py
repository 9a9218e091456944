"""A caseworker's changes to a file: a debt that a reply revealed, a representative, a new holder."""

import secrets
from typing import Any

import sqlalchemy as sa
from pydantic import BaseModel, Field

from app.clients import entries, grouping, register
from app.clients.entries import Entry, Text, Words
from app.clients.grouping import Group
from app.clients.register import FiledInquiry
from app.deliveries.outbox import Outbox
from app.errors import BadInput, Conflict
from app.ledger import amendments, announcing, inquiries, tables, tasks
from app.ledger.amendments import Amendment, What
from app.ledger.figures import valid_currency
from app.reading.model import Inquiry, Kind, Money
from app.reviews import rematching

_WHOSE = {"client_name", "client_reference"}


class Holder(BaseModel, extra="forbid"):
    creditor_name: Words
    creditor_email: Text = ""
    creditor_reference: Text = ""
    representative: Text = ""


class NewDebt(Holder):
    currency: str | None = Field(None, description="By default, the one that the client's other debts have.")
    total: Money | None = Field(None, description="Booked at once, if it is known.")
    why: Text = ""


class Changes(BaseModel, extra="forbid"):
    """What is left out stays as it is."""

    creditor_name: Words | None = None
    creditor_email: Text | None = None
    creditor_reference: Text | None = None
    representative: Text | None = None
    same_debt_as: Words | None = Field(
        None, description="The inquiry whose debt this one carries on; or its own id, for a debt by itself."
    )


def add_debt(tx: sa.Connection, outbox: Outbox, client: str, debt: NewDebt, by: str) -> Inquiry:
    letters = register.letters(tx, client, lock=True)
    currencies = {one.currency for one in letters} - {""}
    currency = valid_currency(debt.currency or (currencies.pop() if len(currencies) == 1 else ""))
    blank = FiledInquiry(id=f"added-{secrets.token_hex(4)}", **letters[0].model_dump(include=_WHOSE))
    given = debt.model_dump(include=set(Holder.model_fields)) | {"currency": currency}
    letter = blank.model_copy(update=given)
    groups = grouping.group([*letters, letter], _amendments(tx, letters))
    has_account = bool(grouping.account(letter))
    if has_account and any(letter.id in one.ids and len(one.ids) > 1 for one in groups):
        raise Conflict("The file has this creditor and reference already. Enter the figure on that debt.")
    added = amendments.apply(tx, _inquiry(blank), given, What.ADDED, by)
    if not has_account:  # or it could pass for the first letter to the buyer of another debt
        _tie(tx, [letter], to=letter.id)
    if debt.total is not None:
        entries.enter(tx, outbox, added.id, Entry(total=debt.total, why=debt.why or "added by hand"), by)
    return added


def amend(tx: sa.Connection, outbox: Outbox, inquiry_id: str, changes: Changes, by: str) -> Inquiry:
    letters, _, debt = _debt_of(tx, inquiry_id)
    named = next(letter for letter in debt if letter.id == inquiry_id)
    if changes.same_debt_as:
        if changes.same_debt_as not in {letter.id for letter in letters}:
            raise BadInput("same_debt_as: this client has no such inquiry. Take an id from the same file.")
        _tie(tx, [named], to=changes.same_debt_as)
        rest = [letter for letter in debt if letter is not named]
        if rest and changes.same_debt_as == named.id:  # or they would follow it
            _tie(tx, rest, to=rest[0].id)
    given = changes.model_dump(exclude={"same_debt_as"}, exclude_none=True)
    # A form sends every field. Those that it leaves as they are stay the import's to change.
    if different := {name: value for name, value in given.items() if value != vars(named)[name]}:
        _change(tx, outbox, [named] if changes.same_debt_as else debt, different, What.AMENDED, by)
    return inquiries.lock_one(tx, inquiry_id)


def hand_over(tx: sa.Connection, outbox: Outbox, inquiry_id: str, holder: Holder, by: str) -> Inquiry:
    """The debt keeps its history, and its reference until the new holder's is known."""
    _, groups, debt = _debt_of(tx, inquiry_id)
    changes = holder.model_dump(exclude=set() if holder.creditor_reference else {"creditor_reference"})
    # What the buyer holds already must not pass for the office's first letter about this debt.
    buyer = grouping.creditor_key(debt[0].model_copy(update=changes))
    for other in groups:
        if inquiry_id not in other.ids and grouping.creditor_key(other.letters[0]) == buyer:
            loose = [one for one in other.letters if not (grouping.account(one) or one.same_debt_as)]
            _tie(tx, loose, to=other.letters[0].id)
    _change(tx, outbox, debt, changes, What.HANDED_OVER, by)
    for task in tasks.of(tx, [letter.id for letter in debt]):
        if task.kind is Kind.HANDED_OVER and not task.closed_at:
            tasks.close(tx, task.id, by)
    return inquiries.lock_one(tx, inquiry_id)


def read_again(tx: sa.Connection) -> None:
    """Call it once a change is committed: a waiting reply may be from the creditor that it names."""
    rematching.queue(tx, list_changed=True)


def _change(
    tx: sa.Connection, outbox: Outbox, debt: list[FiledInquiry], changes: dict[str, Any], what: What, by: str
) -> None:
    for letter in debt:
        amendments.apply(tx, _inquiry(letter), changes, what, by)
    announcing.refresh(tx, outbox, [letter.id for letter in debt])
    _tie(tx, debt[1:], to=debt[0].id)  # or a change of name or reference could part them


def _tie(tx: sa.Connection, letters: list[FiledInquiry], *, to: str) -> None:
    these = tables.inquiries.c.id.in_([letter.id for letter in letters])
    tx.execute(tables.inquiries.update().where(these).values(same_debt_as=to))


def _debt_of(
    tx: sa.Connection, inquiry_id: str
) -> tuple[list[FiledInquiry], list[Group], list[FiledInquiry]]:
    """All of the client's letters, locked; their debts; and the letters about this inquiry's."""
    letters = register.letters(tx, register.client_of(tx, inquiry_id), lock=True)
    groups = grouping.group(letters, _amendments(tx, letters))
    alone = [letter for letter in letters if letter.id == inquiry_id]
    return letters, groups, next((one.letters for one in groups if inquiry_id in one.ids), alone)


def _amendments(tx: sa.Connection, letters: list[FiledInquiry]) -> list[Amendment]:
    return amendments.of(tx, [letter.id for letter in letters])


def _inquiry(letter: FiledInquiry) -> Inquiry:
    return Inquiry(**vars(letter))
