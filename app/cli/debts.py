"""What a caseworker enters about one debt."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated
from uuid import UUID

import typer

from app.cli.clients import Reference
from app.cli.common import (
    AsJson,
    database,
    filled_in,
    given,
    load_settings,
    operator,
    out,
    plain,
    print_json,
    print_table,
    record,
    transaction,
    wake_a_worker,
)
from app.errors import BadInput

if TYPE_CHECKING:
    import sqlalchemy as sa

    from app.deliveries.outbox import Outbox
    from app.ledger.bookings import Booking

app = typer.Typer(help="Enter, correct and hand over a client's debts.", no_args_is_help=True)

InquiryId = Annotated[str, typer.Argument(help="As `sortroom clients show` gives it.")]
BookingId = Annotated[int, typer.Argument(min=0, max=2**63 - 1, help="As `sortroom debts history` gives it.")]
Amount = Annotated[str | None, typer.Option(metavar="1234.50")]
Why = Annotated[str, typer.Option(help="Where it comes from, or what was wrong.")]
Says = Annotated[
    str | None, typer.Option(help="claim_statement, no_claim, settlement_accepted or settlement_declined.")
]
Account = Annotated[str | None, typer.Option(help="The creditor's own reference.")]
Day = Annotated[str | None, typer.Option(metavar="YYYY-MM-DD")]


@app.command()
def history(inquiry_id: InquiryId, as_json: AsJson = False) -> None:
    """List a debt's bookings, the latest first."""
    from app.clients import file, register

    with transaction() as tx:
        debt = file.open_as(tx, register.client_of(tx, inquiry_id), operator()).debt_of(inquiry_id)
    if as_json:
        print_json(*debt.history)
        return
    rows = (
        (
            one.id,
            _in_words(one),
            "stands" if one.id in debt.standing else "",
            one.booked_by or "Sortroom",
            one.why or next((quote.quote for quote in one.evidence if quote.field == "total"), ""),
        )
        for one in debt.history
    )
    print_table(["Booking", "Says", "", "By", "Source"], rows)


@app.command()
def enter(
    inquiry_id: InquiryId,
    why: Why,
    total: Amount = None,
    currency: str | None = None,
    principal: Amount = None,
    interest: Amount = None,
    costs: Amount = None,
    payments: Amount = None,
    iban: str | None = None,
    as_of: Day = None,
    kind: Says = None,
    corrects: Annotated[
        int | None, typer.Option(min=0, max=2**63 - 1, help="The booking to replace. What is left out stays.")
    ] = None,
) -> None:
    """Book a figure or an answer from a phone call, or correct a booking."""
    from app.clients import entries
    from app.ledger import bookings

    parts = given(principal=principal, interest=interest, costs=costs, payments=payments)
    said = given(kind=kind, total=total, currency=currency, iban=iban, as_of=as_of, why=why)
    entry = filled_in(entries.Entry, said | parts)
    action, about = ("enter_booking", inquiry_id) if corrects is None else ("correct_booking", corrects)
    with changing(action, about) as (tx, outbox):
        if corrects is None:
            booked = entries.enter(tx, outbox, inquiry_id, entry, operator())
        elif bookings.get(tx, corrects)[0].inquiry_id == inquiry_id:
            booked = entries.correct(tx, outbox, corrects, entry, operator())
        else:
            raise BadInput("That booking is another inquiry's. Check both against `sortroom debts history`.")
    out.print(f"Booking {booked.id}: {_in_words(booked)}.")


@app.command()
def undo(booking_id: BookingId) -> None:
    """Withdraw a booking. A correction gives way to what it replaced."""
    from app.clients import entries

    with changing("undo_booking", booking_id) as (tx, outbox):
        booked = entries.undo(tx, outbox, booking_id, operator())
    out.print(f"Booking {booked.id}: {_in_words(booked)}.")


@app.command()
def add(
    reference: Reference,
    creditor: str,
    email: str | None = None,
    account: Account = None,
    representative: str | None = None,
    total: Amount = None,
    currency: str | None = None,
    why: Why = "",
    review: Annotated[
        UUID | None, typer.Option(help="A waiting reply, to be booked on the new debt.")
    ] = None,
    estimate: Amount = None,
    address: Annotated[str | None, typer.Option(help="The creditor's postal one.")] = None,
) -> None:
    """Add a debt that is on no list."""
    from app.clients import casework

    holder = _holder(creditor, email, account, representative)
    debt = filled_in(
        casework.NewDebt,
        holder | given(total=total, currency=currency, why=why, estimate=estimate, address=address),
    )
    with changing("add_debt", reference, may_match=True) as (tx, outbox):
        if review:
            from_it = casework.DebtFromALetter(client=reference, **dict(debt))
            resolution = casework.add_debt_from(tx, outbox, review, from_it, operator()).resolution
            added = resolution and resolution.claims[0].inquiry_id
        else:
            added = casework.add_debt(tx, outbox, reference, debt, operator()).id
    out.print(f"Added as inquiry {added}.")


@app.command()
def amend(
    inquiry_id: InquiryId,
    creditor: str | None = None,
    email: str | None = None,
    account: Account = None,
    representative: str | None = None,
    same_debt_as: Annotated[str | None, typer.Option(help="An inquiry; its own id to stand alone.")] = None,
    estimate: Amount = None,
) -> None:
    """Name a representative, correct the creditor's details, or say which inquiries are one debt."""
    from app.clients import casework

    holder = _holder(creditor, email, account, representative)
    changes = filled_in(casework.Changes, holder | given(same_debt_as=same_debt_as, estimate=estimate))
    with changing("amend_claim", inquiry_id, may_match=True) as (tx, outbox):
        casework.amend(tx, outbox, inquiry_id, changes, operator())
    out.print("Saved.")


@app.command()
def hand_over(
    inquiry_id: InquiryId,
    creditor: Annotated[str, typer.Argument(help="The new holder.")],
    email: str | None = None,
    account: Account = None,
    representative: str | None = None,
) -> None:
    """Put the buyer of a claim in the old holder's place."""
    from app.clients import casework

    holder = filled_in(casework.Holder, _holder(creditor, email, account, representative))
    with changing("hand_over_claim", inquiry_id, may_match=True) as (tx, outbox):
        casework.hand_over(tx, outbox, inquiry_id, holder, operator())
    out.print(plain(f"{creditor} now holds it."))


def _holder(
    creditor: str | None, email: str | None, account: str | None, representative: str | None
) -> dict[str, object]:
    return given(
        creditor_name=creditor,
        creditor_email=email,
        creditor_reference=account,
        representative=representative,
    )


@contextmanager
def changing(
    action: str, object_id: object, *, may_match: bool = False
) -> Iterator[tuple["sa.Connection", "Outbox"]]:
    from app.clients import casework
    from app.deliveries.outbox import Outbox

    with database() as db:
        with db.transaction() as tx:
            record(tx, action, object_id)
            yield tx, Outbox(load_settings())
        if may_match:
            with db.transaction() as tx:
                casework.read_again(tx)
    wake_a_worker()


def _in_words(entry: "Booking") -> str:
    return f"{entry.says}, as of {entry.as_of}" if entry.kind else "withdrawal"
