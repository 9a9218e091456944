"""Commands for the records: a client's details, the address book, and what is one debt."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated
from uuid import UUID

import typer

from app.cli import clients, debts
from app.cli.clients import Reference
from app.cli.common import (
    AsJson,
    database,
    filled_in,
    given,
    local_time,
    operator,
    out,
    plain,
    print_json,
    print_table,
    transaction,
)
from app.cli.debts import Day, InquiryId, changing
from app.errors import BadInput

if TYPE_CHECKING:
    import sqlalchemy as sa

    from app.clients.regrouping import Change, Regrouping

creditors_app = typer.Typer(help="The address book of creditors and their agents.", no_args_is_help=True)

Address = Annotated[str | None, typer.Option(help="Postal.")]


@clients.app.command("add")
def add_client(reference: Reference, name: str, address: Address = None, born: Day = None) -> None:
    """Add a client who is on no list."""
    from app.clients import register

    new = filled_in(
        register.NewClient, given(reference=reference, name=name, address=address, date_of_birth=born)
    )
    with changing("add_client", new.reference) as (tx, _):
        register.add(tx, new)
    out.print("Added.")


@clients.app.command("change")
def change_client(
    reference: Reference, name: str | None = None, address: Address = None, born: Day = None
) -> None:
    """Correct a client's name, address or date of birth."""
    from app.clients import renaming

    changes = filled_in(renaming.ClientChanges, given(name=name, address=address, date_of_birth=born))
    with changing("change_client", reference, may_match=True) as (tx, outbox):
        changed = renaming.change(tx, outbox, reference, changes)
    out.print("Saved." if changed.client == reference else f"Saved. The file is now {changed.client}.")


@creditors_app.command("list")
def list_creditors(
    words: Annotated[str, typer.Argument(help="Part of a name.")] = "", as_json: AsJson = False
) -> None:
    """List the address book."""
    from app.api.paging import MAX_PAGE_SIZE, walk
    from app.clients import creditors

    with database() as db:
        found = list(
            walk(db, lambda tx, last: creditors.page(tx, words, MAX_PAGE_SIZE, UUID(last) if last else None))
        )
    if as_json:
        print_json(*found)
    else:
        print_table(["Name", "Address", "Mail"], ((one.name, one.address, one.email) for one in found))


@creditors_app.command("add")
def add_creditor(
    name: str, address: Address = None, email: str | None = None, legal_representative: str | None = None
) -> None:
    """Add a creditor or an agent."""
    from app.clients import creditors

    new = filled_in(
        creditors.NewCreditor,
        given(name=name, address=address, email=email, legal_representative=legal_representative),
    )
    with changing("add_creditor", None) as (tx, _):
        creditors.add(tx, new)
    out.print("Added.")


@creditors_app.command("change")
def change_creditor(
    creditor: str,
    name: str | None = None,
    address: Address = None,
    email: str | None = None,
    legal_representative: str | None = None,
) -> None:
    """Correct the entry of this name."""
    from app.clients import creditors

    changes = filled_in(
        creditors.CreditorChanges,
        given(name=name, address=address, email=email, legal_representative=legal_representative),
    )
    with transaction() as tx:
        creditor_id = creditors.named(tx, creditor)
    with changing("change_creditor", creditor_id) as (tx, _):
        creditors.change(tx, creditor_id, changes)
    out.print("Saved.")


@debts.app.command()
def describe(
    inquiry_id: InquiryId,
    ground: str | None = None,
    title: str | None = None,
    security: str | None = None,
    related: Annotated[bool | None, typer.Option(help="The creditor is close to the client.")] = None,
    disputed: bool | None = None,
    interest_until: Day = None,
    agent_reference: Annotated[str | None, typer.Option(help="The representative's own.")] = None,
) -> None:
    """Show what the court's schedule asks about a debt, and set any of it."""
    from app.clients import details

    texts = given(ground=ground, title=title, security=security, interest_until=interest_until)
    changes = filled_in(
        details.DetailChanges,
        texts | given(agent_reference=agent_reference, is_related=related, is_disputed=disputed),
    )
    with _file_of("change_debt", inquiry_id) as (tx, file):
        now = details.change(tx, _debt(file, inquiry_id), changes)
    print_table(["Field", "Value"], now)


