"""The article job. After a wait it runs again from the top, and passes over each step that is saved.

Each request is a job, but only one job at a time works on an article. The others wait, and find it done.
"""

from dataclasses import asdict, dataclass
from datetime import timedelta
from typing import Any

import sqlalchemy as sa

from app.articles import asking, extractive, publishers, store
from app.articles.accept import KIND
from app.articles.crawler import Crawl
from app.articles.model import Content, Digest
from app.articles.publishers import Refusal
from app.articles.store import Article, Row
from app.articles.tables import articles
from app.deliveries.outbox import Outbox
from app.jobs.attempt import Attempt, JobKind
from app.jobs.errors import Permanent, Wait
from app.jobs.states import OPEN, Status
from app.jobs.store.leases import Job
from app.jobs.store.tables import jobs
from app.llm.client import Llm
from app.llm.embeddings import Embedder
from app.llm.model import NoAnswer, TooLong
from app.settings import Settings

_NO_MODEL = "No language model is set. The summary and the answers are sentences picked from the article."
_NO_EMBEDDER = "Embeddings were left out, as EMBEDDING_PROVIDER is not set."
_NAP_SECONDS = 0.5, 300


@dataclass(frozen=True)
class ArticleHandler:
    settings: Settings
    llm: Llm | None
    embedder: Embedder | None
    outbox: Outbox

    def __call__(self, attempt: Attempt) -> None:
        article = self._crawled(attempt)
        if refusal := self._below_threshold(attempt, article):
            return _skip(attempt, article, refusal)
        if self._is_done(attempt, article):
            return self._finish(attempt, article)
        article = _take(attempt)
        if self._is_done(attempt, article):  # The job before this one has finished in between.
            return self._finish(attempt, article)
        with attempt.transaction() as tx:
            refusal = publishers.admit(tx, attempt.job.id, article)
        if refusal:
            return _skip(attempt, article, refusal)
        self._summarise(attempt, article)
        self._embed(attempt, article)
        return self._finish(attempt, article)

    def on_failed(self, tx: sa.Connection, job: Job, error: str) -> None:
        publishers.settle(tx, job.id)
        self.outbox.alert(tx, job, error)

    def _crawled(self, attempt: Attempt) -> Row:
        # From the request and not from now, so that a long wait for quota brings no second crawl.
        oldest = attempt.job.enqueued_at - timedelta(seconds=self.settings.crawl_cache_seconds)
        for read in (_read, _take):  # Most requests need no turn, and one that got it may find the work done.
            article = read(attempt)
            if article.crawled_at and article.crawled_at >= oldest:
                return article
        content = Crawl(attempt, self.settings).content(article.url)
        with attempt.transaction() as tx:
            store.save_content(tx, article, content)
        attempt.passed("crawled")
        return _read(attempt)

    def _is_done(self, attempt: Attempt, article: Row) -> bool:
        with attempt.db.statements() as connection:
            lacks_vectors = self.embedder and store.unembedded(connection, article, self.embedder.model)
        return _is_summarised(article) and not lacks_vectors

    def _below_threshold(self, attempt: Attempt, article: Row) -> Refusal | None:
        if _is_summarised(article):
            return None
        with attempt.db.statements() as connection:
            needed = publishers.threshold(connection, article.domain)
        if (request := attempt.job.payload["request"]) >= needed:
            return None
        reason = f"This is request {request:,} of the {needed:,} that the publisher's threshold asks for."
        return Refusal("threshold", needed, reason)

    def _summarise(self, attempt: Attempt, article: Row) -> None:
        if _is_summarised(article):
            return
        digest = self._digest(attempt, article)
        with attempt.transaction() as tx:
            store.save_digest(tx, article, digest)
            publishers.settle(tx, attempt.job.id, questions=len(digest.questions))
        attempt.passed("summarised")

    def _digest(self, attempt: Attempt, article: Row) -> Digest:
        content, too_long_at = Content(article.title, article.text), article.too_long_at
        if self.llm is None:
            return extractive.digest(content, _NO_MODEL)
        try:
            while True:  # until `room` finds that too little is left
                characters = asking.room(self.llm, content, too_long_at)
                try:
                    return asking.digest(attempt, self.llm, content, characters)
                except TooLong:
                    too_long_at = characters
                    with attempt.transaction() as tx:
                        store.change(tx, article, too_long_at=too_long_at)
        except NoAnswer as why:
            return extractive.digest(content, f"{why} Sentences were picked from the article instead.")

    def _embed(self, attempt: Attempt, article: Row) -> None:
        if self.embedder is None:
            return
        with attempt.db.statements() as connection:
            texts = store.unembedded(connection, article, self.embedder.model)
        while texts:
            vectors = self.embedder.embed_batch(attempt, list(texts.values()))
            batch = dict(zip(texts, vectors, strict=False))
            with attempt.transaction() as tx:
                store.save_embeddings(tx, article, self.embedder.model, batch)
                publishers.settle(tx, attempt.job.id)
            texts = {position: text for position, text in texts.items() if position not in batch}
        attempt.passed("embedded")

    def _finish(self, attempt: Attempt, article: Row) -> None:
        with attempt.transaction() as tx:
            done = store.get(tx, article.url)
            if not _is_summarised(done) or done.summary is None:  # Another job has just found a new text.
                raise _nap(attempt.job)
            if not done.embedding_model:
                done.notes.append(_NO_EMBEDDER)
            attempt.finish(_as_result(done))


def _is_summarised(article: Row | Article) -> bool:
    """As its text stands now."""
    return bool(article.method) and not article.is_outdated


def _as_result(article: Article) -> dict[str, Any]:
    return article.model_dump(mode="json", exclude={"id", "text", "worked_by"})


def _read(attempt: Attempt) -> Row:
    with attempt.db.statements() as connection:
        return store.row(connection, attempt.job.payload["url"])


def _take(attempt: Attempt) -> Row:
    """Become the job that works on the article. That lapses by itself, however the job ends."""
    job = attempt.job
    with attempt.transaction() as tx:
        locked = articles.select().where(articles.c.url == job.payload["url"]).with_for_update(key_share=True)
        article = tx.execute(locked).one()
        state = sa.select(jobs.c.status, jobs.c.finished_at, jobs.c.error)
        if other := tx.execute(state.where(jobs.c.id == article.worked_by, jobs.c.id != job.id)).first():
            if other.status in OPEN:
                raise _nap(job)
            if other.status == Status.FAILED and other.finished_at > job.enqueued_at:
                raise Permanent(other.error)  # It tried on behalf of all who were waiting.
        store.change(tx, article, worked_by=job.id)
    return article


def _nap(job: Job) -> Wait:
    least, most = _NAP_SECONDS
    age = (job.started_at - job.enqueued_at).total_seconds()
    return Wait("waiting for another request for this article", min(max(age / 10, least), most))


def _skip(attempt: Attempt, article: Row, refusal: Refusal) -> None:
    """Whoever asked still gets the summary that there is."""
    with attempt.transaction() as tx:
        standing = _as_result(store.get(tx, article.url)) if article.method else {}
        result = standing | {"url": article.url, "title": article.title} | asdict(refusal)
        attempt.finish(result, Status.SKIPPED)


def job_kind(settings: Settings, llm: Llm | None, embedder: Embedder | None, outbox: Outbox) -> JobKind:
    handler = ArticleHandler(settings, llm, embedder, outbox)
    return JobKind(
        KIND,
        handler,
        rank=2,
        on_failed=handler.on_failed,
        labels=lambda job: {"publisher_domain": job.payload["label"]},
    )
