"""The parts of the web process that a route may ask for."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated

import sqlalchemy as sa
from fastapi import Depends, Request

from app.db import Database
from app.errors import Unavailable
from app.settings import NO_DATABASE, Settings


@dataclass(frozen=True)
class Context:
    settings: Settings
    database: Database | None
    kinds: tuple[str, ...]
    wake: Callable[[], None]
    """Tells a worker that there is work. Call it after the commit; it neither blocks nor fails."""
    wake_replies: Callable[[], None] = lambda: None
    """The same after a new reply, and quicker, since it names the lane."""

    @property
    def db(self) -> Database:
        if self.database is None:
            raise Unavailable(NO_DATABASE)
        return self.database

    @contextmanager
    def queueing(self) -> Iterator[sa.Connection]:
        """A transaction that may add work. A worker is woken once it has committed."""
        with self.db.transaction() as tx:
            yield tx
        self.wake()


async def context_of(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


Ctx = Annotated[Context, Depends(context_of)]
