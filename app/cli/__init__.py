"""The `sortroom` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import io
import os
import sys

import typer

from app.cli import (
    articles,
    backup,
    clients,
    debts,
    doctor,
    evaluate,
    extract,
    follow_up,
    jobs,
    ledger,
    letters,
    local,
    plans,
    privacy,
    read,
    reconcile,
    records,
    send,
    service,
    stationery,
    tasks,
    users,
    zendesk,
)
from app.errors import SortroomError

app = typer.Typer(
    help="Reads creditors' replies for a debt-advice office, and books what is owed.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    local.demo,
    local.up,
    read.read,
    send.send,
    extract.extract,
    ledger.export,
    follow_up.reminders,
    privacy.retention,
    service.worker,
    service.migrate,
    backup.backup,
    backup.restore,
    doctor.doctor,
    reconcile.reconcile,
):
    app.command()(command)
app.command("eval")(evaluate.evaluate)
app.command("import")(ledger.import_)
for of_a_client in (
    privacy.export,
    privacy.erase,
    privacy.hold,
    privacy.release,
    privacy.mentions,
    privacy.link,
    plans.plan,
    stationery.authority,
):
    clients.app.command()(of_a_client)
for of_the_office in (stationery.template, stationery.letterhead):
    letters.app.command()(of_the_office)
app.add_typer(clients.app, name="clients")
app.add_typer(debts.app, name="debts")
app.add_typer(records.creditors_app, name="creditors")
app.add_typer(letters.app, name="letters")
app.add_typer(tasks.app, name="tasks")
app.add_typer(articles.app, name="articles")
app.add_typer(jobs.app, name="jobs")
app.add_typer(users.users_app, name="users")
app.add_typer(users.tokens_app, name="tokens")
app.add_typer(zendesk.app, name="zendesk")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # Names have umlauts, whatever the locale says.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app()
    except BrokenPipeError:  # piped into `head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except SortroomError as error:
        sys.exit(f"sortroom: {error}")
    except Exception as error:
        from app.db import outage

        if explained := outage(error):
            sys.exit(f"sortroom: {explained}")
        raise
