"""The web application, put together."""

import signal
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

import uvicorn
from fastapi import Depends, FastAPI
from starlette.concurrency import run_in_threadpool

from app import kinds
from app.api import characters, description, errors, idempotency
from app.api.accounts import routes as accounts
from app.api.auditing import AuditOutcome
from app.api.auth import caller
from app.api.bodies import BodyLimit
from app.api.context import Context
from app.api.headers import SecurityHeaders
from app.api.stalling import StalledUploads
from app.articles import routes as articles
from app.clients import entry_routes, record_routes, task_routes
from app.clients import routes as clients
from app.clients.plans import routes as plans
from app.console import site
from app.db import Database
from app.documents import listing
from app.documents import routes as documents
from app.importing import routes as importing
from app.intake import uploads, webhooks
from app.jobs import broker as brokers
from app.jobs.admin import health
from app.jobs.admin import routes as jobs
from app.jobs.broker import Broker, Waker
from app.jobs.lanes import READ_REPLIES
from app.jobs.shutdown import Shutdown
from app.ledger import routes as ledger
from app.letters import routes as letters
from app.letters import stationery_routes
from app.llm import usage
from app.privacy import routes as privacy
from app.replies import overview
from app.replies import routes as replies
from app.reviews import routes as review_routes
from app.settings import Settings


def create_app(
    settings: Settings, *, broker: Broker | None = None, shutdown: Shutdown | None = None
) -> FastAPI:
    """Given a `shutdown`, the caller runs it; otherwise the application has its own."""
    owns_shutdown = shutdown is None
    shutdown = shutdown or Shutdown(settings.shutdown_timeout)
    broker = broker or brokers.connect(settings)
    waker = Waker(broker)
    db = Database(settings.database_url) if settings.database_url else None
    ctx = Context(settings, db, kinds.NAMES, waker.wake, partial(waker.wake, READ_REPLIES))

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        if db:
            shutdown.on_cleanup(db.close)
        shutdown.on_cleanup(waker.close)
        if owns_shutdown:
            _take_signals_from_uvicorn(shutdown)
        yield
        if owns_shutdown:
            await run_in_threadpool(shutdown.run)

    app = FastAPI(
        title="Sortroom",
        version="1",
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        responses=errors.RESPONSES,
        # Its spans and logs would carry query strings and exception text.
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.state.context = ctx
    idempotency.install(app)
    app.add_middleware(BodyLimit)
    app.add_middleware(StalledUploads)
    app.add_middleware(AuditOutcome)
    app.add_middleware(SecurityHeaders)
    errors.install(app, site.explain_problem)
    app.include_router(webhooks.router)
    app.include_router(health.router(ctx, broker, shutdown))
    for router in (
        jobs.router,
        importing.router,
        ledger.router,
        review_routes.router,
        entry_routes.router,
        task_routes.router,
        privacy.router,  # this and the next three before the file, whose path would take in theirs
        letters.router,
        stationery_routes.router,
        plans.router,
        record_routes.router,
        clients.router,
        replies.router,
        uploads.router,
        documents.router,
        listing.router,
        articles.router,
        overview.router,
        usage.router,
        accounts.router,
    ):
        guards = [Depends(caller), Depends(characters.refuse_broken), Depends(idempotency.at_most_once)]
        app.include_router(router, prefix="/api/v1", dependencies=guards)
    site.install(app)
    description.install(app)
    return app


def _take_signals_from_uvicorn(shutdown: Shutdown) -> None:
    """Left to itself, uvicorn waits for open requests without limit, and then dies by the signal."""
    server = getattr(signal.getsignal(signal.SIGTERM), "__self__", None)
    if isinstance(server, uvicorn.Server) and threading.current_thread() is threading.main_thread():
        if server.config.timeout_graceful_shutdown is None:
            server.config.timeout_graceful_shutdown = round(shutdown.timeout)
        shutdown.install(tell_host=lambda: setattr(server, "should_exit", True))
