"""The pages that OCR has read of a reply, stored one by one, so that no deploy or crash repeats one."""

import io
from uuid import UUID

import sqlalchemy as sa
from pydantic import TypeAdapter

from app.formats.files import Scanning
from app.formats.model import Page
from app.formats.opener import Scanned
from app.jobs.attempt import Attempt
from app.jobs.errors import Wait
from app.jobs.lanes import SCANS
from app.jobs.store import family, files
from app.jobs.store.family import Progress
from app.jobs.store.leases import Job
from app.jobs.store.tables import job_files

_START = "scanned-"
_AS_JSON = TypeAdapter(Page)
_IS_ONE = job_files.c.name.startswith(_START)


class Stored(Scanning):
    def __init__(self, attempt: Attempt) -> None:
        super().__init__()
        self._attempt, self._progress = attempt, Progress(done=0, total=0, unit="pages")
        job = attempt.job
        if may_have_any(job):
            own = sa.select(job_files.c.name).where(
                job_files.c.job_id == job.id, job_files.c.position == 0, _IS_ONE
            )
            with attempt.db.statements() as connection:
                names = connection.scalars(own).all()
            for name in names:
                self.pages[name.removeprefix(_START)] = _AS_JSON.validate_json(
                    files.read(attempt.db, job.id, name)
                )

    def add(self, scanned: Scanned) -> None:
        self._progress = Progress(done=scanned.page.number or 1, total=scanned.total, unit="pages")
        with self._attempt.transaction() as tx:
            write(tx, self._attempt.job.id, scanned.key, scanned.page)
            family.report(tx, self._attempt.job.id, self._progress)
        super().add(scanned)

    def end_turn(self) -> None:
        raise Wait(f"{self._progress}, and it lets other scans go first", 0)


def may_have_any(job: Job) -> bool:
    """A letter is given its pages when its file is cut."""
    return job.lane == SCANS or "file" in job.payload


def write(tx: sa.Connection, job_id: UUID, key: str, page: Page) -> None:
    name = _START + key
    # A mail may have the same file twice.
    tx.execute(job_files.delete().where(job_files.c.job_id == job_id, job_files.c.name == name))
    files.write(tx, job_id, name, io.BytesIO(_AS_JSON.dump_json(page)))


def forget(tx: sa.Connection, job_id: UUID) -> None:
    tx.execute(job_files.delete().where(job_files.c.job_id == job_id, _IS_ONE))
