"""Data protection: export, erasure, holds and retention."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from uuid import UUID

import typer

from app.cli.clients import Reference
from app.cli.common import (
    AsJson,
    database,
    format_of,
    load_settings,
    operator,
    out,
    plain,
    print_json,
    record,
    transaction,
    wake_a_worker,
    write_file,
)
from app.errors import BadInput

if TYPE_CHECKING:
    from app.privacy.erasure import Erasure
    from app.privacy.finding import Item

_IF_THEIRS = "If one is theirs: `sortroom jobs erase ID --yes`, or link a reply with `sortroom clients link`."


def export(reference: Reference, file: Annotated[Path, typer.Argument(help="A .zip file.")]) -> None:
    """Write all that is held on a client, with nothing of another's."""
    from app.privacy import disclosure

    format_of(file, "zip")
    with database() as db:
        write_file(file, disclosure.export(db, reference, operator()))
    out.print("Mail that only mentions the client is left out. `sortroom clients mentions` lists it.")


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
    if report.letters:
        out.print(f"The office's own letters and drafts: {report.letters}.")
    if report.tasks:
        out.print(f"Tasks: {report.tasks}, of which open deadlines: {report.open_deadlines}.")
    for task_id in report.tasks_that_mention:
        out.print(f"A task mentions the client, and stays: sortroom tasks show {task_id}", soft_wrap=True)
    if report.mongodb_queued:
        out.print("A worker removes the copies in MongoDB.")
    if report.unread_replies:
        out.print(f"Unread replies, whose attachments could not be searched: {report.unread_replies}.")
    _show_mail("These go:" if report.dry_run else "These are gone:", [*report.mail, *report.shared_mail])
    _show_mail(f"These only mention the client, and stay. {_IF_THEIRS}", report.mentions)


def _show_mail(heading: str, items: "list[Item]") -> None:
    if items:
        out.print(heading, soft_wrap=True)
    for one in items:
        out.print(
            plain(f"  {one.received_at:%Y-%m-%d}  {one.subject or '(no subject)'}  {one.link}"),
            soft_wrap=True,
        )


def mentions(reference: Reference, as_json: AsJson = False) -> None:
    """List the mail that only mentions a client, and so is in no export or erasure."""
    from app.privacy import disclosure

    with transaction() as tx:
        found = disclosure.mentions_of(tx, load_settings(), reference, operator())
    if as_json:
        print_json(*found)
    elif found:
        _show_mail(f"These only mention the client. {_IF_THEIRS}", found)
    else:
        out.print("No mail only mentions the client.")


def link(
    reference: Reference,
    job_id: UUID,
    undo: Annotated[bool, typer.Option("--undo", help="Take the link back.")] = False,
) -> None:
    """Say that a mail is this client's. Their export and erasure then take it."""
    from app.clients import mentions

    with transaction() as tx:
        if undo:
            mentions.unlink(tx, job_id, reference)
        else:
            mentions.link(tx, job_id, reference)
        record(tx, "unlink_reply" if undo else "link_reply", job_id)
    out.print("Saved.")


def hold(reference: Reference, why: Annotated[str, typer.Option(help="Why the file must be kept.")]) -> None:
    """Keep a file from erasure, and its mail from expiry."""
    from app.clients import register

    with transaction() as tx:
        register.hold(tx, reference, why, operator())
        record(tx, "hold_client", reference)
    out.print("The file is held.")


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
        counts += f", tasks {report.tasks}" if report.tasks else ""
        out.print(f"{'Due' if dry_run else 'Removed'}: {counts}. Kept by a hold: {report.held}.")
