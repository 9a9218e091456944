"""A client's originals as a ZIP. A mail that is another client's too is left out."""

import re
from collections.abc import Iterable, Iterator
from tempfile import TemporaryFile
from uuid import UUID
from zipfile import ZIP_DEFLATED, ZipFile

import sqlalchemy as sa

from app.clients import mentions
from app.clients.exports import schedule
from app.clients.model import Debt, File
from app.db import Database
from app.jobs.store.tables import jobs
from app.ledger.tables import reviews
from app.reading.text.words import fold
from app.replies import stored
from app.replies.search import proposes_one_of
from app.settings import MEGABYTE
from app.spreadsheets import Format, Language

MEDIA_TYPE = "application/zip"

_LEFT_OUT = """These replies are not here, since they also concern another client or have been removed.
Diese Antworten fehlen, weil sie auch eine andere Akte betreffen oder entfernt wurden.

"""

Members = Iterable[tuple[str, Iterable[bytes]]]


def with_schedule(db: Database, file: File, language: Language) -> Iterator[bytes]:
    """The schedule, and under each debt's number in it the replies that it rests on or that still wait."""
    replies: dict[UUID, str] = {}
    for number, debt in enumerate(file.debts, 1):
        booked = (one.job_id for one in debt.history if one.job_id and one.id in debt.standing)
        for job_id in (
            *booked,
            *(task.job_id for task in debt.tasks if task.job_id),
            *_waiting(db, file.client, debt),
        ):
            replies.setdefault(job_id, f"{number:02}-{slug(debt.creditor_name)}")
    sheet = ("schedule.xlsx", schedule.export(file, Format.XLSX, language))
    return zipped([sheet, *originals(db, file.client, replies)])


def _waiting(db: Database, client: str, debt: Debt) -> list[UUID]:
    """Not those for which this client is only a guess."""
    query = (
        sa.select(jobs.c.id)
        .join(reviews)
        .where(proposes_one_of(debt.inquiry_ids), reviews.c.resolved_at.is_(None))
    )
    with db.statements() as connection:
        return [
            one
            for one in connection.scalars(query.order_by(jobs.c.id)).all()
            if client in mentions.owners(connection, one)
        ]


def originals(db: Database, client: str, replies: dict[UUID, str]) -> Members:
    """`replies` gives the start of each one's name."""
    left_out = []
    for job_id, start in replies.items():
        with db.statements() as connection:
            original, owners = stored.original(connection, job_id), mentions.owners(connection, job_id)
        name = f"{start}-{original.received_at:%Y-%m-%d}-{job_id.hex[-6:]}"
        if original.is_removed or original.holds_several or owners != {client}:
            left_out.append(name)
        else:
            yield f"originals/{name}{original.suffix(fetched=True)}", stored.chunks(db, job_id, fetched=True)
    if left_out:
        yield "left-out.txt", [(_LEFT_OUT + "\n".join(left_out) + "\n").encode()]


def zipped(members: Members) -> Iterator[bytes]:
    with TemporaryFile() as file:
        with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            for name, chunks in members:
                with archive.open(name, "w") as member:
                    member.writelines(chunks)
        file.seek(0)
        yield from iter(lambda: file.read(MEGABYTE), b"")


def slug(text: str) -> str:
    """Safe in a file's name and in a header."""
    return "-".join(re.findall("[a-z0-9]+", fold(text)))[:40] or "unnamed"
