"""A quote from a mail about two clients may name both. What leaves the office names only its own client."""

from collections.abc import Sequence
from uuid import UUID

import sqlalchemy as sa

from app.clients import file, mentions, register
from app.clients.exports import numbering
from app.clients.model import File
from app.clients.redacting import Redactor
from app.reading.model import Inquiry


def redactor(tx: sa.Connection, job_id: UUID, client: str, own: Sequence[Inquiry]) -> Redactor:
    others = (mentions.concern(tx, job_id).anyone | mentions.considered(tx, job_id)) - {client}
    return Redactor([letter for other in others for letter in register.identities(tx, other)], own)


def file_to_send(tx: sa.Connection, client: str, by: str, action: str) -> File:
    found, own = file.open_as(tx, client, by, action), register.identities(tx, client)
    numbering.complete(tx, found)
    for debt in found.debts:
        debt.proposals = []
        for entry in debt.history:
            if entry.id not in debt.standing:  # it may have been booked on the wrong client
                entry.evidence = []
            if entry.job_id:
                redact = redactor(tx, entry.job_id, client, own)
                entry.evidence, entry.why = redact.evidence(entry.evidence), entry.why and redact(entry.why)
            if debt.source and debt.source.booking_id == entry.id:
                debt.source = file.source_of(entry)
    for task in (*found.tasks, *(task for debt in found.debts for task in debt.tasks)):
        if task.job_id and task.quote:
            task.quote = redactor(tx, task.job_id, client, own)(task.quote)
    return found
