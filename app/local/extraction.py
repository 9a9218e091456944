"""What `sortroom extract` needs and does not find: a database, a worker, or both."""

import hashlib
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from uuid import UUID

from app import logs
from app.db import Database, migrate
from app.deliveries.alerts import MailAlerts
from app.documents import accept
from app.documents.schemas import RecordSchema
from app.errors import BadInput
from app.jobs import broker as brokers
from app.jobs.admin import control
from app.jobs.shutdown import Shutdown
from app.jobs.states import Status
from app.jobs.worker import service
from app.kinds import job_kinds
from app.local import data_folder, tesseract
from app.local.postgres import Postgres
from app.replies import actors
from app.settings import Settings


@dataclass(frozen=True)
class Run:
    db: Database
    jobs: dict[UUID, str]  # with each file's name
    shutdown: Shutdown


@contextmanager
def running(settings: Settings, paths: Sequence[Path], schema: RecordSchema) -> Iterator[Run]:
    """The files are worked on inside the block. If it raises, the same call later goes on from there."""
    accept.require_provider(settings)
    keys = {_key(settings, path, schema): path for path in paths}
    if "log_level" not in settings.model_fields_set:
        settings = settings.model_copy(update={"log_level": "error"})
    logs.configure(settings)
    folder = None
    with ExitStack() as resources:
        if not settings.database_url:
            home = data_folder.chosen(None)
            data_folder.make(home, remedy="Set DATABASE_URL to use a database elsewhere.")
            folder = home / "extract" / _digest(*keys)[:16]
            url = resources.enter_context(Postgres(folder)).url
            settings = settings.model_copy(update={"database_url": url, "redis_url": None})
            migrate(url)
        db = resources.enter_context(closing(Database(settings.require_database(), connections=2)))
        with db.statements() as connection:
            has_workers = folder is None and control.live_workers(connection)
        kinds = [] if has_workers else [kind for kind in job_kinds(settings) if kind.name == accept.KIND]
        jobs = {_submit(db, path, schema, key): path.name for key, path in keys.items()}
        shutdown = Shutdown(settings.shutdown_timeout)
        shutdown.install()
        resources.callback(shutdown.run)
        if kinds:
            tesseract.fetch_on_demand()
            # It leaves replies alone, so it must not take their wake-ups from a shared Redis.
            kinds = [replace(kind, declare_actors=actors.declare) for kind in kinds]  # for the lane of scans
            service.start(settings, brokers.LocalWakeUps(), shutdown, kinds, MailAlerts(settings))
        yield Run(db, jobs, shutdown)
    if folder:
        shutil.rmtree(folder)


def _submit(db: Database, path: Path, schema: RecordSchema, key: str) -> UUID:
    with path.open("rb") as file:
        job_id = accept.accept(db, file, path.name, schema, key=key).job_id
    with db.transaction() as tx:
        job = control.get(tx, job_id)
        is_whole = job.status is Status.COMPLETED and not job.result["counts"]["unanswered_parts"]
        if not is_whole and job.status not in (Status.QUEUED, Status.PROCESSING):
            control.retry(tx, job_id, "sortroom extract")
    return job_id


def _key(settings: Settings, path: Path, schema: RecordSchema) -> str:
    try:
        with path.open("rb") as file:
            accept.check_size(settings, file, path.name)
            file.seek(0)
            content = hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror or error}. Name an ordinary file.") from error
    return _digest(content, path.name, schema.source, settings.llm_model)


def _digest(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()
