"""Commands for what letters are made from: templates, the letterhead, and a client's authority."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.clients import Reference
from app.cli.common import (
    AsJson,
    err,
    filled_in,
    given,
    operator,
    out,
    plain,
    print_json,
    print_table,
    read_file,
    read_text,
    record,
    transaction,
    write_file,
)
from app.cli.debts import changing
from app.cli.letters import Language, Purpose, TextFile
from app.errors import BadInput


def template(
    letter: Purpose,
    language: Annotated[str, typer.Argument(help="de or en.")],
    subject: str | None = None,
    text: TextFile = None,
    reset: Annotated[bool, typer.Option("--reset", help="Go back to Sortroom's own wording.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show a template, or change it. Its text alone goes to standard output."""
    from app.letters import drafts, templates

    which = filled_in(drafts.Wanted, {"letter": letter, "language": language})
    key = which.letter, which.language or "de"
    with transaction() as tx:
        found = templates.get(tx, *key)
        if reset:
            record(tx, "reset_template", "/".join(key))
            found = templates.reset(tx, *key)
        elif changes := given(subject=subject, text=text and read_text(text)):
            record(tx, "change_template", "/".join(key))
            wording = filled_in(templates.Wording, {"subject": found.subject, "text": found.text} | changes)
            found = templates.put(tx, *key, wording, operator())
    if as_json:
        print_json(found)
        return
    err.print(plain(f"Subject: {found.subject}\nFields: {', '.join(found.fields)}\n"))
    print(plain(found.text))


def letterhead(
    name: str | None = None,
    address: str | None = None,
    contact: str | None = None,
    footer: str | None = None,
    language: Language = None,
    layout: Annotated[str | None, typer.Option(help="din_5008 or uk.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show the letterhead, and set any of it."""
    from app.letters import letterhead

    changes = given(
        name=name, address=address, contact=contact, footer=footer, language=language, layout=layout
    )
    with transaction() as tx:
        found = letterhead.stored(tx)
        if changes:
            record(tx, "change_letterhead")
            found = letterhead.put(tx, filled_in(letterhead.Letterhead, dict(found) | changes))
    if as_json:
        print_json(found)
    else:
        print_table(["Field", "Value"], found)


def authority(
    reference: Reference,
    file: Annotated[Path | None, typer.Argument(help="The signed page, as a PDF, a scan or a photo.")] = None,
    save_as: Annotated[Path | None, typer.Option(help="Write the stored one to this PDF.")] = None,
    withdraw: Annotated[bool, typer.Option("--withdraw", help="Enclose it no more.")] = False,
) -> None:
    """Store the client's signed authority, which letters then enclose."""
    from app.letters import authorities

    if sum(map(bool, (file, save_as, withdraw))) != 1:
        raise BadInput("Give one of a file to store, --save-as and --withdraw.")
    if file:
        enclosure = authorities.prepared(read_file(file, authorities.LARGEST))
        with changing("store_authority", reference) as (tx, _):
            authorities.store(tx, reference, enclosure, operator())
    elif save_as:
        with changing("open_authority", reference) as (tx, _):
            write_file(save_as, iter([authorities.of_client(tx, reference)]))
    else:
        with changing("withdraw_authority", reference) as (tx, _):
            authorities.withdraw(tx, reference)
    out.print("Saved.")
