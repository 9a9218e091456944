"""`sortroom doctor`."""

import typer
from rich.table import Table
from rich.text import Text

from app.cli.common import AsJson, err, load_settings, out, plain, print_json

_COLOURS = {"ok": "green", "warning": "yellow", "problem": "bold red", "off": "dim"}


def doctor(as_json: AsJson = False) -> None:
    """Check every part that is configured, and say what to fix. Exits 1 on a problem."""
    from app import checks

    with err.status("Checking"):
        findings = list(checks.run(load_settings()))
    if as_json:
        print_json(*findings)
    else:
        table = Table.grid(padding=(0, 2))
        for finding in findings:
            table.add_row(finding.part, Text(finding.state, _COLOURS[finding.state]), plain(finding.detail))
        out.print(table)
    raise typer.Exit(1 if any(finding.state == "problem" for finding in findings) else 0)
