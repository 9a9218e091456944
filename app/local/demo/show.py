"""Start the stack, post the samples, take a client through a whole case, and print what came of both."""

import csv
import sys
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic_settings import PydanticBaseSettingsSource
from rich.console import Console

from app.api.accounts import first_link
from app.db import Database
from app.errors import Unavailable
from app.jobs.shutdown import Shutdown
from app.local import credentials, stack
from app.local.demo import post_box
from app.local.demo.case import Case
from app.local.demo.client import Client
from app.local.demo.report import report
from app.local.postgres import Postgres
from app.reading.model import Reading
from app.settings import Settings

SAMPLES = Path(__file__).with_name("samples")
INQUIRIES = SAMPLES / "inquiries.csv"
_OFFICE: dict[str, Any] = {
    "log_level": "warning",
    "office_name": "Schuldnerberatung am Markt",
    "reply_address": "post@office.example",
    "admin_email": "admin@office.example",
    "smtp_host": "127.0.0.1",
    "smtp_tls": "off",
    "booking_notices": "off",
}


class _SealedSettings(Settings):
    """Deaf to the environment, so that no sample reaches the user's database, mail server or model."""

    @classmethod
    def settings_customise_sources(cls, *_: Any, **sources: Any) -> tuple[PydanticBaseSettingsSource, ...]:
        return (sources["init_settings"],)


def run() -> None:
    console = Console(highlight=False)
    secrets: dict[str, Any] = credentials.fresh()
    with (
        TemporaryDirectory(prefix="sortroom-demo-") as folder,
        stack.listen("127.0.0.1", 0) as listener,
        Postgres(Path(folder), durable=False) as postgres,
        post_box.listening() as box,
    ):
        settings = _SealedSettings(
            _env_file=None, database_url=postgres.url, smtp_port=box.port, **_OFFICE, **secrets
        )
        with stack.serving(settings, listener) as shutdown:
            client = Client(stack.address(listener), **secrets)
            _sort_the_post(client, console, shutdown)
            _take_a_case(Case(client, box, lambda job_id: _reading(client, job_id, shutdown)), console)
            if sys.stdout.isatty():
                with closing(Database(postgres.url)) as db, db.transaction() as tx:
                    link = first_link.issue(tx, client.address, then="/reviews")
                _invite(client, console, link)
                stack.wait(shutdown, postgres)


def _sort_the_post(client: Client, console: Console, shutdown: Shutdown) -> None:
    with INQUIRIES.open(encoding="utf-8", newline="") as rows:
        creditors = {row["id"]: row["creditor_name"] for row in csv.DictReader(rows)}
    client.add_inquiries(INQUIRIES.read_bytes())

    started = time.monotonic()
    job_ids = [_post(client, sample) for sample in sorted(SAMPLES.glob("[0-9]*"))]
    readings = [_reading(client, job_id, shutdown) for job_id in job_ids]
    seconds = time.monotonic() - started

    console.print(f"{len(readings)} sample replies came in by webhook and were read in {seconds:.1f} s.\n")
    console.print(report(readings, creditors))


def _take_a_case(case: Case, console: Console) -> None:
    console.print("A whole case", style="bold")
    console.print("Its letters go to a mail server inside the demo, and nowhere else.\n", style="dim")
    for step, outcome in case.steps():
        console.print(f"{step:<10}{outcome}", markup=False)
    console.print()


def _post(client: Client, sample: Path) -> str:
    if sample.suffix == ".json":
        return client.post_ticket(sample.read_bytes())
    return client.post_mail(sample.stem, sample.read_bytes())


def _reading(client: Client, job_id: str, shutdown: Shutdown) -> Reading:
    job = client.finished_job(job_id, interrupted=shutdown.wait)
    if not job["result"]:
        raise Unavailable(
            f"A sample was not read. Its job is {job['status']}, with the error: {job['error']}"
        )
    return Reading.model_validate(job["result"])


def _invite(client: Client, console: Console, link: str | None) -> None:
    console.print("The demo is still serving. From another terminal, try:\n")
    console.print(f"  auth='Authorization: Bearer {client.api_token}'", soft_wrap=True)
    for route in ("claims", "reviews"):
        console.print(f'  curl -H "$auth" {client.address}/api/v1/{route}', soft_wrap=True)
    console.print("\nCtrl-C stops it and throws its data away. `sortroom up` keeps yours.")
    console.print("\nThis link signs you in, once, and opens the replies that wait for you:\n")
    console.print(f"  {link}\n", style="bold", soft_wrap=True)
