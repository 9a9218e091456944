"""Find a reply by any word or reference in it, whatever became of it.

Text and query are cut into words here and not by PostgreSQL, whose parser keeps an address or a file number
whole and knows no two spellings of an umlaut.
"""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice
from typing import Annotated, Any
from uuid import UUID

import sqlalchemy as sa
from fastapi import APIRouter, Query
from pydantic import BaseModel, Field
from sqlalchemy.dialects.postgresql import TSQUERY, insert

from app.api.context import Ctx
from app.api.paging import PAGE_SIZE, Limit, Page
from app.db import storable
from app.formats.model import Mail
from app.jobs.leases import Job
from app.ledger.tables import reviews
from app.reading.model import Decision, Kind, Reading
from app.reading.words import fold
from app.replies.tables import Outcome, replies

# Together they stay within the megabyte that a tsvector may hold.
MOST_WORDS = 20_000
_WORD_BYTES = 40
_SHOWN_CHARACTERS = 200
_RECENT = 2000

_WORD = re.compile(r"[^\W\d_]+|\d+")
_SPACED_NUMBER = re.compile(r"\d+(?: \d+)+")

router = APIRouter(tags=["replies"])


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
    row = insert(replies).values(
        job_id=job.id,
        received_at=job.created_at,
        outcome=_outcome(tx, job.id, reading),
        kind=reading.kind,
        sender=_shown(mail.sender),
        subject=_shown(mail.subject or name),
        excerpt=_shown(own_words),
        words=sa.func.array_to_tsvector(sa.cast(list(islice(words, MOST_WORDS)), sa.ARRAY(sa.Text))),
    )
    tx.execute(row.on_conflict_do_update(constraint=replies.primary_key, set_=dict(row.excluded)))


def _outcome(tx: sa.Connection, job_id: UUID, reading: Reading) -> Outcome:
    if reading.decision is Decision.REVIEW:
        return Outcome.WAITING
    if tx.scalar(sa.select(reviews.c.resolved_at).where(reviews.c.job_id == job_id)):
        return Outcome.DECIDED
    return Outcome.BOOKED if reading.decision is Decision.BOOK else Outcome.IGNORED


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
    # fill a page from the recent ones; for all others the index has few rows to give.
    wanted = sa.cast(_spelt(terms), TSQUERY)
    recent = replies.select().where(*filters).order_by(replies.c.job_id.desc()).limit(_RECENT).subquery()
    found = newest(recent, recent.c.words.bool_op("@@")(wanted))
    if len(found) <= search.limit:
        tx.execute(sa.text("SET LOCAL enable_seqscan = off"))
        matches = sa.select(*(replies.c[name] for name in Found.model_fields))
        matches = matches.where(replies.c.words.bool_op("@@")(wanted), *filters)
        found = newest(matches.cte().prefix_with("MATERIALIZED"))
    return _page(found, search)


def _spelt(value: str) -> sa.BindParameter[Any]:
    return sa.literal(value, literal_execute=True)


def _page(found: list[Found], search: Search) -> Page[Found]:
    return Page[Found].of(found, search.limit, lambda reply: reply.job_id)


@router.get("/replies")
def search_replies(ctx: Ctx, search: Annotated[Search, Query()]) -> Page[Found]:
    """Every reply that has been read, ignored ones too, newest first."""
    with ctx.db.transaction() as tx:
        return find(tx, search)
