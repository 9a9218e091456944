"""Save each step of an article, and read it back."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any
from uuid import UUID

import sqlalchemy as sa
from pydantic import BaseModel, Field
from sqlalchemy.dialects.postgresql import REGCONFIG, insert

from app.api.paging import Page
from app.articles.extractive import language_of
from app.articles.model import Answered, Content, Digest, Method
from app.articles.tables import SUMMARY, articles, passages
from app.db import storable
from app.errors import NotFound

Row = sa.Row[*tuple[Any, ...]]

_SEARCHED_CHARACTERS = 50_000
_OUTDATED = "The article has changed since this summary was made."


class Listed(BaseModel):
    id: int
    url: str
    domain: str
    requests: int
    crawled_at: datetime | None
    title: str | None
    method: Method | None = Field(
        description="Null until there is a summary. `extractive`: no model wrote it."
    )
    is_outdated: bool = Field(description="The text has changed, and the summary is still the earlier one.")


class Article(Listed):
    summary: str | None
    questions: list[Answered]
    model: str | None
    embedding_model: str | None
    notes: list[str] = Field(description="What was left out, and why.")
    text: str | None
    worked_by: UUID | None = Field(description="The last job that crawled it or worked on it.")


def row(connection: sa.Connection, url: str) -> Row:
    if found := connection.execute(articles.select().where(articles.c.url == url)).first():
        return found
    raise NotFound("Nobody has asked for this address. Post it to /api/v1/articles first.")


def get(connection: sa.Connection, url: str) -> Article:
    article = row(connection, url)
    parts = sa.select(passages.c.heading, passages.c.body, passages.c.embedding_model)
    found = connection.execute(
        parts.where(passages.c.article_id == article.id).order_by(passages.c.position)
    ).all()
    models = {passage.embedding_model for passage in found}
    return Article(
        **article._asdict(),
        summary=found[SUMMARY].body if found else None,
        questions=[Answered(passage.heading, passage.body) for passage in found[SUMMARY + 1 :]],
        embedding_model=models.pop() if len(models) == 1 else None,
        notes=[note for note in (article.is_outdated and _OUTDATED, article.note) if note],
    )


def page(
    connection: sa.Connection, limit: int, cursor: int | None = None, domain: str | None = None
) -> Page[Listed]:
    query = sa.select(*(articles.c[name] for name in Listed.model_fields))
    if cursor:
        query = query.where(articles.c.id < cursor)
    if domain:
        query = query.where(articles.c.domain == domain)
    rows = connection.execute(query.order_by(articles.c.id.desc()).limit(limit + 1)).mappings()
    return Page[Listed].of([Listed(**found) for found in rows], limit, lambda article: article.id)


def change(tx: sa.Connection, article: Row, **values: object) -> None:
    tx.execute(articles.update().where(articles.c.id == article.id).values(**values))


def save_content(tx: sa.Connection, article: Row, content: Content) -> None:
    """The summary of another text stays until it is replaced. It is marked, as it may no longer be true."""
    text = storable(content.text)
    if text.split() != (article.text or "").split():
        change(tx, article, text=text, is_charged=False, too_long_at=None, is_outdated=bool(article.method))
    change(tx, article, title=storable(content.title), crawled_at=sa.func.now())


def save_digest(tx: sa.Connection, article: Row, digest: Digest) -> None:
    """The embedding of the summary that it replaces stays, so a search by meaning still finds the article."""
    language = sa.cast(language_of(article.text), REGCONFIG)

    def words(text: str, weight: str) -> sa.ColumnElement[Any]:
        return sa.func.setweight(sa.func.to_tsvector(language, text), sa.literal_column(f"'{weight}'"))

    tx.execute(passages.delete().where(passages.c.article_id == article.id, passages.c.position != SUMMARY))
    pairs = [(article.title, digest.summary), *((one.question, one.answer) for one in digest.questions)]
    for position, pair in enumerate(pairs):
        heading, body = map(storable, pair)
        searched = words(heading, "A").concat(words(body, "B"))
        if position == SUMMARY:
            searched = searched.concat(words(article.text[:_SEARCHED_CHARACTERS], "D"))
        passage = {"heading": heading, "body": body, "words": searched}
        new = insert(passages).values(article_id=article.id, position=position, **passage)
        replaced = passage | {"is_embedding_outdated": True}
        tx.execute(new.on_conflict_do_update(index_elements=passages.primary_key, set_=replaced))
    change(tx, article, method=digest.method, model=digest.model, note=digest.note, is_outdated=False)


def unembedded(connection: sa.Connection, article: Row, model: str) -> dict[int, str]:
    """The text of each passage that has no embedding of its own by this model, by its position."""
    query = sa.select(passages.c.position, passages.c.heading + "\n" + passages.c.body).where(
        passages.c.article_id == article.id,
        passages.c.embedding_model.is_distinct_from(model) | passages.c.is_embedding_outdated,
    )
    return {found[0]: found[1] for found in connection.execute(query.order_by(passages.c.position))}


def save_embeddings(tx: sa.Connection, article: Row, model: str, vectors: dict[int, Sequence[float]]) -> None:
    for position, vector in vectors.items():
        passage = passages.update().where(
            passages.c.article_id == article.id, passages.c.position == position
        )
        tx.execute(passage.values(embedding=vector, embedding_model=model, is_embedding_outdated=False))
