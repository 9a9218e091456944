"""Which of the sections that most offices never use are in the menu."""

import sqlalchemy as sa
from fastapi import Request

from app.api.context import Ctx
from app.articles.tables import articles
from app.documents.accept import KIND as DOCUMENT
from app.jobs.admin import control

_IN_USE = sa.select(sa.exists().where(control.matching(DOCUMENT, None)), sa.select(articles.c.id).exists())


def note_extras(ctx: Ctx, request: Request) -> None:
    """For `base.html`, which finds them in `request.state`."""
    with ctx.db.statements() as connection:
        has_documents, has_articles = connection.execute(_IN_USE).one()
    request.state.shows_documents = has_documents or ctx.settings.show_documents
    request.state.shows_articles = has_articles or ctx.settings.show_articles
