"""Give each reply on a ticket its one job, when nothing has named the comment."""

import json
from collections.abc import Sequence
from contextlib import suppress
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.exc import IntegrityError

from app.jobs.attempt import Attempt
from app.jobs.queue import enqueue
from app.jobs.store.tables import jobs
from app.replies.accept import KIND, Source
from app.replies.tables import removed_mail
from app.zendesk.messages import Message
from app.zendesk.payloads import Payload, key_of


def has_job(tx: sa.Connection, ticket_id: str, comment_id: str) -> bool:
    """Or had one, before it was erased or expired."""
    key = key_of(ticket_id, comment_id)
    same = sa.exists().where(jobs.c.kind == KIND, jobs.c.key == key)
    return bool(tx.scalar(sa.select(same))) or _was_removed(tx, key)


def _was_removed(tx: sa.Connection, key: str) -> bool:
    return bool(
        tx.scalar(sa.select(sa.exists().where(removed_mail.c.fingerprint == sa.func.fingerprint(key))))
    )


def announce(tx: sa.Connection, kind: str, ticket_id: str, comment_id: str) -> bool:
    """Queue a reply as its webhook would have, under the same key. False if it has a job already."""
    body = json.dumps({"kind": kind, "ticket_id": ticket_id, "comment_id": comment_id}).encode()
    key = key_of(ticket_id, comment_id)
    return enqueue(tx, KIND, {"source": Source.ZENDESK.value}, key=key, original=body).is_new


def share_out(attempt: Attempt, payload: Payload, replies: Sequence[Message]) -> Message | None:
    """The scanning job becomes that of the first reply without one. Any others get new jobs."""
    keyed = {key_of(payload.ticket_id, reply.id): reply for reply in replies}
    with attempt.transaction() as tx:
        taken = sa.select(jobs.c.key, jobs.c.id).where(jobs.c.kind == KIND, jobs.c.key.in_(keyed))
        owners = {row.key: row.id for row in tx.execute(taken)}
        # In the same order for every scan, so that two cannot each wait for the other's key.
        free = sorted(key for key in keyed if key not in owners and not _was_removed(tx, key))
        own = next((key for key, owner in owners.items() if owner == attempt.job.id), None)
        for key in free:
            if own:
                announce(tx, payload.kind, payload.ticket_id, keyed[key].id)
            elif _take(tx, attempt.job.id, key):
                own = key
    return keyed[own] if own else None


def _take(tx: sa.Connection, job_id: UUID, key: str) -> bool:
    with suppress(IntegrityError), tx.begin_nested():  # its own webhook may arrive at this moment
        tx.execute(jobs.update().where(jobs.c.id == job_id).values(key=key))
        return True
    return False
