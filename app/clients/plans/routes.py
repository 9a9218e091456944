"""The API of a client's plan."""

from fastapi import APIRouter

from app.api.auth import Caller
from app.api.context import Ctx
from app.clients import file
from app.clients.plans import versions
from app.clients.plans.model import NewTerms, Plan
from app.errors import NotFound

router = APIRouter(tags=["plans"])


@router.put("/clients/{client:path}/plan")
def set_plan(ctx: Ctx, by: Caller, client: str, terms: NewTerms) -> Plan:
    """Work out each debt's share. Once a plan has been offered, this makes its next version."""
    with ctx.db.transaction() as tx:
        return versions.put(tx, file.locked(tx, client), terms, by)


@router.get("/clients/{client:path}/plan")
def open_plan(ctx: Ctx, by: Caller, client: str) -> Plan:
    """The newest version. The file has the earlier ones too."""
    with ctx.db.transaction() as tx:
        plan = file.open_as(tx, client, by, "open_plan").plan
    if plan is None:
        raise NotFound("This client has no plan yet. Make one with PUT.")
    return plan


@router.delete("/clients/{client:path}/plan", status_code=204)
def discard_plan(ctx: Ctx, client: str) -> None:
    """Only a version that has not been offered."""
    with ctx.db.transaction() as tx:
        versions.discard(tx, file.locked(tx, client).client)
