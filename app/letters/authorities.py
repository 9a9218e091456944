"""A client's signed authority. It is stored once, and the letters that enclose it point to it."""

from datetime import datetime
from uuid import UUID

import sqlalchemy as sa
from pydantic import BaseModel

from app.clients import register
from app.errors import BadInput, NotFound
from app.formats import enclosures
from app.formats.model import Unread, Unreadable
from app.ledger.letter_tables import authorities, letters
from app.settings import MEGABYTE

LARGEST = 15 * MEGABYTE
NONE_STORED = "No authority is stored for this client. Upload the signed one."

_row = authorities.c
_REFUSALS = {
    Unread.PASSWORD: "This PDF needs a password. Upload an unlocked copy.",
    Unread.TOO_LARGE: f"This is too long for an authority. Upload at most {enclosures.MOST_PAGES} pages.",
}


class Authority(BaseModel):
    id: UUID
    pages: int
    stored_by: str
    stored_at: datetime


def prepared(upload: bytes) -> enclosures.Enclosure:
    """It may take seconds, so call it outside a transaction."""
    try:
        return enclosures.prepare(upload)
    except Unreadable as fault:
        otherwise = "This is no PDF, photo or scan, or is damaged. Upload the signed page as one of those."
        raise BadInput(_REFUSALS.get(fault.why, otherwise)) from None


def current(tx: sa.Connection, client: str) -> Authority | None:
    query = sa.select(*(_row[name] for name in Authority.model_fields))
    query = query.where(_row.client == client, _row.withdrawn_at.is_(None)).order_by(_row.stored_at.desc())
    row = tx.execute(query).mappings().first()
    return Authority(**row) if row else None


def store(tx: sa.Connection, client: str, enclosure: enclosures.Enclosure, by: str) -> Authority:
    register.person(tx, client)
    register.lock(tx, [client])
    _withdraw(tx, client)
    row = authorities.insert().values(client=client, stored_by=by, **enclosure._asdict())
    return Authority(
        **tx.execute(row.returning(*(_row[name] for name in Authority.model_fields))).mappings().one()
    )


def withdraw(tx: sa.Connection, client: str) -> None:
    register.lock(tx, [client])
    if not _withdraw(tx, client):
        raise NotFound(NONE_STORED)


def _withdraw(tx: sa.Connection, client: str) -> bool:
    """One that has gone out stays, as a part of those letters' copies."""
    standing = authorities.update().where(_row.client == client, _row.withdrawn_at.is_(None))
    found = tx.execute(standing.values(withdrawn_at=sa.func.now())).rowcount
    has_gone_out = sa.exists().where(letters.c.authority_id == _row.id, letters.c.released_at.is_not(None))
    tx.execute(authorities.delete().where(_row.client == client, ~has_gone_out))
    return bool(found)


def content(tx: sa.Connection, authority_id: UUID | None, *, printable: bool = False) -> bytes:
    """Empty if there is none."""
    return (
        tx.scalar(sa.select(_row.printable if printable else _row.content).where(_row.id == authority_id))
        or b""
    )


def of_client(tx: sa.Connection, client: str) -> bytes:
    if authority := current(tx, client):
        return content(tx, authority.id)
    raise NotFound(NONE_STORED)


def every(tx: sa.Connection, client: str) -> list[UUID]:
    return list(tx.scalars(sa.select(_row.id).where(_row.client == client).order_by(_row.stored_at)))
