"""The webhook as it is commonly written: the ORM, two commits and a Dramatiq message for each request."""

from io import BytesIO
from typing import Any
from uuid import UUID, uuid4

import dramatiq
import sqlalchemy as sa
from dramatiq.brokers.redis import RedisBroker
from fastapi import FastAPI, Request
from sqlalchemy.dialects.postgresql import JSONB
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column
from starlette.concurrency import run_in_threadpool

from app import settings
from app.intake import signatures
from app.zendesk import payloads


class Base(DeclarativeBase):
    pass


class Reply(Base):
    __tablename__ = "replies"

    id: Mapped[UUID] = mapped_column(primary_key=True, default=uuid4)
    key: Mapped[str] = mapped_column(unique=True)
    status: Mapped[str]
    payload: Mapped[dict[str, Any]] = mapped_column(JSONB)


_settings = settings.load()
_address = sa.make_url(_settings.require_database()).set(drivername="postgresql+psycopg")
_engine = sa.create_engine(_address, pool_size=10, max_overflow=0)  # as many as Sortroom has
Base.metadata.create_all(_engine)
app = FastAPI()


@dramatiq.actor(broker=RedisBroker(url=_settings.redis_url))  # type: ignore[no-untyped-call]
def read_reply(reply_id: str) -> None:
    """Only sent: no worker runs while a webhook is measured."""


def _store(payload: payloads.Payload) -> UUID:
    with Session(_engine, expire_on_commit=False) as session:
        reply = Reply(key=payload.key, status="received", payload=payload.model_dump())
        session.add(reply)
        session.commit()
        reply.status = "queued"
        session.commit()
    read_reply.send(str(reply.id))
    return reply.id


@app.post("/webhooks/zendesk")
async def zendesk(request: Request) -> dict[str, str]:
    body = await request.body()
    signatures.zendesk(request.headers, _settings).verify(BytesIO(body))
    return {"job_id": str(await run_in_threadpool(_store, payloads.parse(body))), "status": "accepted"}
