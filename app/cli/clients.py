"""A client's file, its schedule, and data protection."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.common import (
    AsJson,
    German,
    database,
    format_of,
    load_settings,
    operator,
    out,
    plain,
    print_json,
    print_table,
    record,
    transaction,
    wake_a_worker,
    write_file,
)
from app.errors import BadInput

if TYPE_CHECKING:
    from app.clients.model import Count, File, Tally
    from app.privacy.erasure import Erasure

app = typer.Typer(help="A client's debts, schedule and data.", no_args_is_help=True)

Reference = Annotated[str, typer.Argument(help="The client's `client_reference`.")]


@app.command("list")
def list_(
    words: Annotated[str, typer.Argument(help="Part of a name or reference.")] = "", as_json: AsJson = False
) -> None:
    """List the clients."""
    from app.api.paging import MAX_PAGE_SIZE, walk
    from app.clients import register

    with database() as db:
        found = list(
            walk(db, lambda connection, cursor: register.page(connection, words, MAX_PAGE_SIZE, cursor))
        )
    if as_json:
        print_json(*found)
    else:
        rows = ((one.client, one.name, one.inquiries, "held" if one.is_held else "") for one in found)
        print_table(["Reference", "Name", "Inquiries", ""], rows)


@app.command()
def show(reference: Reference, as_json: AsJson = False) -> None:
    """Show each debt, the sums, and how the creditors stand on an offer."""
    from app.clients import file

    with transaction() as tx:
        found = file.open_as(tx, reference, operator())
    (print_json if as_json else _show_file)(found)


def _show_file(file: "File") -> None:
    out.print(plain(f"{file.name} {file.reference}" + (f", held: {file.hold.why}" if file.hold else "")))
    rows = [
        (
            debt.inquiry_id,
            debt.creditor_name + (f", by {debt.representative}" if debt.representative else ""),
            debt.creditor_reference,
            "no figure yet" if debt.total is None else f"{debt.total:,} {debt.currency}",
            None if debt.share is None else f"{debt.share}%",
            debt.as_of,
        )
        for debt in file.debts
    ]
    rows += [("", "Sum", "", f"{one.total:,} {one.currency}", None, None) for one in file.sums]
    print_table(["Inquiry", "Creditor", "Reference", "Total", "Share", "As of"], rows)
    if file.tally:
        _show_tally(file.tally)


def _show_tally(tally: "Tally") -> None:
    def sums(count: "Count") -> str:
        return ", ".join(f"{total:,} {currency}" for currency, total in count.sums.items())

    out.print()
    print_table(
        ["Answer", "Creditor", "Claims"],
        ((one.answer, one.creditor_name, sums(one)) for one in tally.creditors),
    )
    out.print()
    print_table(
        ["Answer", "Heads", "Claims"], ((name, one.heads, sums(one)) for name, one in tally.counts.items())
    )
    if tally.is_agreed:
        out.print("Every creditor agrees.")
    else:
        out.print("Not agreed: out of court every creditor must accept.")
    said = {True: "yes", False: "no", None: "cannot be told"}
    heads, by_sums = said[tally.majority_by_heads], said[tally.majority_by_sums]
    out.print(f"Only a forecast: more than half have accepted by heads: {heads}; by sums: {by_sums}.")


@app.command()
def schedule(
    reference: Reference,
    file: Annotated[Path, typer.Argument(help="A .xlsx or .csv file, or a .zip with the originals too.")],
    german: German = False,
) -> None:
    """Write the creditor schedule."""
    from app.clients import archive, schedule, sharing
    from app.ledger.export import Format, language_of

    form = format_of(file, "xlsx", "csv", "zip")
    with database() as db:
        with db.transaction() as tx:
            found = sharing.file_to_send(tx, reference, operator(), "export_schedule")
        if form == "zip":
            write_file(file, archive.with_schedule(db, found, language_of(german)))
        else:
            write_file(file, schedule.export(found, Format(form), language_of(german)))


@app.command()
def export(reference: Reference, file: Annotated[Path, typer.Argument(help="A .zip file.")]) -> None:
    """Write all that is held on a client, with nothing of another's."""
    from app.privacy import disclosure

    format_of(file, "zip")
    with database() as db:
        write_file(file, disclosure.export(db, reference, operator()))


@app.command()
def erase(
    reference: Reference,
    yes: Annotated[bool, typer.Option("--yes", help="Erase. Without it, only show what would go.")] = False,
    as_json: AsJson = False,
) -> None:
    """Erase a client everywhere. It cannot be undone."""
    from app.deliveries.outbox import Outbox
    from app.privacy import erasure

    with transaction() as tx:
        record(tx, "erase_client" if yes else "preview_erasure", reference)
        report = erasure.erase(tx, Outbox(load_settings()), reference, dry_run=not yes)
    wake_a_worker()
    (print_json if as_json else _show_erasure)(report)
    if not yes:
        raise BadInput("Nothing was erased. To erase all this for good, add --yes.")


def _show_erasure(report: "Erasure") -> None:
    counts = f"inquiries {report.inquiries}, bookings {report.bookings}, replies {report.replies}"
    out.print(f"{'To erase' if report.dry_run else 'Erased'}: {counts}.")
    if report.shared_replies:
        out.print(
            f"Originals shared with another client, who keeps figures and quotes: {report.shared_replies}."
        )
    if report.mongodb_queued:
        out.print("A worker removes the copies in MongoDB.")
    if report.unread_replies:
        out.print(f"Unread replies, whose attachments could not be searched: {report.unread_replies}.")
    for job_id in report.left_for_a_person:
        out.print(
            f"May be about this client, and stays. If it is: sortroom jobs erase {job_id} --yes",
            soft_wrap=True,
        )


@app.command()
def hold(reference: Reference, why: Annotated[str, typer.Option(help="Why the file must be kept.")]) -> None:
    """Keep a file from erasure, and its mail from expiry."""
    from app.clients import register

    with transaction() as tx:
        register.hold(tx, reference, why, operator())
        record(tx, "hold_client", reference)
    out.print("The file is held.")


@app.command()
def release(reference: Reference) -> None:
    """Lift a hold."""
    from app.clients import register

    with transaction() as tx:
        register.release(tx, reference)
        record(tx, "release_client", reference)
    out.print("The hold is lifted.")


def retention(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what is due; remove nothing.")] = False,
    as_json: AsJson = False,
) -> None:
    """Remove now what has expired. A worker does so by itself every six hours."""
    from app.privacy.retention import expire

    with database() as db:
        if not dry_run:
            with db.statements() as connection:
                record(connection, "apply_retention")
        report = expire(db, load_settings(), dry_run=dry_run)
    if as_json:
        print_json(report)
    else:
        counts = (
            f"ignored mail {report.ignored_mail}, payloads {report.payloads}, originals {report.originals}"
        )
        out.print(f"{'Due' if dry_run else 'Removed'}: {counts}. Kept by a hold: {report.held}.")
