"""Find a reply by any word or reference in it, or by the client and figures that it is filed under."""

from collections.abc import Collection, Iterable, Iterator
from datetime import datetime
from itertools import islice
from typing import Any
from uuid import UUID

import sqlalchemy as sa
from pydantic import BaseModel, Field
from sqlalchemy.dialects.postgresql import ARRAY, JSONB, TSQUERY

from app.api.paging import PAGE_SIZE, Limit, Page
from app.db import as_json_array, storable
from app.formats.model import Mail
from app.jobs.store.leases import Job
from app.jobs.store.tables import jobs
from app.ledger import inquiries
from app.reading.doubts import is_only_a_guess
from app.reading.model import Kind, Money
from app.replies.accept import KIND
from app.replies.posting import Posted
from app.replies.tables import PERIOD_DIGITS, TAGS, Outcome, replies
from app.reviews import indexing, search_words, standing
from app.reviews.indexing import Filed

# Together they stay within the megabyte that a tsvector may hold.
MOST_WORDS = 20_000
_SHOWN_CHARACTERS = 200
_RECENT = 2000
_FEW = 2000

_WRITTEN = sa.text("""
    INSERT INTO replies (job_id, received_at, outcome, kind, sender, subject, excerpt, words)
    SELECT :job_id, :received_at, :outcome, :kind, :sender, :subject, :excerpt,
    array_to_tsvector(ARRAY(SELECT json_array_elements_text(CAST(:words AS json))))
    ON CONFLICT (job_id) DO UPDATE
    SET (outcome, kind, sender, subject, excerpt, words) = (
        excluded.outcome, excluded.kind, excluded.sender, excluded.subject, excluded.excerpt, excluded.words
    )
""")


class Search(BaseModel):
    q: str = Field("", max_length=200, description="Words that must all occur. `word*` matches a beginning.")
    outcome: Outcome | None = None
    kind: Kind | None = None
    limit: Limit = PAGE_SIZE
    cursor: UUID | None = None


class About(BaseModel):
    """One inquiry that a reply answers."""

    inquiry_id: str
    client_name: str
    creditor_name: str
    total: Money | None
    currency: str | None
    is_booked: bool = Field(description="Otherwise a total is only proposed.")


class Found(BaseModel):
    job_id: UUID
    received_at: datetime
    outcome: Outcome
    kind: Kind
    sender: str
    subject: str
    excerpt: str
    about: list[About] = Field([], description="As it stands now. A mere guess at the inquiry is left out.")


_STORED = [name for name in Found.model_fields if name in replies.c]


def filed(tx: sa.Connection, posted: Posted) -> Filed:
    """For `record`, which runs in a pipeline and so can read nothing."""
    if posted.booked:
        return indexing.just_booked(posted.reading.kind, posted.booked)
    return indexing.filed(tx, standing.with_reading(tx, posted.origin.job_id, posted.reading))


def record(tx: sa.Connection, job: Job, mail: Mail, filed: Filed) -> None:
    """Call it in the transaction that posts the reading, and after that."""
    name = job.payload.get("name", "")
    own_words = mail.body.text or next((file.text for file in mail.attachments if file.pages), "")
    texts = [mail.subject, name, mail.sender, mail.sender_name, mail.body.text]
    texts += [*(f"{file.name}\n{file.text}" for file in mail.attachments), mail.quoted]
    words = dict.fromkeys(word for text in texts for word in search_words.own(storable(text)))
    row = {
        "job_id": job.id,
        "received_at": job.created_at,
        "outcome": filed.outcome,
        "kind": filed.kind,
        "sender": _shown(mail.sender),
        "subject": _shown(mail.subject or name),
        "excerpt": _shown(own_words),
        "words": as_json_array([*islice(words, MOST_WORDS), *filed.words]),
    }
    tx.execute(_WRITTEN, row)


def _shown(text: str) -> str:
    return " ".join(storable(text[: 10 * _SHOWN_CHARACTERS]).split())[:_SHOWN_CHARACTERS]


def has_any(phrases: Iterable[str]) -> sa.ColumnElement[bool]:
    """True of a reply that has all the words of one of these phrases."""
    terms = " | ".join(f"({terms})" for terms in map(search_words.tsquery, phrases) if terms)
    return replies.c.words.bool_op("@@")(sa.cast(terms, TSQUERY)) if terms else sa.false()


