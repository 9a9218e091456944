"""The kinds of job that Sortroom has."""

from app.articles.accept import KIND as ARTICLE
from app.deliveries import outbox
from app.documents.accept import KIND as DOCUMENT
from app.jobs.attempt import JobKind
from app.replies import accept
from app.settings import Settings

NAMES = (accept.KIND, outbox.KIND, DOCUMENT, ARTICLE)


def job_kinds(settings: Settings) -> list[JobKind]:
    # Imported here, so that a process which needs only the names loads no reader.
    from app.articles import handler as articles
    from app.deliveries import handler as deliveries
    from app.documents import handler as documents
    from app.letters import sending
    from app.llm import client, embeddings
    from app.replies import handler as replies

    post = outbox.Outbox(settings)
    llm = client.connect(settings, on_hold=post.alert_hold)
    return [
        replies.job_kind(settings, post, llm),
        deliveries.job_kind(settings, sending.send, sending.give_up),
        documents.job_kind(settings, llm, post),
        articles.job_kind(settings, llm, embeddings.connect(settings, post.alert_hold), post),
    ]
