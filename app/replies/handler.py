"""One reply, from its stored bytes to its booking. Only the last step writes, in one transaction."""

from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from enum import Enum
from functools import partial
from uuid import UUID

import sqlalchemy as sa
import structlog

from app.deliveries.outbox import Outbox
from app.formats import sandbox
from app.formats.bounds import room_to_read, within_limits
from app.formats.model import Mail
from app.jobs.attempt import Attempt, JobKind
from app.jobs.errors import Move, Wait
from app.jobs.lanes import SCANS
from app.jobs.states import Status
from app.ledger.bookings import Origin
from app.llm.client import Llm
from app.reading import instruments
from app.reading.doubts import Doubt, for_a_person
from app.reading.model import Decision, Reading
from app.reading.reader import read
from app.replies import (
    actors,
    batches,
    from_zendesk,
    lookup,
    marking,
    originals,
    page_texts,
    posting,
    search,
    telling,
)
from app.replies.accept import KIND, Source
from app.replies.copies import Arrival
from app.replies.model_reading import ModelReader
from app.replies.second_reader import SecondReader
from app.reviews import rematching, spot_checks
from app.settings import Settings

log = structlog.get_logger()


@dataclass(frozen=True)
class ReplyHandler:
    settings: Settings
    outbox: Outbox
    second_reader: SecondReader | None

    def __call__(self, attempt: Attempt) -> None:
        if batches.is_cut(attempt.job):
            batches.oversee(attempt)
            return
        is_a_ticket = attempt.job.payload["source"] == Source.ZENDESK
        try:
            collected = from_zendesk.collect(attempt, self.settings, self.outbox) if is_a_ticket else None
            with nullcontext() if attempt.job.lane == SCANS else sandbox.light_work_only():
                self._open(attempt, collected)
        except from_zendesk.NoReply as why:
            with attempt.transaction():
                attempt.finish({"reason": str(why)}, Status.SKIPPED)
        except sandbox.TooHeavy:
            raise Move(SCANS) from None

    def _open(self, attempt: Attempt, collected: from_zendesk.Collected | None) -> None:
        job = attempt.job
        ticket_id = collected.ticket_id if collected else job.payload.get("ticket_id")
        flaws: Sequence[Enum] = collected.flaws if collected else []
        kept = originals.kept(attempt.db, job) if self.second_reader else None
        mail = kept or originals.open_original(attempt.db, job, page_texts.Stored(attempt))
        attempt.passed("parsed")

        if "recut" in job.payload or not flaws:
            flaws = [*flaws, *(() if batches.cut(attempt, self.outbox, mail, ticket_id) else [Doubt.UNCUT])]
        if batches.is_cut(job):
            batches.oversee(attempt)
            return
        if job.payload.get("is_stray"):
            flaws = [Doubt.STRAY_PAGE]
        self._read(attempt, within_limits(mail), ticket_id, flaws, is_kept=bool(kept))

    def _read(
        self, attempt: Attempt, mail: Mail, ticket_id: str | None, flaws: Sequence[Enum], *, is_kept: bool
    ) -> None:
        """`flaws` are known before it is read. With `is_kept`, it was stored opened while it waited."""
        job = attempt.job
        known = lookup.for_mail(attempt.db, job.id, mail)
        tripped = partial(_log_fault, job.id)
        with room_to_read(mail):
            reading = read(
                mail,
                known.candidates,
                attempt.passed,
                tripped=tripped,
                layouts=known.layouts,
                earlier=known.earlier,
                threshold=self.settings.booking_confidence,
            )
        if flaws:
            reading = _flawed(reading, flaws)
        elif self.second_reader and self.second_reader.model.wants(reading):
            try:
                reading = self.second_reader.read(
                    attempt, mail, known.candidates, known.layouts, reading, tripped
                )
            except Wait:
                if mail.attachments and not is_kept:
                    originals.keep(attempt, mail)
                raise
            attempt.passed("second_reading")

        is_drawn = reading.decision is Decision.BOOK and spot_checks.is_drawn(
            job.id, self.settings.spot_check_share
        )
        is_for_a_person = reading.decision is Decision.REVIEW or self.settings.trial_mode or is_drawn
        original = partial(originals.raw, attempt.db, job.id) if is_for_a_person else None
        facsimile = marking.files_for(mail, reading, original)

        instruments_found = instruments.mentioned(mail) if len(reading.claims) == 1 else {}
        dated = reading.dated or (mail.date or job.created_at).date()
        origin, arrival = (
            Origin(job.id, mail.message_id, dated, job.created_at),
            Arrival(mail, bool(ticket_id) and "file" not in job.payload),
        )
        with attempt.transaction() as tx:
            posted = self._post(tx, origin, arrival, reading, known, is_drawn=is_drawn)
            attempt.passed("booked")
            telling.tell(tx, self.outbox, posted, ticket_id)
            batches.wake_file(tx, job)
            attempt.passed("notified")
            filed = search.filed(tx, posted)

            def store() -> None:
                marking.store(tx, job.id, facsimile)
                search.record(tx, job, mail, filed)
                posting.propose_details(tx, job.id, instruments_found)
                if is_kept:
                    originals.forget(tx, job)
                if page_texts.may_have_any(job):
                    page_texts.forget(tx, job.id)

            is_noise = posted.reading.decision is Decision.IGNORE
            status = Status.NOT_CREDITOR_REPLY if is_noise else Status.COMPLETED
            result = None if posted.is_decided else posted.reading.model_dump(mode="json")
            attempt.finish(result, status, writes=store)

    def _post(
        self,
        tx: sa.Connection,
        origin: Origin,
        arrival: Arrival,
        reading: Reading,
        known: lookup.Known,
        *,
        is_drawn: bool,
    ) -> posting.Posted:
        if not rematching.is_overtaken(tx, reading, known.keys, known.filed):
            with suppress(posting.InquiryChanged):
                on_trial = self.settings.trial_mode
                return posting.post(
                    tx, origin, arrival, reading, known.stored, on_trial=on_trial, is_drawn=is_drawn
                )
        raise Wait("its inquiries have changed, so it waits", 0)


def _flawed(reading: Reading, flaws: Sequence[Enum]) -> Reading:
    """The flaws come first, since they are the likely cause of any other doubt."""
    reasons = [*(flaw.value for flaw in flaws), *reading.reasons]
    doubts = [*(flaw.name.lower() for flaw in flaws), *reading.doubts]
    return for_a_person(reading, reasons, doubts)


def job_kind(settings: Settings, outbox: Outbox, llm: Llm | None) -> JobKind:
    second_reader = None
    if llm and settings.llm_reads != "none":
        second_reader = SecondReader(
            ModelReader(llm, settings.llm_reads, settings.booking_confidence), settings
        )
    handler = ReplyHandler(settings, outbox, second_reader)
    return JobKind(KIND, handler, rank=0, on_failed=outbox.alert, declare_actors=actors.declare)


def _log_fault(job_id: UUID, error: Exception) -> None:
    log.error("a reader raised, so a person reads this reply", job_id=str(job_id), exc_info=error)
