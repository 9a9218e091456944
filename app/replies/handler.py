"""One reply, from its stored bytes to its booking. Only the last step writes, in one transaction."""

from dataclasses import dataclass

import structlog

from app.deliveries.outbox import Outbox
from app.jobs.attempt import Attempt, JobKind
from app.jobs.errors import Wait
from app.jobs.states import Status
from app.ledger import inquiries, posting, rematching
from app.ledger.bookings import Origin
from app.reading.doubts import Doubt
from app.reading.keys import mail_keys
from app.reading.model import Decision
from app.reading.reader import read
from app.replies.accept import KIND
from app.replies.originals import open_original

log = structlog.get_logger()


@dataclass(frozen=True)
class ReplyHandler:
    outbox: Outbox

    def __call__(self, attempt: Attempt) -> None:
        job = attempt.job
        mail = open_original(attempt.db, job)
        attempt.passed("parsed")

        keys = mail_keys(mail)
        with attempt.db.statements() as connection:
            candidates = inquiries.filed_under(connection, keys)
        reading = read(mail, candidates, attempt.passed)
        if Doubt.UNREADABLE.code in reading.doubts:
            log.error("a rule raised, so a person reads this reply", job_id=str(job.id))

        origin = Origin(job.id, mail.message_id, (mail.date or job.created_at).date(), job.created_at)
        with attempt.transaction() as tx:
            if rematching.is_overtaken(tx, reading, keys, candidates):
                raise Wait("its inquiries have changed, so it waits", 0)
            posted = posting.post(tx, origin, reading)
            attempt.passed("booked")
            posting.announce(tx, self.outbox, posted)
            attempt.passed("notified")
            is_noise = posted.reading.decision is Decision.IGNORE
            status = Status.NOT_CREDITOR_REPLY if is_noise else Status.COMPLETED
            attempt.finish(posted.reading.model_dump(mode="json"), status)


def job_kind(outbox: Outbox) -> JobKind:
    return JobKind(KIND, ReplyHandler(outbox), rank=0, on_failed=outbox.alert)
