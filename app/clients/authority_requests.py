"""Which of the creditors' questions ask for the client's authority."""

import re
from collections.abc import Iterable
from uuid import UUID

import sqlalchemy as sa

from app.clients import mail_text
from app.ledger.task_model import Source, Task
from app.reading.model import Kind
from app.reading.text.words import fold

# Not the regulator in a footer, nor a council.
_AUTHORITY = re.compile(
    r"vollmacht|bevollmaechtigung|schweigepflicht|einverstaendniserkl|power of attorney|consent form"
    r"|(?<!conduct )(?<!regulation )(?<!local )\bauthori(?:ty|[sz]ation)|(?:signed|written) consent"
)


def among(tx: sa.Connection, tasks: Iterable[Task]) -> set[UUID]:
    """The replies of those open questions that name it in the sender's own words."""
    asking = {
        task.job_id
        for task in tasks
        if task.source is Source.REPLY and task.kind is Kind.QUESTION and not task.closed_at
    }
    return {
        one
        for one in asking
        if one and _AUTHORITY.search(" ".join(fold(mail_text.own_words(tx, one)).split()))
    }
