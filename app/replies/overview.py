"""How the office stands. No figure here reads more of the history than the days that it covers."""

from collections import Counter, defaultdict
from datetime import UTC, date, datetime, time, timedelta
from uuid import UUID

import sqlalchemy as sa
from fastapi import APIRouter
from pydantic import BaseModel, Field

from app.api.context import Ctx
from app.jobs import control
from app.jobs.control import Pause
from app.jobs.states import OPEN, Status
from app.jobs.tables import jobs
from app.ledger import trial
from app.ledger.tables import bookings, inquiries, reviews
from app.ledger.trial import TrialReport
from app.llm import quota
from app.llm.quota import Quota
from app.replies.accept import KIND
from app.replies.tables import Outcome
from app.settings import Settings

DAYS = 30

# Counting each stretch of the index is several times as quick as grouping its rows.
_BY_DAY = sa.text(f"""
    SELECT CAST(day AS date), wanted, (
        SELECT count(*) FROM replies
        WHERE outcome = wanted AND received_at >= day AND received_at < day + interval '1 day'
    )
    FROM generate_series(:since, :since + interval '{DAYS - 1} days', interval '1 day') AS day,
         unnest(CAST(:outcomes AS text[])) AS wanted
""")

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
    oldest_review_at: datetime | None
    last_mail_at: datetime | None
    has_inquiries: bool
    queue: dict[Status, int]
    paused: list[Pause]
    workers: int
    quota: Quota | None
    trial_mode: bool
    trial: TrialReport


def overview(connection: sa.Connection, settings: Settings) -> Overview:
    since = datetime.combine(datetime.now(UTC).date() - timedelta(days=DAYS - 1), time(), UTC)
    days = _days(connection, since)
    totals = sum((Counter(day.replies) for day in days), Counter[Outcome]())
    waiting = sa.select(sa.func.count(), sa.func.min(reviews.c.created_at))
    open_reviews, oldest = connection.execute(waiting.where(reviews.c.resolved_at.is_(None))).one()
    last_mail = sa.select(jobs.c.created_at).where(jobs.c.kind == KIND, jobs.c.parent_id.is_(None))
    return Overview(
        days=days,
        straight_through=Share(part=totals[Outcome.BOOKED], whole=totals.total() - totals[Outcome.IGNORED]),
        corrected=_corrected(connection, since),
        open_reviews=open_reviews,
        oldest_review_at=oldest,
        last_mail_at=connection.scalar(last_mail.order_by(jobs.c.id.desc()).limit(1)),
        has_inquiries=connection.scalar(sa.select(inquiries.c.id).limit(1)) is not None,
        queue=queue(connection),
        paused=control.pauses(connection),
        workers=len(control.live_workers(connection)),
        quota=quota.in_use(connection, settings),
        trial_mode=settings.trial_mode,
        trial=trial.report(connection),
    )


def queue(connection: sa.Connection, kind: str | None = None) -> dict[Status, int]:
    """The jobs that are still to run, and the failed ones. Each of these statuses has an index."""
    statuses = (*OPEN, Status.FAILED)
    counts = (
        sa.select(sa.func.count()).where(control.matching(kind, status)).scalar_subquery()
        for status in statuses
    )
    return dict(zip(statuses, connection.execute(sa.select(*counts)).one(), strict=True))


def _days(connection: sa.Connection, since: datetime) -> list[Day]:
    counts: dict[date, dict[Outcome, int]] = defaultdict(dict)
    for day, outcome, count in connection.execute(
        _BY_DAY, {"since": since, "outcomes": [*map(str, Outcome)]}
    ):
        counts[day][Outcome(outcome)] = count
    return [Day(day=day, replies=counts[day]) for day in sorted(counts)]


def _corrected(connection: sa.Connection, since: datetime) -> Share:
    # A job's id begins with its time, which makes `bookings_once` an index by date.
    first_id = UUID(int=int(since.timestamp() * 1000) << 80)
    automatic = sa.select(sa.func.count()).where(
        bookings.c.booked_by.is_(None), bookings.c.job_id >= first_id
    )
    later = bookings.alias()
    replaced = sa.select(later.c.replaces).where(
        later.c.replaces.is_not(None), later.c.booked_by.is_not(None)
    )
    corrected = automatic.where(bookings.c.id == sa.any_(sa.func.array(replaced.scalar_subquery())))
    return Share(
        part=connection.execute(corrected).scalar_one(), whole=connection.execute(automatic).scalar_one()
    )


@router.get("/overview")
def show_overview(ctx: Ctx) -> Overview:
    with ctx.db.statements() as connection:
        return overview(connection, ctx.settings)
