"""The habits that all commands share."""

import getpass
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer
from rich import box
from rich.console import Console
from rich.table import Table

from app.errors import BadInput, explain

if TYPE_CHECKING:
    import sqlalchemy as sa
    from pydantic import BaseModel
    from rich.progress import Progress

    from app.db import Database
    from app.settings import Settings

Form = TypeVar("Form", bound="BaseModel")
WithModel = Annotated[
    bool,
    typer.Option("--model", help="Send the mail to the configured provider, and read it as a worker would."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, one object a line.")]
German = Annotated[bool, typer.Option("--german", help="For a German Excel: semicolons and decimal commas.")]

# No markup: brackets in a letter are text.
out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)

_CONTROL_CHARACTERS = dict.fromkeys([*range(10), *range(11, 32), *range(127, 160)], " ")


def load_settings() -> "Settings":
    from app import settings

    return settings.load()


@contextmanager
def database() -> Iterator["Database"]:
    from app.db import Database

    with closing(Database(load_settings().require_database(), connections=2)) as db:
        yield db


@contextmanager
def transaction() -> Iterator["sa.Connection"]:
    with database() as db, db.transaction() as tx:
        yield tx


def wake_a_worker() -> None:
    from redis import RedisError

    from app.jobs import broker
    from app.jobs.lanes import FIND_WORK

    with suppress(RedisError):  # the poller finds the work in any case
        broker.connect(load_settings()).wake([FIND_WORK])


def operator() -> str:
    """The name under which a change from the command line is recorded."""
    try:
        return f"cli:{getpass.getuser()}"
    except (KeyError, OSError):  # a container's user may have no name
        return "cli"


def record(tx: "sa.Connection", action: str, object_id: object = None) -> None:
    """Put a change into the audit log, under the action's name in the API."""
    from app.api.accounts import audit

    audit.record(tx, operator(), action, object_id)


def filled_in(form: type[Form], values: Mapping[str, object]) -> Form:
    """Check options as the API checks a request's body."""
    from pydantic import ValidationError

    try:
        return form.model_validate(values)
    except ValidationError as error:
        raise BadInput(explain(error.errors())) from None


def given(**options: object) -> dict[str, object]:
    return {name: value for name, value in options.items() if value is not None}


def local_time(moment: datetime | None) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M:%S}" if moment else ""


def counting_bar(*, redirect_stdout: bool = False) -> "Progress":
    """On standard error, if that is a terminal."""
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    return Progress(
        *columns, console=err, transient=True, redirect_stdout=redirect_stdout, disable=not err.is_terminal
    )


def plain(value: object) -> str:
    """Text that cannot steer the terminal."""
    return "" if value is None else str(value).translate(_CONTROL_CHARACTERS)


def print_json(*values: object) -> None:
    from pydantic_core import to_jsonable_python

    for value in values:
        print(json.dumps(to_jsonable_python(value), ensure_ascii=False), flush=True)


def print_table(heading: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """The first column is an id, and stays whole so that it can be copied. So do figures."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    cells = [list(row) for row in rows]
    for position, name in enumerate(heading):
        has_figures = any(isinstance(row[position], Decimal) for row in cells if row[position:])
        table.add_column(name, no_wrap=position == 0 or has_figures, overflow="fold")
    for row in cells:
        table.add_row(*map(plain, row))
    out.print(table)


def format_of(file: Path, *formats: str) -> str:
    if (suffix := file.suffix.lower().lstrip(".")) not in formats:
        raise BadInput(f"Name a file that ends in {' or '.join(f'.{one}' for one in formats)}.")
    return suffix


def read_file(file: Path, largest: int) -> bytes:
    try:
        with file.open("rb") as stream:
            content = stream.read(largest + 1)
    except OSError as error:
        raise BadInput(f"Cannot read {file}: {error.strerror}. Check its name.") from None
    if len(content) > largest:
        raise BadInput(f"{file} is larger than {largest // 2**20} MB. Give a smaller one.")
    return content


def read_text(file: Path) -> str:
    from app.formats import text

    content = read_file(file, 2**20)
    if content.startswith((b"PK\x03\x04", b"%PDF", b"{\\rtf", b"\xd0\xcf\x11\xe0")):
        raise BadInput(f"{file} is no plain text. Save it as a .txt file.")
    return text.decode(content)


def write_file(file: Path, chunks: Iterator[bytes]) -> None:
    first = next(chunks)  # an outage must not cost the user the file that was there
    try:
        with file.open("wb") as stream:
            stream.write(first)
            stream.writelines(chunks)
    except OSError as error:
        raise BadInput(f"Cannot write {file}: {error.strerror}. Choose another place.") from None
