"""Commands that a deployment runs."""

from typing import Annotated

import typer

from app.cli.common import AsJson, load_settings, out, print_json


def worker(
    drain: Annotated[
        bool, typer.Option("--drain", help="Watch no source, and exit when the queue is empty.")
    ] = False,
    queues: Annotated[
        list[str] | None,
        typer.Option(
            "--queues",
            "-Q",
            help="Serve only these lanes: replies, scans, bulk, smtp, callback, zendesk, mongodb, letters.",
            show_default="all",
        ),
    ] = None,
    more: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")] = None,
) -> None:
    """Run jobs, CONCURRENT_JOBS at a time, until SIGTERM or Ctrl-C."""
    from app import logs
    from app.deliveries.alerts import MailAlerts
    from app.intake import watches
    from app.jobs import broker
    from app.jobs.shutdown import Shutdown
    from app.jobs.worker import service
    from app.kinds import job_kinds

    if more and not queues:
        raise typer.BadParameter("Name lanes after --queues.")
    # Apart by spaces, as `dramatiq` takes them, or by commas.
    lanes = " ".join([*(queues or ()), *(more or ())]).replace(",", " ").split()
    settings = load_settings()
    logs.configure(settings)
    shutdown = Shutdown(settings.shutdown_timeout)
    shutdown.install()
    wake_ups = broker.connect(settings)
    service.start(
        settings, wake_ups, shutdown, job_kinds(settings), MailAlerts(settings), queues=lanes, drain=drain
    )
    if not drain:
        watches.start(settings, wake_ups, shutdown)
    shutdown.wait()
    shutdown.run()


def migrate(as_json: AsJson = False) -> None:
    """Bring the database's schema up to date."""
    from app import db
    from app.schema import NewerSchema

    try:
        revision = db.migrate(load_settings().require_database())
        outcome = f"The schema is up to date (revision {revision})."
    except NewerSchema as newer:  # a rollback, or an old instance that restarts in the middle of a deploy
        revision, outcome = newer.revision, f"{newer} It was left as it is."
    if as_json:
        print_json({"revision": revision})
    else:
        out.print(outcome)
