"""How the office stands."""

from collections import Counter
from datetime import UTC, date, datetime, time, timedelta

import sqlalchemy as sa
from fastapi import APIRouter
from pydantic import BaseModel, Field

from app.api.context import Ctx
from app.jobs.admin import control
from app.jobs.admin.control import Pause
from app.jobs.states import OPEN, Status
from app.jobs.store.tables import jobs
from app.ledger import tasks
from app.ledger.tables import bookings, inquiries, reviews
from app.llm import quota
from app.llm.quota import Quota
from app.replies.accept import KIND
from app.replies.tables import AUTOMATIC, Outcome, daily_counts
from app.reviews import spot_checks, trial
from app.reviews.spot_checks import SpotCheckReport
from app.reviews.trial import TrialReport
from app.settings import Settings

DAYS = 30

router = APIRouter(tags=["replies"])


class Day(BaseModel):
    day: date
    replies: dict[Outcome, int]


class Share(BaseModel):
    part: int
    whole: int


class Overview(BaseModel):
    days: list[Day] = Field(description=f"The last {DAYS} days in UTC, which the two shares cover too.")
    straight_through: Share = Field(description="Replies booked with no person, of those not ignored.")
    corrected: Share = Field(description="Automatic bookings that a person replaced, of all automatic ones.")
    open_reviews: int
    urgent_tasks: int
    oldest_review_at: datetime | None
    last_mail_at: datetime | None
    has_inquiries: bool
    queue: dict[Status, int]
    paused: list[Pause]
    workers: int
    quota: Quota | None
    trial_mode: bool
    trial: TrialReport
    spot_checks: SpotCheckReport


def overview(connection: sa.Connection, settings: Settings) -> Overview:
    today = datetime.now(UTC).date()
    dates = [today - timedelta(days=ago) for ago in reversed(range(DAYS))]
    counts = _counts(connection, dates)
    days = [Day(day=day, replies={outcome: counts[day, outcome] for outcome in Outcome}) for day in dates]
    totals = sum((Counter(day.replies) for day in days), Counter[Outcome]())
    waiting = sa.select(sa.func.count(), sa.func.min(reviews.c.created_at))
    open_reviews, oldest = connection.execute(
        waiting.where(reviews.c.resolved_at.is_(None), ~reviews.c.is_spot_check)
    ).one()
    return Overview(
        days=days,
        straight_through=Share(part=totals[Outcome.BOOKED], whole=totals.total() - totals[Outcome.IGNORED]),
        corrected=Share(
            part=_corrected(connection, dates[0]), whole=sum(counts[day, AUTOMATIC] for day in dates)
        ),
        open_reviews=open_reviews,
        urgent_tasks=tasks.count(connection, urgent=True),
        oldest_review_at=oldest,
        last_mail_at=last_mail_at(connection),
        has_inquiries=has_inquiries(connection),
        queue=queue(connection),
        paused=control.pauses(connection),
        workers=len(control.live_workers(connection)),
        quota=quota.in_use(connection, settings),
        trial_mode=settings.trial_mode,
        trial=trial.report(connection),
        spot_checks=spot_checks.report(connection),
    )


def last_mail_at(connection: sa.Connection) -> datetime | None:
    arrivals = sa.select(jobs.c.created_at).where(control.matching(KIND, None))
    return connection.execute(arrivals.order_by(jobs.c.id.desc()).limit(1)).scalar()


def has_inquiries(connection: sa.Connection) -> bool:
    return connection.scalar(sa.select(inquiries.c.id).limit(1)) is not None


def queue(connection: sa.Connection, kind: str | None = None) -> dict[Status, int]:
    """The jobs that are still to run, and the failed ones. Each of these statuses has an index."""
    statuses = (*OPEN, Status.FAILED)
    counts = (
        sa.select(sa.func.count()).where(control.matching(kind, status)).scalar_subquery()
        for status in statuses
    )
    return dict(zip(statuses, connection.execute(sa.select(*counts)).one(), strict=True))


def _counts(connection: sa.Connection, dates: list[date]) -> Counter[tuple[date, str]]:
    row = daily_counts.c
    sums = sa.select(row.day, row.what, sa.func.sum(row["count"])).group_by(row.day, row.what)
    rows = connection.execute(sums.where(row.day.between(dates[0], dates[-1])))
    return Counter({(day, what): int(count) for day, what, count in rows})


def _corrected(connection: sa.Connection, since: date) -> int:
    later = bookings.alias()
    replaced = sa.select(later.c.replaces).where(
        later.c.replaces.is_not(None), later.c.booked_by.is_not(None)
    )
    corrected = sa.select(sa.func.count()).where(
        bookings.c.id == sa.any_(sa.func.array(replaced.scalar_subquery())),
        bookings.c.booked_by.is_(None),
        bookings.c.received_at >= datetime.combine(since, time(), UTC),
    )
    return connection.execute(corrected).scalar_one()


@router.get("/overview")
def show_overview(ctx: Ctx) -> Overview:
    with ctx.db.statements() as connection:
        return overview(connection, ctx.settings)
