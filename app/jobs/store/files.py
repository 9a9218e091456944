"""Files that belong to a job, byte for byte, in chunks so that no process need hold a large one whole."""

from collections.abc import Iterator
from itertools import count
from typing import IO, Any
from uuid import UUID

import sqlalchemy as sa

from app.db import Database, driver
from app.jobs.queue import ORIGINAL, Enqueued, enqueue
from app.settings import MEGABYTE

CHUNK_BYTES = MEGABYTE

_ADD = "INSERT INTO job_files (job_id, name, position, chunk) VALUES (%s, %s, %s, %s)"
_CHUNK = "SELECT chunk FROM job_files WHERE job_id = %s AND name = %s AND position = %s"


def enqueue_file(
    db: Database, kind: str, payload: dict[str, Any], file: IO[bytes], *, key: str | None
) -> Enqueued:
    """Commit a job together with its original, or neither."""
    file.seek(0)
    first = file.read(CHUNK_BYTES)
    is_whole = len(first) < CHUNK_BYTES
    with db.statements() if is_whole else db.transaction() as tx:
        job = enqueue(tx, kind, payload, key=key, original=first)
        if job.is_new and not is_whole:
            write(tx, job.job_id, ORIGINAL, file, start=1)
        return job


def write(tx: sa.Connection, job_id: UUID, name: str, file: IO[bytes], *, start: int = 0) -> None:
    for position, chunk in enumerate(iter(lambda: file.read(CHUNK_BYTES), b""), start):
        driver(tx).execute(_ADD, (job_id, name, position, chunk))


def chunks(db: Database, job_id: UUID, name: str = ORIGINAL) -> Iterator[bytes]:
    """The file's content. No connection is held between chunks, so the reader may be slow."""
    for position in count():
        with db.statements() as connection:
            # As text it would come in hex, and each connection would keep a buffer of twice the size.
            row = driver(connection).execute(_CHUNK, (job_id, name, position), binary=True).fetchone()
        chunk = row[0] if row else b""
        yield chunk
        if len(chunk) < CHUNK_BYTES:
            return


def read(db: Database, job_id: UUID, name: str = ORIGINAL) -> bytes:
    return b"".join(chunks(db, job_id, name))
