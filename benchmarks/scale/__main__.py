"""python -m benchmarks.scale [pages] [privacy] [lists] [--keep FOLDER]

Exits 1 if a target is missed. Seeding takes minutes and 6 GB of disk; `--keep` saves it for the next run.
"""

import argparse
import re
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, contextmanager
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote
from uuid import uuid4

import httpx2
from alembic import command

from app import db
from app.api.accounts import users
from app.api.accounts.model import Role
from app.local.postgres import Postgres
from benchmarks.deployment import deployment
from benchmarks.queue.stage import Spoilt, Stage, servers
from benchmarks.scale import lists, pages, seed
from tests.support.office import Office, a_statement
from tests.support.people import PASSWORD, submit
from tests.support.redis_server import RedisServer

PARTS = ("pages", "privacy", "lists")
RELEASED = "0014"
UNREAD = 2000
# Per row. The margin is for noise, and for indexes that no longer fit in PostgreSQL's buffers.
MOST_GROWTH = 1.25


def upgrade(stage: Stage) -> None:
    """From the released schema, while asking again and again for the locks that a webhook takes."""
    [(revision,)] = stage.sql("SELECT version_num FROM alembic_version")
    if revision < RELEASED:
        command.upgrade(db.alembic_config(stage.database_url), RELEASED)
    began, longest = time.perf_counter(), 0.0
    with ThreadPoolExecutor() as pool:
        migration = pool.submit(db.migrate, stage.database_url)
        while wait([migration], timeout=0.05).not_done:
            asked = time.perf_counter()
            stage.sql("BEGIN; LOCK jobs, job_events, job_files IN ROW EXCLUSIVE MODE; COMMIT")
            longest = max(longest, time.perf_counter() - asked)
        migration.result()
    took = time.perf_counter() - began
    print(f"Migrating took {took:.0f} s, and held up webhooks for {longest:.1f} s.", file=sys.stderr)


@contextmanager
def bureau(folder: Path) -> Iterator[Stage]:
    with Postgres(folder / "postgres") as postgres, RedisServer(folder / "redis") as redis:
        stage = Stage(postgres.url, redis.url, folder)
        if not (seeded := folder / "seeded").exists():
            print("Seeding.", file=sys.stderr)
            stage.sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
            seed.fill(postgres.url)
            stage.sql("VACUUM ANALYZE")
            seeded.touch()
        upgrade(stage)
        stage.sql("VACUUM")
        stage.sql("CHECKPOINT")
        yield stage


@contextmanager
def signed_in(stage: Stage) -> Iterator[Office]:
    with closing(db.Database(stage.database_url, is_patient=True)) as database, database.transaction() as tx:
        name = users.add(tx, uuid4().hex, Role.ADMINISTRATOR, PASSWORD).name
    with deployment(stage.database_url, stage.redis_url, stage.folder) as processes:
        _, office = processes.web()
        submit(office.client, name)
        yield office


def time_pages(stage: Stage, person: httpx2.Client, only: str, repeats: int) -> bool:
    print(
        "| route | cases | slowest case: median, ms | its slowest repeat | its query | slowest first call |"
    )
    print("| --- " * 6 + "|")
    every = []
    for route, group in groupby(pages.measure(stage, person, only, repeats), lambda timing: timing.route):
        every += (timings := list(group))
        worst, first = max(timings, key=lambda one: one.median_ms), max(one.first_ms for one in timings)
        figures = (
            f"{worst.median_ms:.0f} | {worst.slowest_ms:.0f} | {worst.url.partition('?')[2]} | {first:.0f}"
        )
        print(f"| {route} | {len(timings)} | {figures} |", flush=True)
    missed = [one for one in every if one.slowest_ms > pages.TARGET_MS]
    print(f"\n{len(missed)} of {len(every)} cases took over {pages.TARGET_MS} ms in some repeat.")
    for one in missed:
        print(f"  {one.url}: median {one.median_ms:.0f}, at most {one.slowest_ms:.0f}")
    return not missed


def time_privacy(stage: Stage, office: Office) -> None:
    """It erases the client, so each run has another. Other clients' replies wait unread meanwhile."""
    for number in range(UNREAD):
        office.receive(a_statement(number=number))
    [(client,)] = stage.sql("SELECT client FROM inquiries GROUP BY 1 HAVING count(*) = 8 ORDER BY 1 LIMIT 1")
    path = f"/clients/{quote(client, safe='')}"
    print("\n| action | ms | answer |\n| --- | --- | --- |")
    for action, method, url, body in (
        ("export a schedule", "GET", f"{path}/schedule", None),
        ("export a client", "GET", f"{path}/data", None),
        ("count what an erasure removes", "GET", f"{path}/erasure", None),
        ("erase the client", "POST", f"{path}/erasure", {"confirm": client}),
        ("retention with nothing due", "POST", "/retention", None),
    ):
        began = time.perf_counter()
        answer = office.request(method, url, json=body).raise_for_status()
        took = (time.perf_counter() - began) * 1000
        counts = (
            f"{len(answer.content)} bytes"
            if "export" in action
            else re.findall(r'"(\w+)":(\d+)', answer.text)
        )
        print(f"| {action} | {took:.0f} | {counts} |", flush=True)
    if stage.sql(f"SELECT FROM inquiries WHERE client = '{client}'"):
        raise Spoilt("The client was not erased.")


def time_lists() -> bool:
    few, many = lists.SIZES
    print(f"\n| | {few:,} rows, s | {many:,} rows, s | growth for each row |\n| --- | --- | --- | --- |")
    growths = []
    with servers() as stage:
        for form in lists.FORMATS:
            short, long = (lists.trial(stage, form, size) for size in lists.SIZES)
            for name in short:
                growths.append(long[name] / many / (short[name] / few))
                print(
                    f"| {name}, {form} | {short[name]:.1f} | {long[name]:.1f} | {growths[-1]:.2f} |",
                    flush=True,
                )
    return max(growths) <= MOST_GROWTH


def main() -> bool:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("parts", nargs="*", choices=[*PARTS, []])
    parser.add_argument("--keep", type=Path, help="a folder for the seeded database")
    parser.add_argument("--only", default="", help="only the routes that have this in their path")
    parser.add_argument("--repeats", type=int, default=pages.REPEATS)
    given = parser.parse_args()
    parts, met = given.parts or PARTS, []

    if {"pages", "privacy"} & set(parts):
        with ExitStack() as stack:
            folder = given.keep or Path(stack.enter_context(TemporaryDirectory(prefix="sortroom-benchmark-")))
            stage = stack.enter_context(bureau(folder.resolve()))
            office = stack.enter_context(signed_in(stage))
            if "pages" in parts:
                met.append(time_pages(stage, office.client, given.only, given.repeats))
            if "privacy" in parts:
                time_privacy(stage, office)
    if "lists" in parts:
        met.append(time_lists())
    return all(met)


if __name__ == "__main__":
    sys.exit(not main())
