"""Lists come a page at a time, by cursor, so that the thousandth page costs what the first does."""

from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, Generic, Self, TypeVar

import sqlalchemy as sa
from pydantic import BaseModel, Field

from app.db import Database

Item = TypeVar("Item")

PAGE_SIZE = 100
MAX_PAGE_SIZE = 1000
Limit = Annotated[int, Field(ge=1, le=MAX_PAGE_SIZE)]


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next: str | None = Field(description="Pass it as `cursor` for the next page. Null on the last.")

    @classmethod
    def of(cls, found: Sequence[Item], limit: int, cursor: Callable[[Item], object]) -> Self:
        """`found` was fetched with `limit + 1`: the one too many shows that there is a next page."""
        return cls(
            items=list(found[:limit]), next=str(cursor(found[limit - 1])) if len(found) > limit else None
        )


def walk(db: Database, page_after: Callable[[sa.Connection, str | None], Page[Item]]) -> Iterator[Item]:
    """Every item of a list. No connection is held between pages, so the reader may be slow."""
    cursor = None
    while True:
        with db.statements() as connection:
            page = page_after(connection, cursor)
        yield from page.items
        if (cursor := page.next) is None:
            return
