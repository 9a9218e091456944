"""One reply, from its stored bytes to its booking. Only the last step writes, in one transaction."""

from dataclasses import dataclass

import structlog

from app.deliveries.outbox import Outbox
from app.jobs.attempt import Attempt, JobKind
from app.jobs.errors import Wait
from app.jobs.states import Status
from app.ledger import announcing, inquiries, posting, rematching
from app.ledger.bookings import Origin
from app.llm.client import Llm
from app.reading.doubts import Doubt
from app.reading.keys import mail_keys
from app.reading.model import Decision
from app.reading.reader import read
from app.replies import originals
from app.replies.accept import KIND
from app.replies.second_reader import SecondReader
from app.settings import Settings

log = structlog.get_logger()


@dataclass(frozen=True)
class ReplyHandler:
    outbox: Outbox
    second_reader: SecondReader | None

    def __call__(self, attempt: Attempt) -> None:
        job = attempt.job
        kept = originals.kept(attempt.db, job) if self.second_reader else None
        mail = kept or originals.open_original(attempt.db, job)
        attempt.passed("parsed")

        keys = mail_keys(mail)
        with attempt.db.statements() as connection:
            candidates = inquiries.filed_under(connection, keys)
        reading = read(mail, candidates, attempt.passed)
        if Doubt.UNREADABLE.code in reading.doubts:
            log.error("a rule raised, so a person reads this reply", job_id=str(job.id))
        if self.second_reader and self.second_reader.wants(reading):
            try:
                reading = self.second_reader.read(attempt, mail, candidates, reading)
            except Wait:
                if mail.attachments and not kept:
                    originals.keep(attempt, mail)
                raise
            attempt.passed("second_reading")

        origin = Origin(job.id, mail.message_id, (mail.date or job.created_at).date(), job.created_at)
        with attempt.transaction() as tx:
            if rematching.is_overtaken(tx, reading, keys, candidates):
                raise Wait("its inquiries have changed, so it waits", 0)
            posted = posting.post(tx, origin, reading)
            attempt.passed("booked")
            announcing.announce(tx, self.outbox, posted)
            attempt.passed("notified")
            if kept:
                originals.forget(tx, job)
            is_noise = posted.reading.decision is Decision.IGNORE
            status = Status.NOT_CREDITOR_REPLY if is_noise else Status.COMPLETED
            attempt.finish(posted.reading.model_dump(mode="json"), status)


def job_kind(settings: Settings, outbox: Outbox, llm: Llm | None) -> JobKind:
    second_reader = SecondReader(llm, settings) if llm and settings.llm_reads != "none" else None
    return JobKind(KIND, ReplyHandler(outbox, second_reader), rank=0, on_failed=outbox.alert)
