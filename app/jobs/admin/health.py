"""Routes for the platform: is the process alive, is it ready, and how is the queue."""

from functools import cache

import sqlalchemy as sa
from fastapi import APIRouter, Depends, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from pydantic import BaseModel

from app import db
from app.api.auth import caller
from app.api.context import Context
from app.errors import Unavailable
from app.jobs.admin.metrics import JobMetrics
from app.jobs.broker import Broker
from app.jobs.shutdown import Shutdown, State
from app.jobs.store.tables import jobs
from app.logs import describe


class Readiness(BaseModel):
    status: str
    database: str
    broker: str
    shutdown: State


def router(ctx: Context, broker: Broker, shutdown: Shutdown) -> APIRouter:
    routes = APIRouter(tags=["health"])
    job_metrics = cache(lambda: JobMetrics(ctx.db))

    @routes.get("/healthz")
    async def healthz() -> dict[str, str]:
        """Needs no database: restarting this process would not bring one back."""
        return {"status": "ok"}

    @routes.get("/readyz", responses={503: {"model": Readiness}})
    def readyz(response: Response) -> Readiness:
        database = _database_state(ctx)
        redis = "ok" if broker.is_reachable() else "Redis does not answer. Check that it runs, and REDIS_URL."
        status = "draining" if shutdown.requested else "ready" if database == redis == "ok" else "unavailable"
        response.status_code = 200 if status == "ready" else 503
        return Readiness(status=status, database=database, broker=redis, shutdown=shutdown.state)

    @routes.get("/metrics", dependencies=[Depends(caller)], response_class=Response)
    def metrics() -> Response:
        return Response(generate_latest(job_metrics()), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    return routes


def _database_state(ctx: Context) -> str:
    try:
        with ctx.db.statements() as connection:
            connection.execute(jobs.select().limit(0))
    except (Unavailable, sa.exc.SQLAlchemyError) as error:
        return describe(db.outage(error) or error)
    return "ok"
