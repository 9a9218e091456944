"""Commands that bring their own servers."""

import signal
from pathlib import Path
from typing import Annotated

import typer


def up(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    data_dir: Annotated[
        Path | None,
        typer.Option(help="Holds the database and the secrets.", show_default="your user's data folder"),
    ] = None,
) -> None:
    """Run web and worker on this machine, with a private PostgreSQL unless DATABASE_URL is set."""
    from app.local.up import run

    tidy_up_when_terminated()
    run(host, port, data_dir)


def demo() -> None:
    """Post sample replies to a throwaway Sortroom, and show what it booked."""
    from app.local.demo.show import run

    tidy_up_when_terminated()
    run()


def tidy_up_when_terminated() -> None:
    """A closed terminal, or SIGTERM before the shutdown has taken over, unwinds as Ctrl-C does."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
