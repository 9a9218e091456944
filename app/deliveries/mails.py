"""Gather notices into mails. The first of a topic goes at once; those that follow are summarised."""

from collections.abc import Sequence
from datetime import timedelta
from itertools import groupby
from typing import Any

import sqlalchemy as sa

from app.deliveries import smtp
from app.deliveries.outbox import Topic
from app.deliveries.tables import notices
from app.jobs.attempt import Attempt
from app.jobs.errors import Wait
from app.jobs.states import Status
from app.settings import Settings

LONGEST_GAP_SECONDS = 600
MOST_NOTICES = 5000  # in one mail
_RECENT = timedelta(hours=1)
_KEPT = timedelta(days=30)

# For one notice, and for several. Without the second, each notice is a mail of its own.
_SUBJECTS = {
    Topic.FAILURE: ("A job failed", "{} jobs failed"),
    Topic.HOLD: ("Jobs are on hold", ""),
    Topic.REVIEW: ("A reply waits for a person", "{} replies wait for a person"),
    Topic.BOOKING: ("A reply was booked", ""),
    Topic.DIGEST: ("Daily digest: one booking", "Daily digest: {} bookings"),
}
_REMEDY = (
    "Nothing is lost. Once the cause is gone, run `sortroom jobs retry ID`, or `sortroom jobs retry --all`."
)

_Notices = Sequence[sa.Row[*tuple[Any, ...]]]


def send(settings: Settings, attempt: Attempt) -> None:
    topic = Topic(attempt.job.payload["topic"])
    with attempt.transaction() as tx:
        taken = _take(tx, settings, attempt, topic)
        if not taken:
            attempt.finish({"told_in": "another mail"}, Status.SKIPPED)
            return
    one, many = _SUBJECTS[topic]
    is_alert = topic in (Topic.FAILURE, Topic.HOLD)
    to = settings.admin_email if is_alert else settings.office_email or settings.admin_email
    subject = attempt.job.payload.get("subject") or (one if len(taken) == 1 else many.format(len(taken)))
    smtp.send(settings, attempt.job.id, to or "", subject, _text(topic, taken))


def _take(tx: sa.Connection, settings: Settings, attempt: Attempt, topic: Topic) -> _Notices:
    """This mail's notices. They are settled at its first attempt, so that a repeat is the same mail."""
    mail_id, own = attempt.job.id, notices.c.id == attempt.job.payload["notice_id"]
    tx.execute(sa.select(sa.func.pg_advisory_xact_lock(sa.func.hashtext(f"sortroom.notices.{topic}"))))
    untold = (notices.c.topic == topic.value) & notices.c.taken_at.is_(None)
    if tx.scalar(sa.select(sa.exists().where(own, untold))):
        if topic in (Topic.FAILURE, Topic.REVIEW) and (seconds := _pause(tx, settings, topic)) > 0:
            raise Wait("gathering a summary", seconds)
        others = sa.select(notices.c.id).where(untold).order_by(notices.c.id).limit(MOST_NOTICES)
        wanted = own | notices.c.id.in_(others) if _SUBJECTS[topic][1] else own
        tx.execute(notices.update().where(wanted).values(mail_id=mail_id, taken_at=sa.func.now()))
        tx.execute(
            notices.delete().where(notices.c.topic == topic.value, notices.c.taken_at < sa.func.now() - _KEPT)
        )
    return tx.execute(notices.select().where(notices.c.mail_id == mail_id).order_by("heading", "id")).all()


def _pause(tx: sa.Connection, settings: Settings, topic: Topic) -> float:
    """The gap after a mail doubles with each one of the last hour."""
    since_last = sa.func.date_part("epoch", sa.func.now() - sa.func.max(notices.c.taken_at))
    recent = sa.select(sa.func.count(notices.c.mail_id.distinct()), since_last)
    mails, seconds = tx.execute(
        recent.where(notices.c.topic == topic.value, notices.c.taken_at > sa.func.now() - _RECENT)
    ).one()
    gap = min(max(settings.min_backoff_seconds, 0.1) * 2 ** min(mails - 1, 16), LONGEST_GAP_SECONDS)
    return float(gap - seconds) if mails else 0


def _text(topic: Topic, taken: _Notices) -> str:
    sections = [
        "\n".join([heading, *(f"- {notice.line}" for notice in group)])
        for heading, group in groupby(taken, lambda notice: notice.heading)
    ]
    return "\n\n".join([*sections, _REMEDY] if topic is Topic.FAILURE else sections) + "\n"
