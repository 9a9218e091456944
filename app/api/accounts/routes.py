"""The API for users, tokens and the audit log."""

from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Body, Depends
from pydantic import BaseModel, Field

from app.api.accounts import audit, own_routes, tokens, users
from app.api.accounts.model import Role, Scope
from app.api.auth import administrator
from app.api.context import Ctx
from app.api.paging import PAGE_SIZE, Limit, Page

router = APIRouter(tags=["access"])
_managing = APIRouter(dependencies=[Depends(administrator)])


class NewUser(BaseModel, extra="forbid"):
    name: str
    role: Role = Role.CASEWORKER
    password: str = Field(repr=False)


class NewToken(BaseModel, extra="forbid"):
    name: str
    scopes: list[Scope]


@_managing.get("/users")
def list_users(ctx: Ctx) -> list[users.User]:
    with ctx.db.statements() as connection:
        return users.every(connection)


@_managing.post("/users")
def add_user(ctx: Ctx, new: NewUser) -> users.User:
    with ctx.db.transaction() as tx:
        return users.add(tx, new.name, new.role, new.password)


@_managing.post("/users/{user_id}/role")
def change_role(ctx: Ctx, user_id: UUID, role: Annotated[Role, Body(embed=True)]) -> users.User:
    with ctx.db.transaction() as tx:
        return users.change(tx, user_id, role=role)


@_managing.post("/users/{user_id}/password")
def set_password(ctx: Ctx, user_id: UUID, password: Annotated[str, Body(embed=True)]) -> users.User:
    """Ends the user's sessions, and lifts the throttle on their name."""
    with ctx.db.transaction() as tx:
        return users.change(tx, user_id, password=password)


@_managing.post("/users/{user_id}/second-factor/reset")
def reset_second_factor(ctx: Ctx, user_id: UUID) -> users.User:
    """Removes it with its recovery codes, and ends the user's sessions. The password stays."""
    with ctx.db.transaction() as tx:
        return users.reset_second_factor(tx, user_id)


@_managing.post("/users/{user_id}/disable")
def disable_user(ctx: Ctx, user_id: UUID) -> users.User:
    with ctx.db.transaction() as tx:
        return users.change(tx, user_id, disabled=True)


@_managing.post("/users/{user_id}/enable")
def enable_user(ctx: Ctx, user_id: UUID) -> users.User:
    with ctx.db.transaction() as tx:
        return users.change(tx, user_id, disabled=False)


@_managing.get("/tokens")
def list_tokens(ctx: Ctx) -> list[tokens.Token]:
    with ctx.db.statements() as connection:
        return tokens.every(connection)


@_managing.post("/tokens")
def add_token(ctx: Ctx, new: NewToken) -> tokens.IssuedToken:
    with ctx.db.transaction() as tx:
        return tokens.issue(tx, new.name, new.scopes)


@_managing.post("/tokens/{token_id}/revoke")
def revoke_token(ctx: Ctx, token_id: UUID) -> tokens.Token:
    with ctx.db.transaction() as tx:
        return tokens.revoke(tx, token_id)


@_managing.get("/audit")
def list_audit(
    ctx: Ctx,
    who: str | None = None,
    object_id: str | None = None,
    limit: Limit = PAGE_SIZE,
    cursor: audit.Cursor = None,
) -> Page[audit.Entry]:
    """Newest first. The filters ignore case, and take a user's or a token's name."""
    with ctx.db.statements() as connection:
        return audit.newest(connection, who=who, object_id=object_id, limit=limit, cursor=cursor)


router.include_router(own_routes.router)
router.include_router(_managing)
