"""The kinds of job that Sortroom has."""

from app.deliveries import outbox
from app.jobs.attempt import JobKind
from app.replies import accept
from app.settings import Settings

NAMES = (accept.KIND, outbox.KIND)


def job_kinds(settings: Settings) -> list[JobKind]:
    # Imported here, so that a process which needs only the names loads no reader.
    from app.deliveries import handler as deliveries
    from app.replies import handler as replies

    return [replies.job_kind(outbox.Outbox(settings)), deliveries.job_kind(settings)]
