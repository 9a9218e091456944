"""Users, tokens and the audit log for administrators, and everyone's own account."""

from fastapi import APIRouter, Depends, Request
from fastapi.responses import HTMLResponse

from app.api.accounts import audit, hashing, tokens, users
from app.api.auth import administrator
from app.api.context import Ctx
from app.console.pages import render

router = APIRouter()


@router.get("/users", dependencies=[Depends(administrator)])
def users_and_tokens(ctx: Ctx, request: Request) -> HTMLResponse:
    with ctx.db.statements() as connection:
        listed = {"users": users.every(connection), "tokens": tokens.every(connection)}
    return render(request, "users.html", status=200, shortest=hashing.MIN_PASSWORD, **listed)


@router.get("/users/audit", dependencies=[Depends(administrator)])
def audit_log(
    ctx: Ctx, request: Request, who: str = "", object_id: str = "", cursor: audit.Cursor = None
) -> HTMLResponse:
    with ctx.db.statements() as connection:
        entries = audit.newest(connection, who=who.strip(), object_id=object_id.strip(), cursor=cursor)
    return render(request, "audit.html", entries=entries, who=who, object_id=object_id)


@router.get("/account")
async def account(request: Request) -> HTMLResponse:
    return render(request, "account.html", shortest=hashing.MIN_PASSWORD)
