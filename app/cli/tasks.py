"""Tasks and their deadlines."""

from typing import TYPE_CHECKING, Annotated
from uuid import UUID

import typer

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
    record,
    transaction,
    wake_a_worker,
)
from app.errors import BadInput

if TYPE_CHECKING:
    from app.ledger.tasks import Task

app = typer.Typer(help="Deadlines, what replies leave to do, and your own tasks.", no_args_is_help=True)

Client = Annotated[str | None, typer.Option(help="The client's reference.")]
Inquiry = Annotated[str | None, typer.Option(help="The inquiry's id.")]
Owner = Annotated[str | None, typer.Option(help="Who sees to it.")]
Due = Annotated[str | None, typer.Option(help="Set the date outright, as 2027-01-31.")]
ServedOn = Annotated[str | None, typer.Option(help="The day of service, from which Sortroom counts.")]
Runs = Annotated[str | None, typer.Option(help='From the day of service, such as "2 weeks" or "1 month".')]
Sort = Annotated[
    str | None,
    typer.Option(
        help="court_order, letter_of_claim, garnishment, enforcement, eviction, disconnection or other."
    ),
]


@app.command("list")
def list_(
    owner: Owner = None,
    urgent: Annotated[bool, typer.Option("--urgent", help="Only the urgent ones.")] = False,
    closed: Annotated[bool, typer.Option("--closed", help="The closed ones instead.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the open tasks: urgent ones first, then by due date."""
    from app.api.paging import MAX_PAGE_SIZE, walk
    from app.ledger import tasks

    with database() as db:
        found = list(
            walk(
                db,
                lambda tx, cursor: tasks.page(
                    tx,
                    MAX_PAGE_SIZE,
                    UUID(cursor) if cursor else None,
                    owner=owner,
                    urgent=urgent,
                    closed=closed,
                ),
            )
        )
    if as_json:
        print_json(*found)
    else:
        print_tasks(found)


def print_tasks(found: "list[Task]") -> None:
    for task in found:
        about = ", ".join(filter(None, (task.client_name, task.creditor_name, task.inquiry_id)))
        lines = (
            f"{task.id}  {'URGENT: ' if task.urgent else ''}{task.heading}",
            about or "No client is named.",
            task.quote and f'"{task.quote}"',
            task.due_in_words,
            task.owner and f"Owner: {task.owner}",
            task.note != task.title and task.note,
            task.closed_at and f"Closed by {task.closed_by}.",
        )
        out.print("\n  ".join(" ".join(plain(line).split()) for line in lines if line), soft_wrap=True)
    if not found:
        out.print("No tasks.")


@app.command()
def show(task_id: UUID, as_json: AsJson = False) -> None:
    """Show one task."""
    from app.ledger import tasks

    with transaction() as tx:
        _print(tasks.get(tx, task_id), as_json)


@app.command()
def add(
    title: Annotated[str, typer.Argument(help="What is to be done.")],
    note: Annotated[str | None, typer.Option(help="More about it.")] = None,
    client: Client = None,
    inquiry: Inquiry = None,
    owner: Owner = None,
    urgent: Sort = None,
    due: Due = None,
    served_on: ServedOn = None,
    period: Runs = None,
    as_json: AsJson = False,
) -> None:
    """Add a task of your own."""
    from app.clients import task_entries
    from app.deliveries.outbox import Outbox

    fields = given(title=title, note=note, client=client, inquiry_id=inquiry, owner=owner, urgent=urgent)
    new = filled_in(task_entries.NewTask, fields | _dates(due, served_on, period))
    with transaction() as tx:
        task = task_entries.add(tx, Outbox(load_settings()), new, operator())
        record(tx, "add_task", task.id)
    wake_a_worker()
    _print(task, as_json)


@app.command()
def change(
    task_id: UUID,
    served_on: ServedOn = None,
    period: Runs = None,
    due: Due = None,
    owner: Owner = None,
    client: Client = None,
    inquiry: Inquiry = None,
    urgent: Sort = None,
    title: Annotated[str | None, typer.Option(help="What is to be done.")] = None,
    as_json: AsJson = False,
) -> None:
    """Confirm the day of service, set the date or the owner, or name the client. "" empties a field."""
    from app.clients import task_entries
    from app.deliveries.outbox import Outbox

    fields = given(title=title, client=client, inquiry_id=inquiry, owner=owner, urgent=urgent)
    changes = filled_in(task_entries.TaskChanges, fields | _dates(due, served_on, period))
    with transaction() as tx:
        task = task_entries.change(tx, Outbox(load_settings()), task_id, changes)
        record(tx, "change_task", task_id)
    wake_a_worker()
    _print(task, as_json)


@app.command()
def close(task_id: UUID, note: Annotated[str, typer.Option(help="What was done.")] = "") -> None:
    """Close a task, which ends its reminders."""
    from app.ledger import tasks

    with transaction() as tx:
        tasks.close(tx, task_id, operator(), note)
        record(tx, "close_task", task_id)
    out.print("Closed.")


@app.command()
def reopen(task_id: UUID) -> None:
    """Open a closed task again."""
    from app.ledger import tasks

    with transaction() as tx:
        tasks.reopen(tx, task_id)
        record(tx, "reopen_task", task_id)
    out.print("Open again.")


@app.command()
def erase(
    task_id: UUID, yes: Annotated[bool, typer.Option("--yes", help="It cannot be undone.")] = False
) -> None:
    """Erase a task that a person made, with its alerts."""
    from app.clients import task_entries

    if not yes:
        raise BadInput("Nothing was erased. To erase this task for good, add --yes.")
    with transaction() as tx:
        task_entries.remove(tx, task_id)
        record(tx, "erase_task", task_id)
    out.print("Erased.")


def _dates(due: str | None, served_on: str | None, period: str | None) -> dict[str, object]:
    dates = given(due=due, served_on=served_on)
    if period is None:
        return dates
    count, _, unit = period.strip().lower().partition(" ")
    return dates | {"period": {"count": count, "unit": f"{unit.removesuffix('s')}s"} if count else None}


def _print(task: "Task", as_json: bool) -> None:
    if as_json:
        print_json(task)
    else:
        print_tasks([task])
