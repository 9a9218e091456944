"""Commands for the letters that the office sends."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from uuid import UUID

import typer

from app.cli.common import (
    AsJson,
    database,
    err,
    filled_in,
    format_of,
    given,
    load_settings,
    operator,
    out,
    plain,
    print_json,
    read_text,
    record,
    transaction,
    write_file,
)
from app.cli.debts import changing
from app.errors import BadInput

if TYPE_CHECKING:
    from app.letters.model import Letter

app = typer.Typer(help="Draft, release and print letters to creditors.", no_args_is_help=True)

Purpose = Annotated[
    str,
    typer.Argument(
        help="claim_request, reminder, settlement_offer, offer_reminder, breakdown_request or authority."
    ),
]
Client = Annotated[str | None, typer.Option(help="Only the client with this reference.")]
Language = Annotated[str | None, typer.Option(help="de or en.")]
TextFile = Annotated[Path | None, typer.Option("--text", help="A file with the new text.")]


@app.command()
def draft(
    letter: Purpose,
    reference: Annotated[
        str | None, typer.Argument(help="The client. Reminders can be for everyone.")
    ] = None,
    inquiry: Annotated[
        list[str] | None, typer.Option(help="Only this one's debt, even if it has had the letter.")
    ] = None,
    language: Language = None,
    days: Annotated[int | None, typer.Option(help="Remind only those who have had this long.")] = None,
    as_json: AsJson = False,
) -> None:
    """Draft a letter to each creditor that needs it. Nothing goes out yet."""
    from app.clients import file
    from app.letters import drafts

    wanted = filled_in(drafts.Wanted, given(letter=letter, language=language, days=days))
    if reference:
        with changing("draft_letters", reference) as (tx, outbox):
            if inquiry:
                wanted.debt_ids = [one.id for one in map(file.load(tx, reference).debt_of, inquiry)]
            drafted = drafts.refuse_if_all_stopped(
                drafts.draft(tx, outbox.settings, reference, wanted, operator())
            )
    elif letter == "reminder" and not inquiry:
        with database() as db:
            with db.statements() as connection:
                record(connection, "draft_reminders")
            drafted = drafts.remind_all(db, load_settings(), wanted, operator())
    else:
        raise BadInput("Name the client by their reference. Only reminders are drafted for everyone.")
    _list(drafted.items, as_json)
    for one in drafted.stopped:
        err.print(plain(f"Not drafted for {one.creditor_name} ({one.client}): {one.detail}"), soft_wrap=True)
    if drafted.has_more:
        err.print("More are due. Release these, and draft again.")
    if drafted.items and not as_json:
        out.print("Read them with `sortroom letters show ID...`, and release them with `send`.")
    raise typer.Exit(bool(drafted.stopped))


@app.command("list")
def list_(
    client: Client = None,
    state: Annotated[
        str | None, typer.Option(help="draft, queued, to_print, sent, undelivered or cancelled.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List drafts, and the letters that have gone out."""
    from app.api.paging import MAX_PAGE_SIZE, walk
    from app.clients import register
    from app.letters import store
    from app.letters.model import State

    if state not in (None, *State):
        raise BadInput(f"--state: give one of {', '.join(State)}.")
    wanted = State(state) if state else None
    with database() as db:
        if client:
            with db.transaction() as tx:
                record(tx, "list_letters", register.person(tx, client).client)
                found = [one for one in store.of_client(tx, client) if wanted in (None, one.state)]
        else:
            found = list(
                walk(db, lambda tx, last: store.page(tx, wanted, MAX_PAGE_SIZE, UUID(last) if last else None))
            )
    _list(found, as_json)


@app.command()
def show(ids: list[UUID], as_json: AsJson = False) -> None:
    """Show these letters in full."""
    from app.letters import store

    with transaction() as tx:
        found = store.by_id(tx, ids)
        for client in {one.client for one in found}:
            record(tx, "open_letter", client)
    if as_json:
        print_json(*found)
        return
    for one in found:
        out.rule(f"{one.id}, {one.state}")
        head = [f"To: {one.recipient}, {one.to or one.address}", f"Subject: {one.subject}"]
        remarks = [f"! {remark}" for remark in (*one.notes, one.refusal) if remark]
        out.print(plain("\n".join([*head, *remarks, "", one.text])))


@app.command()
def edit(
    letter_id: UUID,
    subject: str | None = None,
    text: TextFile = None,
    to: Annotated[str | None, typer.Option(help="A mail address, or empty for paper.")] = None,
    address: Annotated[str | None, typer.Option(help="Postal.")] = None,
) -> None:
    """Change a draft."""
    from app.letters import drafts

    changes = filled_in(
        drafts.Changes, given(subject=subject, text=text and read_text(text), to=to, address=address)
    )
    with changing("edit_draft", letter_id) as (tx, outbox):
        drafts.edit(tx, outbox.settings, letter_id, changes, operator())
    out.print("Saved.")


@app.command()
def discard(ids: list[UUID]) -> None:
    """Throw drafts away."""
    from app.letters import drafts

    for letter_id in ids:
        with changing("discard_draft", letter_id) as (tx, _):
            drafts.discard(tx, letter_id)
    out.print("Discarded.")


@app.command()
def send(ids: list[UUID], as_json: AsJson = False) -> None:
    """Release these drafts, all or none. A worker sends the mail."""
    from app.letters import releasing

    with changing("send_letters", None) as (tx, outbox):
        released = releasing.release(tx, outbox, ids, operator())
    _list(released, as_json)
    if not as_json and any(one.state == "to_print" for one in released):
        out.print("Some go on paper: `sortroom letters print letters.pdf`.")


@app.command()
def cancel(letter_id: UUID) -> None:
    """Hold back a released letter that still waits to be sent or printed."""
    from app.letters import releasing

    with changing("cancel_letter", letter_id) as (tx, _):
        releasing.cancel(tx, letter_id, operator())
    out.print("Cancelled.")


@app.command("print")
def print_(
    file: Annotated[Path, typer.Argument(help="A .pdf file.")],
    client: Client = None,
    both_sides: Annotated[bool, typer.Option("--both-sides", help="Keep two letters off one sheet.")] = False,
) -> None:
    """Write one PDF of the letters that wait to be printed."""
    from app.letters import copies

    format_of(file, "pdf")
    with database() as db:
        with db.statements() as connection:
            ids = [one.id for one in copies.to_print(connection, client)]
        write_file(file, iter([copies.for_printing(db, ids, client, operator(), both_sides=both_sides)]))
    out.print(f"Once they are in the post: sortroom letters posted {' '.join(map(str, ids))}", soft_wrap=True)


@app.command()
def posted(ids: list[UUID]) -> None:
    """Say that these printed letters are in the post."""
    from app.letters import copies

    with changing("mark_letters_posted", None) as (tx, _):
        copies.mark_posted(tx, ids)
    out.print("Saved.")


@app.command()
def copy(letter_id: UUID, folder: Annotated[Path, typer.Argument()] = Path()) -> None:
    """Write a letter's exact copy, or a draft's preview, into a folder."""
    from app.letters import copies

    with database() as db:
        found = copies.of(db, load_settings(), letter_id, operator())
    write_file(folder / found.name, iter([found.content]))
    out.print(plain(folder / found.name), soft_wrap=True)


def _list(letters: list["Letter"], as_json: bool) -> None:
    if as_json:
        print_json(*letters)
    elif letters:
        for one in letters:
            out.print(
                plain(f"{one.id}  {one.state}  {one.letter} to {one.recipient} ({one.client})"),
                soft_wrap=True,
            )
    else:
        out.print("There is none.")
