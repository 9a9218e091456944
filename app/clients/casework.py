"""A caseworker's changes to a file: a debt that a reply revealed, a representative, a new holder."""

import secrets
from typing import Annotated, Any
from uuid import UUID

import sqlalchemy as sa
from pydantic import BaseModel, BeforeValidator, Field

from app.clients import creditors, entries, placing, register
from app.clients.entries import Entry
from app.clients.fields import Text, Words
from app.clients.filing import Files
from app.clients.placing import Debt
from app.clients.register import FiledInquiry
from app.clients.regrouping import Regrouping
from app.deliveries.outbox import Outbox
from app.errors import BadInput, Conflict
from app.ledger import amendments, announcing, inquiries, tables, tasks
from app.ledger.amendments import What
from app.ledger.figures import valid_currency
from app.ledger.record_tables import shared_offers
from app.reading.model import Claim, Inquiry, Kind, Money
from app.reviews import rematching, resolving, reviews
from app.reviews.resolving import Resolution
from app.reviews.reviews import Review
from app.translations import marked


class Holder(BaseModel, extra="forbid"):
    creditor_name: Words
    creditor_email: Text = ""
    creditor_reference: Text = ""
    representative: Text = ""


_Estimate = Annotated[Annotated[Money, Field(ge=0)] | None, BeforeValidator(lambda typed: typed or None)]


class NewDebt(Holder):
    address: Text = Field("", description="The creditor's postal one, for the address book.")
    estimate: _Estimate = Field(None, description="The office's own figure, until the creditor states one.")
    currency: str | None = Field(None, description="By default, the one that the client's other debts have.")
    total: Money | None = Field(None, description="Booked at once, if it is known.")
    why: Text = ""


class DebtFromALetter(NewDebt):
    client: Words


class Changes(BaseModel, extra="forbid"):
    """What is left out stays as it is."""

    creditor_name: Words | None = None
    creditor_email: Text | None = None
    creditor_reference: Text | None = None
    representative: Text | None = None
    estimate: _Estimate = None
    same_debt_as: Words | None = Field(
        None, description="The inquiry whose debt this one carries on; or its own id, for a debt by itself."
    )


def add_debt(tx: sa.Connection, outbox: Outbox, client: str, debt: NewDebt, by: str) -> Inquiry:
    files, person = Regrouping(tx, outbox, client, by).files, register.person(tx, client)
    currencies = {one.currency for one in files.letters.values()} - {""}
    currency = valid_currency(debt.currency or (currencies.pop() if len(currencies) == 1 else ""))
    blank = Inquiry(
        id=f"added-{secrets.token_hex(4)}", client_name=person.name, client_reference=person.reference
    )
    given = debt.model_dump(include=set(Holder.model_fields)) | {"currency": currency}
    given |= {} if debt.estimate is None else {"amount": debt.estimate}
    letter = FiledInquiry(**vars(blank) | given)
    if placing.account(letter) and placing.surely_about(letter, files.beside(client)):
        raise Conflict("The file has this creditor and reference already. Enter the figure on that debt.")
    added = amendments.apply(tx, blank, given, What.ADDED, by)
    files = Files(tx, [client])
    files.put(files.letters[added.id], files.new_debt(client))
    files.save()
    if debt.address:
        creditors.fill_in_address(tx, debt.creditor_name, debt.address)
    if debt.total is not None:
        entries.enter(
            tx, outbox, added.id, Entry(total=debt.total, why=debt.why or marked("added by hand")), by
        )
    return added


def add_debt_from(
    tx: sa.Connection, outbox: Outbox, review_id: UUID, debt: DebtFromALetter, by: str
) -> Review:
    """Add the debt, and book the waiting reply on it. Without a `total`, the proposal's figures are taken."""
    review, _ = reviews.open_one(tx, review_id)
    claim = next(iter(review.reading.claims), Claim())
    if debt.total not in (None, claim.total):
        claim = Claim(total=debt.total, currency=claim.currency, as_of=claim.as_of)
    unbooked = debt.model_copy(update={"total": None, "currency": debt.currency or claim.currency})
    added = add_debt(tx, outbox, debt.client, unbooked, by)
    claim = claim.model_copy(
        update={"inquiry_id": added.id, "kind": Kind.CLAIM_STATEMENT, "currency": added.currency}
    )
    decision = Resolution(decision="book", kind=Kind.CLAIM_STATEMENT, claims=[claim], why=debt.why or None)
    return resolving.resolve(tx, outbox, review_id, decision, by)


