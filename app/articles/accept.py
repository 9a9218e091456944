"""How a request for an article gets into the queue. The web process imports this, so it imports no parser."""

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from app.articles import addresses, publishers
from app.articles.tables import articles
from app.jobs.queue import Enqueued, enqueue

KIND = "article"
LABELLED_PUBLISHERS = 50


def accept(tx: sa.Connection, address: str, *, key: str | None = None) -> Enqueued:
    """The request is counted with the commit that makes its job, so no run of the job can count it again."""
    url = addresses.normalise(address)
    domain = addresses.domain_of(url)
    label = domain if publishers.register(tx, domain) <= LABELLED_PUBLISHERS else "other"
    # The update changes nothing, but holds the row, so that no two requests get one number.
    row = insert(articles).values(url=url, domain=domain, requests=0)
    row = row.on_conflict_do_update(index_elements=[articles.c.url], set_={"requests": articles.c.requests})
    article_id, so_far = tx.execute(row.returning(articles.c.id, articles.c.requests)).one()
    payload = {"url": url, "request": so_far + 1, "label": label}
    job = enqueue(tx, KIND, payload, key=f"{article_id}:{key}" if key else None)
    if job.is_new:
        tx.execute(articles.update().where(articles.c.id == article_id).values(requests=so_far + 1))
    return job
