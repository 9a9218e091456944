"""A document's own job reads it, plans its parts and waits for them. Each part's job asks the model once."""

import time
from dataclasses import dataclass
from uuid import UUID

import sqlalchemy as sa

from app.deliveries.outbox import Outbox
from app.documents import records, schemas, splitting, summary, texts, unpacking
from app.documents.accept import KIND, NO_PROVIDER
from app.documents.asking import Asker, Fault, longest_answer
from app.documents.plan import SIDE_BY_SIDE, Plan, is_always_split, is_started
from app.documents.splitting import Span
from app.documents.tables import parts
from app.jobs.attempt import Attempt, JobKind
from app.jobs.errors import Permanent, Wait
from app.jobs.lanes import BULK, SCANS
from app.jobs.store import family
from app.jobs.store.leases import Job
from app.llm.client import Llm
from app.settings import Settings

RECORDS_IN_RESULT = 200
_READING_SECONDS = 20
_LONGEST_NAP_SECONDS = 300


@dataclass(frozen=True)
class DocumentHandler:
    settings: Settings
    llm: Llm | None
    outbox: Outbox

    def __call__(self, attempt: Attempt) -> None:
        if self.llm is None:
            raise Permanent(NO_PROVIDER)
        document = _document_of(attempt.job)
        with attempt.db.statements() as connection:
            schema = schemas.parse(summary.request(connection, document)["schema"])
            asker = Asker(self.llm, schema, longest_answer(connection, document))
        if document == attempt.job.id:
            self._prepare(attempt, asker)
            attempt.move_to(BULK)
            self._oversee(attempt)
        else:
            self._ask(attempt, asker, document)

    def on_failed(self, tx: sa.Connection, job: Job, error: str) -> None:
        """A part tells only its document, which fails once the others have ended: hence one alert."""
        if _document_of(job) == job.id:
            self.outbox.alert(tx, job, error)
        else:
            family.wake(tx, _document_of(job))

    def _prepare(self, attempt: Attempt, asker: Asker) -> None:
        job = attempt.job
        with attempt.db.statements() as connection:
            if connection.scalar(sa.select(sa.exists().where(parts.c.job_id == job.id))):
                return
        size = asker.part_size()
        attempt.move_to(SCANS)  # Only there is the process that opens large files free.
        unpacking.store(attempt, min(_READING_SECONDS, self.settings.job_timeout_seconds / 4))
        spans = [
            (span, self._seconds(asker, span))
            for span in splitting.spans(texts.pieces(attempt.db, job.id), size)
        ]
        if not spans:
            raise unpacking.give_up(attempt)
        with attempt.transaction() as tx:
            Plan.locked(tx, job.id).add(spans)

    def _oversee(self, attempt: Attempt) -> None:
        job = attempt.job
        with attempt.transaction() as tx:
            plan = Plan.locked(tx, job.id)
            plan.reopen_unanswered(before=job.enqueued_at)  # which a retry by hand has moved on
            is_running = plan.advance()
            failed = [] if is_running else family.unfinished(tx, job.id)
        if is_running:
            # The last part wakes it. Should that miss, the nap adds a tenth to the time so far.
            age = (job.started_at - job.enqueued_at).total_seconds()
            raise Wait("waiting for its parts", min(max(age / 10, 1), _LONGEST_NAP_SECONDS))
        if failed:
            raise Permanent(f"A part did not finish, and the finished ones are kept: {failed[0].note}")
        with attempt.db.statements() as connection:
            outcome = summary.summarise(connection, job.id)
            few = records.page(connection, job.id, "sound", RECORDS_IN_RESULT)
        if outcome.counts.unanswered_parts == outcome.counts.parts:
            raise Permanent(
                f"The model gave no usable answer for any part ({outcome.gaps[-1].why}). "
                "Try another LLM_MODEL, or a simpler schema."
            )
        listed = None if few.next else few.model_dump(mode="json")["items"]
        with attempt.transaction():
            attempt.finish(outcome.model_dump(mode="json") | {"records": listed})

    def _ask(self, attempt: Attempt, asker: Asker, document: UUID) -> None:
        span, splits = Span(*attempt.job.payload["span"]), attempt.job.payload["splits"]
        with attempt.db.statements() as connection:
            if not is_started(connection, document, span):
                return  # It has finished before, and its job was retried by hand.
            passage = texts.passage(connection, document, span)
            halves = splitting.halves(passage.text, span.start)
            is_hopeless = bool(halves) and is_always_split(connection, document, splits)
        began = time.monotonic()
        found, fault = (
            ([], Fault.CUT_OFF) if is_hopeless else asker.ask(attempt, passage, is_last_try=not halves)
        )
        call_seconds = (time.monotonic() - began) / min(SIDE_BY_SIDE, self.settings.concurrent_jobs)
        # A malformed answer may be chance, so its text gets a second one.
        is_too_much = fault in (Fault.CUT_OFF, Fault.TOO_LONG) or (fault is Fault.MALFORMED and not splits)
        with attempt.transaction() as tx:
            plan = Plan.locked(tx, document)
            if is_too_much and halves:
                plan.remove(span)
                plan.add([(half, self._seconds(asker, half)) for half in halves], splits + 1)
            else:
                records.save(tx, document, span, found)
                plan.end(span, fault)
            if not splits:
                plan.expect(self._seconds(asker, span))
            if not plan.advance(ending=attempt.job.id, call_seconds=call_seconds):
                family.wake(tx, document)
            attempt.finish()

    def _seconds(self, asker: Asker, span: Span) -> float:
        return asker.llm.gate.budget.seconds_for(asker.cost(span.stop - span.start))


def _document_of(job: Job) -> UUID:
    return UUID(job.payload["document"]) if "document" in job.payload else job.id


def job_kind(settings: Settings, llm: Llm | None, outbox: Outbox) -> JobKind:
    handler = DocumentHandler(settings, llm, outbox)
    return JobKind(KIND, handler, rank=2, on_failed=handler.on_failed)
