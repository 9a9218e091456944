"""Users, tokens and the audit log for administrators, and everyone's own account."""

import re
from collections.abc import Sequence
from datetime import date, datetime
from typing import Any

import sqlalchemy as sa
from fastapi import APIRouter, Depends, Request
from fastapi.responses import HTMLResponse

from app.api.accounts import audit, hashing, second_factor, tokens, users
from app.api.auth import SignedIn, administrator
from app.api.context import Ctx
from app.console.pages import render
from app.jobs.states import Status
from app.ledger.tables import bookings
from app.reading.model import Kind

# The log keeps its values as JSON, and the page reads them back with these.
_READING_VALUES: dict[str, Any] = {
    "parse_day": date.fromisoformat,
    "parse_moment": datetime.fromisoformat,
    "reply_kinds": list(Kind),
    "statuses": list(Status),
}

router = APIRouter()


@router.get("/users", dependencies=[Depends(administrator)])
def users_and_tokens(ctx: Ctx, request: Request) -> HTMLResponse:
    with ctx.db.statements() as connection:
        return render(
            request,
            "users.html",
            users=users.every(connection),
            tokens=tokens.every(connection),
            shortest=hashing.MIN_PASSWORD,
            is_required=ctx.settings.require_second_factor,
        )


@router.get("/users/audit", dependencies=[Depends(administrator)])
def audit_log(
    ctx: Ctx, request: Request, who: str = "", object_id: str = "", cursor: audit.Cursor = None
) -> HTMLResponse:
    with ctx.db.statements() as connection:
        entries = audit.newest(connection, who=who.strip(), object_id=object_id.strip(), cursor=cursor)
        totals = _corrected_totals(connection, entries.items)
    return render(
        request, "audit.html", entries=entries, totals=totals, who=who, object_id=object_id, **_READING_VALUES
    )


@router.get("/account")
def account(ctx: Ctx, request: Request, person: SignedIn) -> HTMLResponse:
    with ctx.db.statements() as connection:
        left = second_factor.recovery_codes_left(connection, person.id)
    return render(
        request,
        "account.html",
        shortest=hashing.MIN_PASSWORD,
        recovery_codes_left=left,
        is_required=ctx.settings.require_second_factor,
    )


def _corrected_totals(tx: sa.Connection, entries: Sequence[audit.Entry]) -> dict[int, sa.RowMapping]:
    """By entry. They come from the ledger and not from the log, so that they go when a client is erased."""
    replaced = {
        entry.id: int(entry.object_id)
        for entry in entries
        if entry.action in ("correct_booking", "undo_booking")
        and entry.status in (None, 200)
        and entry.object_id
        and re.fullmatch(r"[0-9]{1,18}", entry.object_id)
    }
    old, new = bookings.alias(), bookings.alias()
    query = sa.select(
        *old.c["id", "inquiry_id"],
        *(old.c.total.label("old"), old.c.currency.label("old_currency")),
        *(new.c.total.label("new"), new.c.currency.label("new_currency")),
    ).join_from(old, new, new.c.replaces == old.c.id)
    found = {row["id"]: row for row in tx.execute(query.where(old.c.id.in_(replaced.values()))).mappings()}
    return {entry_id: found[booking_id] for entry_id, booking_id in replaced.items() if booking_id in found}
