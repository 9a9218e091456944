"""A client's file and schedule."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.common import (
    AsJson,
    German,
    database,
    err,
    format_of,
    operator,
    out,
    plain,
    print_json,
    print_table,
    transaction,
    write_file,
)
from app.cli.tasks import print_tasks

if TYPE_CHECKING:
    from app.clients.model import Count, File, Tally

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
    born = f"born {file.date_of_birth}" if file.date_of_birth else None
    if about := [*(f"formerly {name}" for name in file.earlier_names), *filter(None, (born, file.address))]:
        out.print(plain(", ".join(about)))
    out.print(f"Stage: {file.progress.stage}. Next: {file.progress.next_step.replace('_', ' ')}.")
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
    rows += [
        (
            "",
            "Sum, provisional" if one.is_provisional else "Sum",
            "",
            f"{one.total:,} {one.currency}",
            None,
            None,
        )
        for one in file.sums
    ]
    print_table(["Inquiry", "Creditor", "Reference", "Total", "Share", "As of"], rows)
    for one, other in file.duplicates():
        both = shlex.join([one.inquiry_id, other.inquiry_id])
        out.print(plain(f"May be one debt: sortroom debts merge {both}, or tell-apart."), soft_wrap=True)
    for proposal in (proposal for debt in file.debts for proposal in debt.proposals):
        out.print(plain(f'{proposal.inquiry_id} may have a {proposal.field}: "{proposal.quote}"'))
        out.print(f"  sortroom debts confirm {proposal.id} [--dismiss]", soft_wrap=True)
    for letter in sorted({letter for debt in file.debts for letter in debt.follow_ups}):
        command = shlex.join(["sortroom", "letters", "draft", letter, file.client])
        out.print(plain(f"A reply calls for a follow-up: {command}"), soft_wrap=True)
    if open_tasks := [one for one in file.tasks if not one.closed_at]:
        out.print("\nOpen tasks:")
        print_tasks(open_tasks)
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
    heads, by_sums = said[tally.in_court.majority_by_heads], said[tally.in_court.majority_by_sums]
    out.print(f"In court, where silence is consent: more than half by heads: {heads}; by sums: {by_sums}.")


@app.command()
def schedule(
    reference: Reference,
    file: Annotated[
        Path, typer.Argument(help="A .xlsx or .csv, a .pdf for the court, or a .zip with the originals.")
    ],
    german: German = False,
) -> None:
    """Write the creditor schedule."""
    from app.clients.exports import archive, gaps, schedule, sharing
    from app.spreadsheets import Format, language_of

    form = format_of(file, "xlsx", "csv", "zip", "pdf")
    with database() as db:
        with db.transaction() as tx:
            found = sharing.file_to_send(tx, reference, operator(), "export_schedule")
        if form == "zip":
            write_file(file, archive.with_schedule(db, found, language_of(german)))
        elif form == "pdf":
            write_file(file, schedule.for_the_court(found, language_of(german)))
        else:
            write_file(file, schedule.export(found, Format(form), language_of(german)))
    if lacking := gaps.of(found):
        err.print(f"Still missing for the court: {len(lacking)}. The PDF and the XLSX list what.")
