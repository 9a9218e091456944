"""The articles and questions that are nearest to a query: by meaning where that can be had, else by words."""

from typing import Literal

import sqlalchemy as sa
from pydantic import BaseModel

from app.articles.model import MOST_QUESTIONS
from app.articles.tables import SUMMARY, passages
from app.db import Database, storable
from app.llm.embeddings import Embedder

Ranking = Literal["pgvector", "embeddings", "text"]

MAX_QUERY = 500
# Without pgvector, each product is worked out in plain SQL, which is too slow for a whole archive.
COMPARED_WITHOUT_PGVECTOR = 2000

# Any of the words will do, as a question has more of them than its answer repeats.
_WORDS = """CAST(replace(
    CAST(plainto_tsquery('english', :query) || plainto_tsquery('german', :query) AS text), ' & ', ' | '
) AS tsquery)"""
_CHOSEN = """article_passages p JOIN articles a ON a.id = p.article_id
    WHERE (CAST(:domain AS text) IS NULL OR a.domain = :domain)"""
_COMPARABLE = "embedding_model = :model AND cardinality(embedding) = cardinality(CAST(:vector AS real[]))"
_SCORED: dict[Ranking, str] = {
    "text": f"SELECT p.*, ts_rank(words, {_WORDS}, 1) AS score FROM {_CHOSEN} AND words @@ {_WORDS}",
    "pgvector": f"""
        SELECT p.*, inner_product(CAST(embedding AS vector), CAST(CAST(:vector AS real[]) AS vector)) AS score
        FROM {_CHOSEN} AND {_COMPARABLE}""",
    "embeddings": f"""
        SELECT *, (SELECT sum(x * y) FROM unnest(embedding, CAST(:vector AS real[])) AS pair (x, y)) AS score
        FROM (SELECT p.* FROM {_CHOSEN} AND {_COMPARABLE}
              ORDER BY ts_rank(words, (SELECT {_WORDS}), 1) DESC, article_id DESC LIMIT :compared
        ) AS likely""",
}
_BEST = f"""
    SELECT a.url, a.title, a.is_outdated, summary.body AS summary, best.*
    FROM (SELECT article_id, position, heading AS question, body AS answer, score FROM ({{}}) AS scored
          ORDER BY score DESC LIMIT :passages) AS best
    JOIN articles a ON a.id = best.article_id
    JOIN article_passages summary ON summary.article_id = a.id AND summary.position = {SUMMARY}
    ORDER BY score DESC, a.id, best.position
"""


class RelatedArticle(BaseModel):
    url: str
    title: str
    summary: str
    is_outdated: bool
    score: float


class RelatedQuestion(BaseModel):
    url: str
    title: str
    question: str
    answer: str
    is_outdated: bool
    score: float


class Related(BaseModel):
    ranking: Ranking
    articles: list[RelatedArticle]
    questions: list[RelatedQuestion]


def find(
    db: Database, embedder: Embedder | None, query: str, limit: int, domain: str | None = None
) -> Related:
    """An article scores as its best passage does."""
    query = storable(query)[:MAX_QUERY].strip()
    vector = embedder.embed_query(db, query) if query and embedder and _is_in_use(db, embedder) else None
    given = {
        "query": query,
        "domain": domain,
        "vector": vector,
        "model": embedder and embedder.model,
        "compared": COMPARED_WITHOUT_PGVECTOR,
        "passages": limit * (1 + MOST_QUESTIONS),  # enough for `limit` articles, however they fall
    }
    with db.statements() as connection:
        ranking: Ranking = "text"
        if vector:
            has_pgvector = connection.scalar(sa.text("SELECT to_regtype('vector') IS NOT NULL"))
            ranking = "pgvector" if has_pgvector else "embeddings"
        rows = connection.execute(sa.text(_BEST.format(_SCORED[ranking])), given).mappings().all()
    found: dict[str, RelatedArticle] = {}
    for row in rows:
        found.setdefault(row["url"], RelatedArticle(**row))
    questions = [RelatedQuestion(**row) for row in rows if row["position"] != SUMMARY]
    return Related(ranking=ranking, articles=[*found.values()][:limit], questions=questions[:limit])


def _is_in_use(db: Database, embedder: Embedder) -> bool:
    with db.statements() as connection:
        return bool(
            connection.scalar(sa.select(sa.exists().where(passages.c.embedding_model == embedder.model)))
        )