def amend(tx: sa.Connection, outbox: Outbox, inquiry_id: str, changes: Changes, by: str) -> Inquiry:
    file = _file_of(tx, outbox, inquiry_id, by)
    named = file.files.letters[inquiry_id]
    if changes.same_debt_as:
        _regroup(file, named, changes.same_debt_as)
    given = changes.model_dump(exclude={"same_debt_as", "estimate"}, exclude_none=True)
    given |= {"amount": changes.estimate} if "estimate" in changes.model_fields_set else {}
    debt = file.files.debt_of(inquiry_id)
    is_the_debt = debt and debt.lead.id == named.id
    shown = vars(named) | (
        {"creditor_reference": debt.reference, "amount": debt.estimate} if debt and is_the_debt else {}
    )
    # A form sends every field. Those that it leaves as they are stay the import's to change.
    if different := {name: value for name, value in given.items() if value != shown[name]}:
        letters = list(debt.letters) if debt and not changes.same_debt_as else [named]
        _change(tx, outbox, letters, different, What.AMENDED, by)
    return inquiries.lock_one(tx, inquiry_id)


def hand_over(tx: sa.Connection, outbox: Outbox, inquiry_id: str, holder: Holder, by: str) -> Inquiry:
    """The debt keeps its history, and its reference until the new holder's is known."""
    debt = _file_of(tx, outbox, inquiry_id, by).files.debt_of(inquiry_id)
    if debt is None:
        raise BadInput("This offer is about several debts. Hand over each by one of its own inquiries.")
    changes = holder.model_dump(exclude=set() if holder.creditor_reference else {"creditor_reference"})
    _change(tx, outbox, list(debt.letters), changes, What.HANDED_OVER, by)
    _leave_shared_offers(tx, debt)
    for task in tasks.of(tx, [letter.id for letter in debt.letters]):
        if task.kind is Kind.HANDED_OVER and not task.closed_at:
            tasks.close(tx, task.id, by)
    return inquiries.lock_one(tx, inquiry_id)


def read_again(tx: sa.Connection) -> None:
    """Call it once a change is committed: a waiting reply may be from the creditor that it names."""
    rematching.queue(tx, list_changed=True)


def _file_of(tx: sa.Connection, outbox: Outbox, inquiry_id: str, by: str) -> Regrouping:
    file = Regrouping(tx, outbox, register.client_of(tx, inquiry_id), by)
    if inquiry_id not in file.files.letters:
        raise Conflict("This inquiry has been removed. Undo that first, in the client's file.")
    return file


def _regroup(file: Regrouping, letter: FiledInquiry, same_debt_as: str) -> None:
    files = file.files
    debt, other = files.debt_of(letter.id), files.debt_of(same_debt_as)
    if other is None and same_debt_as != letter.id:
        raise BadInput("same_debt_as: this client has no such inquiry. Take an id from the same file.")
    if debt is None:  # An offer about several.
        files.put(letter, other or files.new_debt(letter.client))
        files.save()
    elif other and other is not debt:
        file.merge(debt.id, other.id)
    elif same_debt_as == letter.id and len(debt.letters) > 1:
        file.split(debt.id, [letter.id])


def _change(
    tx: sa.Connection,
    outbox: Outbox,
    letters: list[FiledInquiry],
    changes: dict[str, Any],
    what: What,
    by: str,
) -> None:
    ids = [letter.id for letter in letters]
    for letter in letters:
        amendments.apply(tx, Inquiry(**vars(letter)), changes, what, by)
    if len(letters) > 1:  # No import may part them by their old details.
        first, *rest = placing.as_listed(letters)
        later = tables.inquiries.c.id.in_(one.id for one in rest)
        tx.execute(tables.inquiries.update().where(later).values(same_debt_as=first.id))
    files = Files(tx, [letters[0].client])
    if debt := files.debt_of(ids[0]):
        files.touch(debt)
    files.save()
    announcing.refresh(tx, outbox, ids)


def _leave_shared_offers(tx: sa.Connection, debt: Debt) -> None:
    """The seller's answer does not bind the buyer."""
    others = shared_offers.alias()
    covers_more = sa.exists().where(
        others.c.inquiry_id == shared_offers.c.inquiry_id, others.c.debt != debt.id
    )
    tx.execute(shared_offers.delete().where(shared_offers.c.debt == debt.id, covers_more))
