"""The results and the machine that gave them, as data and as tables."""

import os
import platform
from dataclasses import asdict
from importlib.metadata import distributions
from typing import Any

import psutil
import redis
from rich import box
from rich.console import Console
from rich.table import Table

from benchmarks.queue.figures import Rounds, Target
from benchmarks.queue.stage import Stage

_PACKAGES = {"celery", "dramatiq", "fastapi", "pgqueuer", "procrastinate", "psycopg", "sqlalchemy", "uvicorn"}

Results = dict[str, tuple[Rounds, list[Target]]]


def machine(stage: Stage) -> dict[str, str]:
    with redis.Redis.from_url(stage.redis_url) as client:
        info = client.info("server")
    server = info.get("server_name", "redis")
    installed = {package.name.lower(): package.version for package in distributions()}
    return {
        "system": platform.platform(),
        "cores": str(os.cpu_count()),
        "memory": f"{psutil.virtual_memory().total / 2**30:.0f} GB",
        "load before": f"{os.getloadavg()[0]:.1f}",
        "python": platform.python_version(),
        "postgresql": stage.sql("SHOW server_version")[0][0],
        server: str(info[f"{server}_version"]),
    } | {name: installed[name] for name in sorted(_PACKAGES & installed.keys())}


def as_data(results: Results) -> dict[str, Any]:
    return {
        scenario: {
            "figures": {
                name: {
                    unit: {"median": rounds.median(name, unit), "runs": runs} for unit, runs in units.items()
                }
                for name, units in rounds.samples.items()
            },
            "targets": [asdict(target) | {"met": target.is_met} for target in targets],
        }
        for scenario, (rounds, targets) in results.items()
    }


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def show(results: Results, facts: dict[str, str]) -> None:
    figures = Table("scenario", "contender", "unit", "median", "range", box=box.SIMPLE)
    verdicts = Table("scenario", "measure", "value", "target", "met", box=box.SIMPLE)
    for scenario, (rounds, targets) in results.items():
        for name, units in rounds.samples.items():
            for unit, runs in units.items():
                spread = f"{_number(min(runs))} to {_number(max(runs))}"
                figures.add_row(scenario, name, unit, _number(rounds.median(name, unit)), spread)
        for target in targets:
            goal, met = f"{target.must_be} {target.bound:g}", "yes" if target.is_met else "NO"
            verdicts.add_row(scenario, target.name, _number(target.value), goal, met)
    console = Console(width=110, highlight=False)
    for table in (figures, verdicts):
        if table.rows:
            console.print(table)
    console.print(", ".join(f"{name} {value}" for name, value in facts.items()))
