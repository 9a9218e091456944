"""Try each configured part for real, changing nothing. A check says what is fine, or raises what to fix."""

import socket
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Literal
from urllib.parse import urlsplit

from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from pydantic import BaseModel

from app import db
from app.deliveries import mongodb, smtp
from app.errors import Unavailable
from app.formats.ocr import tesseract
from app.intake import folder, mailbox
from app.intake.webhooks import ZENDESK_TEST_SECRET
from app.jobs import broker
from app.jobs.admin import control
from app.llm import client
from app.logs import describe
from app.settings import Settings
from app.zendesk import client as zendesk


class Advice(Unavailable):
    """Sortroom runs, but less well than it could."""


class Finding(BaseModel):
    part: str
    state: Literal["ok", "warning", "problem", "off"]
    detail: str


def run(settings: Settings) -> Iterator[Finding]:
    # Each with its check, and the setting that turns it on.
    parts: dict[str, tuple[Callable[[Settings], str], str | None]] = {
        "database": (_database, None),
        "workers": (_workers, "database_url"),
        "credentials": (_credentials, None),
        "broker": (_broker, "redis_url"),
        "ocr": (_ocr, None),
        "model": (_model, "llm_provider"),
        "zendesk": (zendesk.check, "zendesk_url"),
        "mailbox": (mailbox.check, "imap_host"),
        "folder": (folder.check, "watch_folder"),
        "smtp": (_smtp, "smtp_host"),
        "callback": (_callback, "callback_url"),
        "mongodb": (_mongodb, "mongodb_url"),
    }

    def finding(part: str) -> Finding:
        check, switch = parts[part]
        if switch and getattr(settings, switch) in (None, "none"):
            return Finding(part=part, state="off", detail=f"{switch.upper()} is not set.")
        try:
            return Finding(part=part, state="ok", detail=check(settings))
        except Exception as error:
            detail = describe(db.outage(error) or error)
            return Finding(
                part=part, state="warning" if isinstance(error, Advice) else "problem", detail=detail
            )

    with ThreadPoolExecutor(len(parts)) as pool:
        yield from pool.map(finding, parts)


def _database(settings: Settings) -> str:
    url = settings.require_database()
    scripts = ScriptDirectory.from_config(db.alembic_config(url))
    with closing(db.Database(url)) as database, database.statements() as connection:
        revision = MigrationContext.configure(connection).get_current_revision()
        version = connection.dialect.server_version_info or (0,)
    if revision and revision not in {script.revision for script in scripts.walk_revisions()}:
        raise Advice(f"The schema ({revision}) is newer than this Sortroom. Upgrade it.")
    if revision != scripts.get_current_head():
        raise Unavailable("The database's schema is out of date. Run `sortroom migrate`.")
    return f"PostgreSQL {version[0]}, schema {revision}."


def _workers(settings: Settings) -> str:
    with closing(db.Database(settings.require_database())) as database, database.statements() as connection:
        alive, pauses = control.live_workers(connection), control.pauses(connection)
    if not alive:
        raise Advice("None is running, so replies wait. Start `sortroom worker`.")
    if pauses:
        raise Advice(f"The {pauses[0].kind} jobs are paused. Run `sortroom jobs resume {pauses[0].kind}`.")
    return f"{len(alive)} running."


def _credentials(settings: Settings) -> str:
    if settings.webhook_secret and settings.webhook_secret.get_secret_value().encode() == ZENDESK_TEST_SECRET:
        raise Unavailable("WEBHOOK_SECRET is Zendesk's public test secret. Use that of your saved webhook.")
    if unset := [name.upper() for name in ("webhook_secret", "api_token") if not getattr(settings, name)]:
        raise Advice(
            f"Set {' and '.join(unset)}, or the routes behind refuse every call. `sortroom up` makes its own."
        )
    return "WEBHOOK_SECRET and API_TOKEN are set."


def _broker(settings: Settings) -> str:
    if not broker.connect(settings).is_reachable():
        raise Unavailable("Redis does not answer. Check that it runs, and REDIS_URL.")
    return "Redis answers."


def _ocr(settings: Settings) -> str:
    if tesseract.on_path() is None:
        remedy = "Install it (Debian: tesseract-ocr-deu), unless you use `sortroom up`, which fetches it."
        raise Advice(f"Without Tesseract with German and English, scans go to a person. {remedy}")
    return "Tesseract, with German and English."


def _model(settings: Settings) -> str:
    llm = client.connect(settings, on_hold=lambda tx, cause: None)
    assert llm
    llm.provider.check()
    return f"{llm.provider.host} knows {llm.provider.model}."


def _smtp(settings: Settings) -> str:
    with smtp.connection(settings):
        return f"{settings.smtp_host} lets us in. No mail was sent."


def _callback(settings: Settings) -> str:
    address = urlsplit(settings.callback_url or "")
    try:
        port = address.port or (443 if address.scheme == "https" else 80)
        socket.create_connection((address.hostname, port), timeout=5).close()
    except (OSError, ValueError) as error:
        raise Unavailable(
            f"The callback cannot be reached ({describe(error)}). Check CALLBACK_URL."
        ) from None
    return f"{address.hostname} takes connections. Nothing was posted."


def _mongodb(settings: Settings) -> str:
    with mongodb.collection(settings) as copies:
        return f"{copies.estimated_document_count()} documents in {copies.full_name}."