def find(tx: sa.Connection, search: Search) -> Page[Found]:
    """Newest first. It needs a transaction."""

    def newest(rows: sa.FromClause, *conditions: sa.ColumnElement[bool]) -> list[Found]:
        query = sa.select(*(rows.c[name] for name in _STORED)).where(*conditions)
        query = query.order_by(rows.c.job_id.desc()).limit(search.limit + 1)
        return [Found(**row) for row in tx.execute(query).mappings()]

    # The values are spelt out, since the best index depends on how rare they are.
    chosen = {"outcome": search.outcome, "kind": search.kind}
    filters = [replies.c[name] == _spelt(value.value) for name, value in chosen.items() if value]
    filters += [replies.c.job_id < search.cursor] if search.cursor else []
    if not search.q.strip():
        return _page(tx, newest(replies, *filters), search)
    if not (terms := search_words.tsquery(search.q, or_filed=True)):
        return _page(tx, [], search)

    # The planner cannot know whether words occur together, and a wrong guess reads every reply. Common words
    # fill a page from the recent ones; for all others the index is asked.
    wanted = sa.cast(_spelt(terms), TSQUERY)
    recent = replies.select().where(*filters).order_by(replies.c.job_id.desc()).limit(_RECENT).subquery()
    found = newest(recent, recent.c.words.bool_op("@@")(wanted))
    if len(found) <= search.limit and tx.scalar(sa.select(sa.func.count()).select_from(recent)) == _RECENT:
        job_ids = list(islice(_matches(tx, wanted, search), search.limit + 1))
        found = newest(replies, replies.c.job_id.in_(job_ids))
    return _page(tx, found, search)


def _matches(tx: sa.Connection, wanted: sa.ColumnElement[Any], search: Search) -> Iterator[UUID]:
    """Newest first. The index knows no order, so many matches are fetched a period at a time."""
    tx.execute(sa.text("SET LOCAL enable_seqscan = off"))
    chosen = [value.value for value in (search.outcome, search.kind) if value]

    def tagged(tags: list[str]) -> sa.Select[Any]:
        has_tags = sa.literal_column(TAGS, ARRAY(sa.Text)).contains(tags) if tags else sa.true()
        return sa.select(replies.c.job_id).where(replies.c.words.bool_op("@@")(wanted), has_tags)

    before = search.cursor or UUID(int=2**128 - 1)
    if len(some := tx.scalars(tagged(chosen).limit(_FEW + 1)).all()) <= _FEW:
        yield from sorted((job_id for job_id in some if job_id < before), reverse=True)
        return
    last = sa.select(replies.c.job_id).order_by(replies.c.job_id.desc()).limit(1)
    while latest := tx.scalar(last.where(replies.c.job_id < before)):
        period = latest.hex[:PERIOD_DIGITS]
        job_id = tagged([*chosen, period]).cte().prefix_with("MATERIALIZED").c.job_id
        yield from tx.scalars(
            sa.select(job_id).where(job_id < before).order_by(job_id.desc()).limit(search.limit + 1)
        )
        before = UUID(period.ljust(32, "0"))


def _spelt(value: str) -> sa.BindParameter[Any]:
    return sa.literal(value, literal_execute=True)


def _page(tx: sa.Connection, found: list[Found], search: Search) -> Page[Found]:
    now = standing.of_replies(tx, [reply.job_id for reply in found])
    known = inquiries.by_id(tx, {one.inquiry_id or "" for its in now.values() for one in its.reading.claims})
    for reply in found:
        if (its := now.get(reply.job_id)) and (its.booked_on or not is_only_a_guess(its.reading)):
            reply.about = [
                About(
                    **claim.model_dump(include={"inquiry_id", "total", "currency"}),
                    **inquiry.model_dump(include={"client_name", "creditor_name"}),
                    is_booked=inquiry.id in its.booked_on,
                )
                for claim in its.reading.claims
                if (inquiry := known.get(claim.inquiry_id or ""))
            ]
    return Page[Found].of(found, search.limit, lambda reply: reply.job_id)


def proposes_one_of(inquiry_ids: Collection[str]) -> sa.ColumnElement[bool]:
    """Of a job, in the form that the index `jobs_by_inquiry` serves."""
    return sa.and_(jobs.c.kind == KIND, jobs.c.result.is_not(None), names_one_of(inquiry_ids, jobs.c.result))


def names_one_of(inquiry_ids: Collection[str], reading: sa.ColumnElement[Any]) -> sa.ColumnElement[bool]:
    named = sa.func.inquiries_in(reading, type_=JSONB)
    return named.bool_op("?|")(sa.literal(list(inquiry_ids), sa.ARRAY(sa.Text)))
