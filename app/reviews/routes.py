"""The API of the review desk: decisions, and what they have taught."""

from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Path, Query

from app.api.auth import Caller
from app.api.context import Ctx
from app.api.paging import PAGE_SIZE, Limit, Page
from app.deliveries.outbox import Outbox
from app.reviews import layouts, learning, nearly_sure, resolving, reviews, trial
from app.reviews.layouts import LearnedLayout
from app.reviews.learning import Fact
from app.reviews.nearly_sure import Confirmation
from app.reviews.resolving import Resolution, Undoing
from app.reviews.reviews import Review, ReviewStatus
from app.reviews.trial import TrialReport

router = APIRouter(tags=["reviews"])


@router.get("/reviews")
def list_reviews(
    ctx: Ctx, status: ReviewStatus = "open", limit: Limit = PAGE_SIZE, cursor: UUID | None = None
) -> Page[Review]:
    """Urgent letters first, and then the oldest; the resolved ones newest first."""
    with ctx.db.statements() as connection:
        return reviews.page(connection, status, limit, cursor)


@router.get("/reviews/{review_id}")
def show_review(ctx: Ctx, review_id: UUID) -> Review:
    with ctx.db.statements() as connection:
        return reviews.get(connection, review_id)[0]


@router.post("/reviews/{review_id}/resolve")
def resolve_review(ctx: Ctx, by: Caller, review_id: UUID, resolution: Resolution) -> Review:
    """Book or ignore a reply. The second person to try gets 409."""
    with ctx.queueing() as tx:
        return resolving.resolve(tx, Outbox(ctx.settings), review_id, resolution, by)


@router.post("/reviews/{review_id}/confirm")
def confirm_review(ctx: Ctx, by: Caller, review_id: UUID, seen: Confirmation) -> Review:
    """Book a proposal that lacked only confidence, if it is unchanged and still passes every check."""
    with ctx.queueing() as tx:
        return nearly_sure.confirm(tx, Outbox(ctx.settings), review_id, seen, by)


@router.post("/reviews/{review_id}/postpone")
def postpone_review(
    ctx: Ctx, review_id: UUID, hours: Annotated[float, Query(gt=0, le=24 * 90)] = 24
) -> Review:
    """Take it out of the open ones for a time. An urgent letter stays among them until its task is closed."""
    with ctx.db.transaction() as tx:
        return reviews.postpone(tx, review_id, hours)


@router.post("/reviews/{review_id}/undo")
def undo_review(ctx: Ctx, by: Caller, review_id: UUID, only: Undoing | None = None) -> Review:
    """Open it again. What the decision booked is withdrawn, and what it taught is forgotten."""
    with ctx.queueing() as tx:
        return resolving.undo(tx, Outbox(ctx.settings), review_id, by, only)


@router.get("/learned")
def list_facts(
    ctx: Ctx, limit: Limit = PAGE_SIZE, cursor: Annotated[int | None, Query(ge=0, lt=2**63)] = None
) -> Page[Fact]:
    with ctx.db.statements() as connection:
        return learning.newest(connection, limit, cursor)


@router.delete("/learned/{fact_id}", status_code=204)
def remove_fact(ctx: Ctx, fact_id: Annotated[int, Path(ge=0, lt=2**63)]) -> None:
    """The replies that it booked are read again, and go to a person."""
    with ctx.queueing() as tx:
        learning.remove(tx, fact_id)


@router.get("/layouts")
def list_layouts(
    ctx: Ctx, limit: Limit = PAGE_SIZE, cursor: Annotated[int | None, Query(ge=0, lt=2**63)] = None
) -> Page[LearnedLayout]:
    """The form letters that have been learned, newest first."""
    with ctx.db.statements() as connection:
        return layouts.newest(connection, limit, cursor)


@router.delete("/layouts/{layout_id}", status_code=204)
def remove_layout(ctx: Ctx, layout_id: Annotated[int, Path(ge=0, lt=2**63)]) -> None:
    """The replies that it booked go to a person. Their bookings stand until then."""
    with ctx.db.transaction() as tx:
        layouts.remove(tx, layout_id)


@router.get("/trial")
def show_trial(ctx: Ctx) -> TrialReport:
    with ctx.db.statements() as connection:
        return trial.report(connection)
