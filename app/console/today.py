"""The first page: what is due for the person who signed in. A long list is cut, and links to the rest."""

from datetime import date

import sqlalchemy as sa
from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from app.api.auth import SignedIn
from app.api.context import Ctx
from app.clients import reminders
from app.clients.plans import lapsed
from app.clients.progress import TIME_TO_ANSWER_AN_OFFER
from app.console.pages import render
from app.jobs.admin import control
from app.ledger import tables, tasks
from app.letters import store
from app.letters.model import State
from app.replies import overview
from app.replies.accept import KIND
from app.reviews import nearly_sure, reviews

LISTED = 10
# Each has to be found, so counting them all would take as long as exporting them.
COUNTED_REMINDERS = 50

router = APIRouter()


@router.get("/")
def today_page(ctx: Ctx, request: Request, person: SignedIn) -> HTMLResponse:
    settings, today = ctx.settings, ctx.settings.today()
    with ctx.db.statements() as connection:
        return render(
            request,
            "today.html",
            listed=LISTED,
            urgent=tasks.page(connection, LISTED, urgent=True).items,
            urgent_tasks=tasks.count(connection, urgent=True),
            to_do=tasks.find(connection, _is_for(person.name, today), limit=LISTED + 1),
            open_tasks=tasks.count(connection),
            reviews=reviews.count(connection, "open"),
            nearly_sure=nearly_sure.count_nearly_sure(connection, settings),
            spot_checks=reviews.count(connection, "spot_check"),
            reminders=reminders.page(
                connection, settings.reminder_after_days, COUNTED_REMINDERS, zone=settings.zone
            ),
            reminder_days=settings.reminder_after_days,
            drafts=store.count(connection, State.DRAFT),
            to_print=store.count(connection, State.TO_PRINT),
            plans=lapsed.newest(connection, today, LISTED + 1),
            offer_days=TIME_TO_ANSWER_AN_OFFER.days,
            has_inquiries=overview.has_inquiries(connection),
            has_mail=overview.last_mail_at(connection) is not None,
            is_mail_read=_is_mail_read(connection),
            trial_mode=settings.trial_mode,
        )


def _is_for(name: str, today: date) -> sa.ColumnElement[bool]:
    """Their own tasks, and those that are due and nobody's. Urgent ones have their own list."""
    task = tables.tasks.c
    is_theirs = sa.func.lower(task.owner) == sa.func.lower(name)
    return tasks.IS_OPEN & task.urgent.is_(None) & (is_theirs | task.owner.is_(None) & (task.due <= today))


def _is_mail_read(connection: sa.Connection) -> bool:
    """If not, an empty page does not mean that nothing is due."""
    is_paused = any(pause.kind == KIND for pause in control.pauses(connection))
    return not is_paused and bool(control.live_workers(connection))
