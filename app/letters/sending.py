"""The delivery of a released letter. It is repeated only if it may not have gone, and with the same bytes."""

from datetime import timedelta
from email import message_from_bytes, policy
from email.message import EmailMessage

import sqlalchemy as sa

from app.deliveries import smtp
from app.deliveries.outbox import Outbox
from app.jobs.attempt import Attempt
from app.jobs.errors import Throttled, Transient
from app.jobs.states import Status
from app.jobs.store import holds
from app.jobs.store.leases import Job
from app.ledger import tables, tasks
from app.ledger.letter_tables import letters
from app.ledger.task_model import Source
from app.letters import copies, store
from app.letters.model import Letter, Route
from app.settings import Settings
from app.zendesk import new_tickets
from app.zendesk.client import connect
from app.zendesk.errors import Rejected

_IS_ITS_TASK = tables.tasks.c.kind == Source.UNSENT_LETTER.value


def send(settings: Settings, attempt: Attempt) -> None:
    with attempt.transaction() as tx:
        letter = _letter_of(tx, attempt.job)
        if letter and not letter.sent_at and _is_called_off(tx, letter, attempt.job):
            cancelled = {"cancelled_by": letter.cancelled_by or "Sortroom"}
            tx.execute(letters.update().where(letters.c.id == letter.id).values(cancelled))
            letter = None
        if letter is None or letter.sent_at:
            attempt.finish({"reason": "The letter has been sent, cancelled or erased."}, Status.SKIPPED)
            return
        _take_a_turn(tx, settings, letter)
        content = copies.as_mail(tx, letter.id)
    try:
        ticket_id = _hand_over(settings, attempt, letter, content)
    except (smtp.Undeliverable, Rejected) as refusal:
        with attempt.transaction() as tx:
            give_up(tx, attempt.job, str(refusal))
            attempt.finish({"reason": str(refusal)}, Status.SKIPPED)
        return
    with attempt.transaction() as tx:
        sent = {"sent_at": sa.func.now(), "ticket_id": ticket_id, "refusal": None}
        tx.execute(letters.update().where(letters.c.id == letter.id).values(sent))
        if letter.refusal:
            tasks.delete(tx, _tasks_of(letter))
        attempt.finish({"letter_id": str(letter.id), "ticket_id": ticket_id})


def give_up(tx: sa.Connection, job: Job, why: str) -> None:
    """Each of its debts gets a task, and counts as not asked."""
    if (letter := _letter_of(tx, job)) is None or letter.sent_at:
        return
    tx.execute(letters.update().where(letters.c.id == letter.id).values(refusal=why))
    tasks.delete(tx, _tasks_of(letter))
    for inquiry_id in letter.inquiry_ids:
        task = {"kind": Source.UNSENT_LETTER, "about_inquiry": inquiry_id, "quote": why}
        tx.execute(tables.tasks.insert().values(**task, opened_at=sa.func.now()))


def _letter_of(tx: sa.Connection, job: Job) -> Letter | None:
    """Locked, so that nobody cancels it unseen. A payload that has expired names none."""
    its_own = letters.c.id == job.payload.get("letter_id")
    tx.execute(sa.select(letters.c.id).where(its_own).with_for_update(key_share=True))
    return next(iter(store.find(tx, its_own)), None)


def _is_called_off(tx: sa.Connection, letter: Letter, job: Job) -> bool:
    """By a person, by the removal of its debts, or by a newer letter, where its job is retried by hand."""
    is_still_filed = sa.exists().where(
        tables.inquiries.c.letter_id == letter.id, tables.inquiries.c.removed_at.is_(None)
    )
    is_written_anew = sa.exists().where(
        letters.c.client == letter.client,
        letters.c.letter == letter.letter.value,
        letters.c.debt_ids.op("@>")(sa.cast(letter.debt_ids, letters.c.debt_ids.type)),
        letters.c.released_at > letter.released_at,
    )
    is_retried = job.enqueued_at > job.created_at
    is_needless = ~is_still_filed | is_written_anew if is_retried else ~is_still_filed
    return bool(letter.cancelled_by or tx.scalar(sa.select(is_needless)))


def _tasks_of(letter: Letter) -> sa.ColumnElement[bool]:
    return _IS_ITS_TASK & tables.tasks.c.about_inquiry.in_(letter.inquiry_ids)


def _take_a_turn(tx: sa.Connection, settings: Settings, letter: Letter) -> None:
    """The limits hold for all workers together. A provider closes an account that sends too fast."""
    tx.execute(sa.select(sa.func.pg_advisory_xact_lock(sa.func.hashtext("sortroom.letters"))))
    limits = {
        "LETTERS_PER_DAY": (settings.letters_per_day, timedelta(days=1)),
        "LETTERS_PER_MINUTE": (settings.letters_per_minute, timedelta(minutes=1)),
    }
    now = sa.func.clock_timestamp()
    for name, (most, period) in limits.items():
        recent = sa.select(letters.c.tried_at + period - now).where(
            letters.c.tried_at > now - period, letters.c.id != letter.id
        )
        if left := tx.scalar(recent.order_by(letters.c.tried_at.desc()).offset(most - 1).limit(1)):
            raise Throttled(f"waiting for {name}", left.total_seconds())
    tx.execute(letters.update().where(letters.c.id == letter.id).values(tried_at=now))


def _hand_over(settings: Settings, attempt: Attempt, letter: Letter, content: bytes) -> str | None:
    """Returns the ticket's id, if it became one."""
    message = message_from_bytes(content, EmailMessage, policy=policy.SMTP)
    if letter.route is Route.SMTP:
        smtp.send_letter(settings, message["From"].addresses[0].addr_spec, letter.to or "", content)
        return None
    if (client := connect(settings)) is None:
        raise Transient("Zendesk is not set up for this worker. Set ZENDESK_URL and its credentials.")
    with holds.reported(attempt.db, Outbox(settings).alert_hold):
        return new_tickets.create(client, str(letter.id), letter.recipient, message)
