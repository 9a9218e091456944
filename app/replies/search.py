"""Find a reply by any word or reference in it, whatever became of it.

Text and query are cut into words here and not by PostgreSQL, whose parser keeps an address or a file number
whole and knows no two spellings of an umlaut.
"""

import re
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
from app.reading.model import Decision, Kind, Reading
from app.reading.text.words import fold
from app.replies.accept import KIND
from app.replies.tables import PERIOD_DIGITS, TAGS, Outcome, replies

# Together they stay within the megabyte that a tsvector may hold.
MOST_WORDS = 20_000
_WORD_BYTES = 40
_SHOWN_CHARACTERS = 200
_RECENT = 2000
_FEW = 2000

_WORD = re.compile(r"[^\W\d_]+|\d+")
_SPACED_NUMBER = re.compile(r"(?<!\d)\d+(?: \d+)+")  # not from each digit, which is quadratic

_WRITTEN = sa.text("""
    INSERT INTO replies (job_id, received_at, outcome, kind, sender, subject, excerpt, words)
    SELECT :job_id, :received_at, coalesce((
        SELECT 'decided' FROM reviews
        WHERE job_id = :job_id AND resolved_at IS NOT NULL AND CAST(:outcome AS text) <> 'waiting'
    ), :outcome), :kind, :sender, :subject, :excerpt,
    array_to_tsvector(ARRAY(SELECT json_array_elements_text(CAST(:words AS json))))
    ON CONFLICT (job_id) DO UPDATE
    SET (outcome, kind, sender, subject, excerpt, words) = (
        excluded.outcome, excluded.kind, excluded.sender, excluded.subject, excluded.excerpt, excluded.words
    )
""")
_OUTCOMES = {
    Decision.REVIEW: Outcome.WAITING,
    Decision.BOOK: Outcome.BOOKED,
    Decision.IGNORE: Outcome.IGNORED,
}


class Search(BaseModel):
    q: str = Field("", max_length=200, description="Words that must all occur. `word*` matches a beginning.")
    outcome: Outcome | None = None
    kind: Kind | None = None
    limit: Limit = PAGE_SIZE
    cursor: UUID | None = None


class Found(BaseModel):
    job_id: UUID
    received_at: datetime
    outcome: Outcome
    kind: Kind
    sender: str
    subject: str
    excerpt: str


def record(tx: sa.Connection, job: Job, mail: Mail, reading: Reading) -> None:
    """Call it in the transaction that posts the reading, and after that."""
    name = job.payload.get("name", "")
    own_words = mail.body.text or next((file.text for file in mail.attachments if file.pages), "")
    texts = [mail.subject, name, mail.sender, mail.sender_name]
    texts += [*(claim.inquiry_id or "" for claim in reading.claims), mail.body.text]
    texts += [*(f"{file.name}\n{file.text}" for file in mail.attachments), mail.quoted]
    words = dict.fromkeys(word for text in texts for word in _words(storable(text)))
    row = {
        "job_id": job.id,
        "received_at": job.created_at,
        "outcome": _OUTCOMES[reading.decision].value,
        "kind": reading.kind.value,
        "sender": _shown(mail.sender),
        "subject": _shown(mail.subject or name),
        "excerpt": _shown(own_words),
        "words": as_json_array(islice(words, MOST_WORDS)),
    }
    tx.execute(_WRITTEN, row)


def _shown(text: str) -> str:
    return " ".join(storable(text[: 10 * _SHOWN_CHARACTERS]).split())[:_SHOWN_CHARACTERS]


def _words(text: str) -> Iterator[str]:
    """A reference or an amount counts in its pieces and whole, so its punctuation does not matter."""
    folded = fold(text)
    for chunk in dict.fromkeys([*folded.split(), *_SPACED_NUMBER.findall(folded)]):
        pieces = _WORD.findall(chunk)
        yield from map(_cut, pieces)
        if len(pieces) > 1:
            yield _cut("".join(pieces))


def _cut(word: str) -> str:
    return word.encode()[:_WORD_BYTES].decode(errors="ignore")


def _tsquery(typed: str) -> str:
    """Only letters and digits get through, so nothing that is typed acts as an operator."""
    terms = []
    for chunk in fold(typed).split():
        if pieces := _WORD.findall(chunk):
            star = ":*" if chunk.endswith("*") else ""
            apart = " & ".join(f"'{_cut(piece)}'" for piece in pieces)
            terms.append(f"('{_cut(''.join(pieces))}'{star} | {apart}{star})")
    return " & ".join(terms)


def has_any(phrases: Iterable[str]) -> sa.ColumnElement[bool]:
    """True of a reply that has all the words of one of these phrases."""
    terms = " | ".join(f"({terms})" for terms in map(_tsquery, phrases) if terms)
    return replies.c.words.bool_op("@@")(sa.cast(terms, TSQUERY)) if terms else sa.false()


def find(tx: sa.Connection, search: Search) -> Page[Found]:
    """Newest first. It needs a transaction."""

    def newest(rows: sa.FromClause, *conditions: sa.ColumnElement[bool]) -> list[Found]:
        query = sa.select(*(rows.c[name] for name in Found.model_fields)).where(*conditions)
        query = query.order_by(rows.c.job_id.desc()).limit(search.limit + 1)
        return [Found(**row) for row in tx.execute(query).mappings()]

    # The values are spelt out, since the best index depends on how rare they are.
    chosen = {"outcome": search.outcome, "kind": search.kind}
    filters = [replies.c[name] == _spelt(value.value) for name, value in chosen.items() if value]
    filters += [replies.c.job_id < search.cursor] if search.cursor else []
    if not search.q.strip():
        return _page(newest(replies, *filters), search)
    if not (terms := _tsquery(search.q)):
        return _page([], search)

    # The planner cannot know whether words occur together, and a wrong guess reads every reply. Common words
    # fill a page from the recent ones; for all others the index is asked.
    wanted = sa.cast(_spelt(terms), TSQUERY)
    recent = replies.select().where(*filters).order_by(replies.c.job_id.desc()).limit(_RECENT).subquery()
    found = newest(recent, recent.c.words.bool_op("@@")(wanted))
    if len(found) <= search.limit and tx.scalar(sa.select(sa.func.count()).select_from(recent)) == _RECENT:
        job_ids = list(islice(_matches(tx, wanted, search), search.limit + 1))
        found = newest(replies, replies.c.job_id.in_(job_ids))
    return _page(found, search)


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


def _page(found: list[Found], search: Search) -> Page[Found]:
    return Page[Found].of(found, search.limit, lambda reply: reply.job_id)


def proposes_one_of(inquiry_ids: Collection[str]) -> sa.ColumnElement[bool]:
    """Of a job, in the form that the index `jobs_by_inquiry` serves."""
    return sa.and_(jobs.c.kind == KIND, jobs.c.result.is_not(None), names_one_of(inquiry_ids, jobs.c.result))


def names_one_of(inquiry_ids: Collection[str], reading: sa.ColumnElement[Any]) -> sa.ColumnElement[bool]:
    named = sa.func.inquiries_in(reading, type_=JSONB)
    return named.bool_op("?|")(sa.literal(list(inquiry_ids), sa.ARRAY(sa.Text)))
