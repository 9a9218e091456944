"""Each publisher's settings, what it has used, and whether it may use more."""

from dataclasses import dataclass
from typing import Any, Literal
from uuid import UUID

import sqlalchemy as sa
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy.dialects.postgresql import insert

from app.api.paging import Page
from app.articles.tables import articles, charges, publishers
from app.errors import NotFound
from app.llm.tables import llm_calls

_THIS_MONTH = charges.c.at >= sa.func.date_trunc("month", sa.func.now())


class Terms(BaseModel):
    model_config = ConfigDict(extra="forbid")

    threshold: int = Field(1, ge=1, lt=2**31, description="The request at which an article is processed.")
    monthly_articles: int | None = Field(None, ge=0, lt=2**31)
    monthly_tokens: int | None = Field(None, ge=0, lt=2**63)


class Used(BaseModel):
    articles: int
    questions: int
    tokens: int


class Publisher(Terms):
    domain: str
    this_month: Used
    in_all: Used


@dataclass(frozen=True)
class Refusal:
    """The term that stands in a job's way. The console words it anew from `term` and `limit`."""

    term: Literal["threshold", "monthly_articles", "monthly_tokens"]
    limit: int
    reason: str


def register(tx: sa.Connection, domain: str) -> int:
    """The publisher's number."""
    known = sa.select(publishers.c.number).where(publishers.c.domain == domain)
    number: int | None = tx.scalar(known)
    if number is None:
        # ON CONFLICT would use up a number for each request that loses the race.
        tx.execute(sa.select(sa.func.pg_advisory_xact_lock(sa.func.hashtext(f"publisher {domain}"))))
        new = publishers.insert().values(domain=domain).returning(publishers.c.number)
        number = tx.scalar(known) or tx.execute(new).scalar_one()
    return number


def set_terms(tx: sa.Connection, domain: str, terms: Terms) -> Publisher:
    register(tx, domain)
    tx.execute(publishers.update().where(publishers.c.domain == domain).values(**terms.model_dump()))
    return get(tx, domain)


def get(connection: sa.Connection, domain: str) -> Publisher:
    if found := _listed(connection, publishers.c.domain == domain, 1):
        return found[0]
    raise NotFound("No publisher has this domain. Ask for one of its articles, or set its terms.")


def page(connection: sa.Connection, limit: int, cursor: str | None = None) -> Page[Publisher]:
    found = _listed(connection, publishers.c.domain > (cursor or ""), limit + 1)
    return Page[Publisher].of(found, limit, lambda publisher: publisher.domain)


def threshold(connection: sa.Connection, domain: str) -> int:
    query = sa.select(publishers.c.threshold).where(publishers.c.domain == domain)
    requests: int = connection.execute(query).scalar_one()
    return requests


def admit(tx: sa.Connection, job_id: UUID, article: sa.Row[*tuple[Any, ...]]) -> Refusal | None:
    """Open the job's charge, or say which limit forbids it. A job that was let in may go on to its end."""
    if article.is_charged and tx.scalar(sa.select(sa.exists().where(charges.c.job_id == job_id))):
        return None
    # One job of a publisher at a time, or several would take its last article.
    tx.execute(
        publishers.select().where(publishers.c.domain == article.domain).with_for_update(key_share=True)
    )
    publisher, new = get(tx, article.domain), int(not article.is_charged)
    used = publisher.this_month
    if new and (most := publisher.monthly_articles) is not None and used.articles >= most:
        reason = f"The publisher has reached its limit of {most:,} articles a month."
        return Refusal("monthly_articles", most, reason)
    if (most := publisher.monthly_tokens) is not None and used.tokens >= most:
        reason = f"The publisher has reached its limit of {most:,} tokens a month."
        return Refusal("monthly_tokens", most, reason)
    charge = insert(charges).values(job_id=job_id, domain=article.domain, articles=new)
    more = {"articles": charges.c.articles + new}
    tx.execute(charge.on_conflict_do_update(index_elements=[charges.c.job_id], set_=more))
    tx.execute(articles.update().where(articles.c.id == article.id).values(is_charged=True))
    return None


def settle(tx: sa.Connection, job_id: UUID, questions: int = 0) -> None:
    """Tokens are summed afresh from the job's calls, so a refused answer counts, and none counts twice."""
    spent = sa.func.coalesce(sa.func.sum(llm_calls.c.input_tokens + llm_calls.c.output_tokens), 0)
    tokens = sa.select(spent).where(llm_calls.c.job_id == job_id).scalar_subquery()
    mine = charges.update().where(charges.c.job_id == job_id)
    tx.execute(mine.values(tokens=tokens, questions=charges.c.questions + questions))


def _listed(connection: sa.Connection, which: sa.ColumnElement[bool], limit: int) -> list[Publisher]:
    def used(*when: sa.ColumnElement[bool]) -> sa.ScalarSelect[Any]:
        sums = [(name, sa.func.coalesce(sa.func.sum(charges.c[name]), 0)) for name in Used.model_fields]
        as_json = sa.func.json_build_object(*(part for pair in sums for part in pair))
        return sa.select(as_json).where(charges.c.domain == publishers.c.domain, *when).scalar_subquery()

    terms = (publishers.c[name] for name in Terms.model_fields)
    query = sa.select(
        publishers.c.domain, *terms, used(_THIS_MONTH).label("this_month"), used().label("in_all")
    )
    rows = connection.execute(query.where(which).order_by(publishers.c.domain).limit(limit))
    return [Publisher(**row) for row in rows.mappings()]