@debts.app.command()
def confirm(
    proposal_id: UUID,
    text: Annotated[str, typer.Option(help="In the place of the reply's own words.")] = "",
    dismiss: Annotated[bool, typer.Option("--dismiss", help="It is none.")] = False,
) -> None:
    """Enter a title or a security that a reply has mentioned."""
    from app.clients import details

    filled_in(details.DetailChanges, {"title": text})
    with changing("dismiss_proposal" if dismiss else "confirm_proposal", proposal_id) as (tx, _):
        details.settle(tx, proposal_id, is_right=not dismiss, text=text)
    out.print("Saved.")


@debts.app.command()
def merge(inquiry_id: InquiryId, other: InquiryId) -> None:
    """The two inquiries are about one debt. The first one's letters go to the other's."""
    with _file_of("merge_debt", inquiry_id) as (_, file):
        change = file.merge(_debt(file, inquiry_id), _debt(file, other))
    _say(change)


@debts.app.command()
def tell_apart(inquiry_id: InquiryId, other: InquiryId) -> None:
    """Say that a possible duplicate is none."""
    with _file_of("tell_debts_apart", inquiry_id) as (_, file):
        change = file.tell_apart(_debt(file, inquiry_id), _debt(file, other))
    _say(change)


@debts.app.command()
def split(inquiry_ids: list[str]) -> None:
    """Take these letters from their debt, and make them one of their own."""
    with _file_of("split_debt", inquiry_ids[0]) as (_, file):
        change = file.split(_debt(file, inquiry_ids[0]), inquiry_ids)
    _say(change)


@debts.app.command()
def remove(
    inquiry_id: InquiryId,
    only_inquiry: Annotated[
        bool, typer.Option("--only-inquiry", help="Keep the debt's other letters.")
    ] = False,
) -> None:
    """Take a mistaken debt out of the file."""
    with _file_of("remove_inquiry" if only_inquiry else "remove_debt", inquiry_id) as (_, file):
        change = (
            file.remove_inquiry(inquiry_id) if only_inquiry else file.remove_debt(_debt(file, inquiry_id))
        )
    _say(change)


@debts.app.command()
def changes(reference: Reference, as_json: AsJson = False) -> None:
    """List the merges, splits and removals in a client's file, the latest first."""
    from app.clients import file

    with transaction() as tx:
        found = file.open_as(tx, reference, operator()).changes
    if as_json:
        print_json(*found)
        return
    for one in found:
        undone = f", undone by {one.undone_by}" if one.undone_by else ""
        said = (
            f"{one.what} {', '.join(one.inquiry_ids)}: {one.changed_by}, {local_time(one.changed_at)}{undone}"
        )
        out.print(plain(f"{one.id}  {said}"), soft_wrap=True)


@debts.app.command()
def undo_change(change_id: UUID) -> None:
    """Undo a merge, a split or a removal."""
    from app.clients import regrouping

    with changing("undo_change", change_id, may_match=True) as (tx, outbox):
        regrouping.undo(tx, outbox, change_id, operator())
    out.print("Undone.")


@contextmanager
def _file_of(action: str, inquiry_id: str) -> Iterator[tuple["sa.Connection", "Regrouping"]]:
    from app.clients import register
    from app.clients.regrouping import Regrouping

    with changing(action, inquiry_id) as (tx, outbox):
        yield tx, Regrouping(tx, outbox, register.client_of(tx, inquiry_id), operator())


def _debt(file: "Regrouping", inquiry_id: str) -> UUID:
    if debt := file.files.debt_of(inquiry_id):
        return debt.id
    raise BadInput(
        f"{inquiry_id} is about no single debt in this file. Take an id from `sortroom clients show`."
    )


def _say(change: "Change") -> None:
    out.print(f"Saved. To undo it: sortroom debts undo-change {change.id}", soft_wrap=True)
