"""How much of the model's limits is in use."""

from datetime import timedelta

import sqlalchemy as sa
from pydantic import BaseModel, Field

from app.jobs.states import OPEN
from app.jobs.store.tables import jobs
from app.llm.tables import llm_budgets, llm_calls, llm_line
from app.settings import Settings


class Use(BaseModel):
    used: int
    limit: int | None


class Quota(BaseModel):
    requests_last_minute: Use
    tokens_last_minute: Use
    tokens_today: Use
    waiting: int = Field(description="Jobs in line for their turn.")
    hold: str | None = Field(description="Why no call is made until a person has acted.")


def in_use(connection: sa.Connection, settings: Settings) -> Quota | None:
    """None if no model is set."""
    if settings.llm_provider == "none":
        return None
    tokens = sa.func.coalesce(sa.func.sum(llm_calls.c.input_tokens + llm_calls.c.output_tokens), 0)
    is_recent = llm_calls.c.sent_at > sa.func.now() - timedelta(minutes=1)
    calls, spent = connection.execute(sa.select(sa.func.count(), tokens).where(is_recent)).one()
    today = sa.select(sa.func.sum(llm_budgets.c.tokens_today)).where(
        llm_budgets.c.day == sa.func.current_date()
    )
    line = sa.select(sa.func.count()).select_from(llm_line.join(jobs)).where(jobs.c.status.in_(OPEN))
    # The latest to be paused, as the row of a model that was given up keeps its hold for good.
    hold = sa.select(llm_budgets.c.hold).order_by(llm_budgets.c.paused_until.desc()).limit(1)
    return Quota(
        requests_last_minute=Use(used=calls, limit=settings.llm_rate_limit_rpm),
        tokens_last_minute=Use(used=spent, limit=settings.llm_rate_limit_tpm),
        tokens_today=Use(used=connection.scalar(today) or 0, limit=settings.llm_daily_tokens),
        waiting=connection.execute(line).scalar_one(),
        hold=connection.scalar(hold),
    )
