"""The review queue, the screen on which one reply is decided, and what the decisions have taught."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal
from uuid import UUID

import sqlalchemy as sa
from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse, RedirectResponse

from app.api.context import Context, Ctx
from app.api.paging import PAGE_SIZE
from app.clients import file, mentions, register
from app.clients.model import FollowUp
from app.console.batches import letters
from app.console.pages import render
from app.errors import NotFound
from app.jobs.admin import control
from app.ledger import bookings, inquiries, tasks
from app.reading.model import ANSWERS_TO_AN_OFFER, BOOKABLE, Claim, Decision, Evidence, Kind, Reading
from app.replies import facsimile, regrouping, stored
from app.replies.accept import KIND
from app.reviews import layouts, learning, nearly_sure, reviews, standing, trial
from app.reviews.reviews import ReviewStatus

QUICK_ROWS = 20
QUICK_LINES = 10  # of each letter

router = APIRouter()


@router.get("/reviews")
def queue(
    request: Request, ctx: Ctx, status: ReviewStatus = "open", cursor: UUID | None = None
) -> HTMLResponse:
    with ctx.db.statements() as connection:
        page = reviews.page(connection, status, PAGE_SIZE, cursor)
        shown = [review.resolution or review.reading for review in page.items]
        return render(
            request,
            "queue.html",
            page=page,
            chosen=status,
            counts={
                "open": reviews.count(connection, "open"),
                "postponed": reviews.count(connection, "postponed"),
                "spot_check": reviews.count(connection, "spot_check"),
            },
            inquiries=inquiries.by_id(
                connection, {claim.inquiry_id or "" for one in shown for claim in one.claims}
            ),
            tasks=tasks.of_urgent_letters(connection, [review.job_id for review in page.items]),
            urgent_waiting=reviews.count_urgent(connection),
            nearly_sure=nearly_sure.count_nearly_sure(connection, ctx.settings),
            trial=trial.report(connection) if ctx.settings.trial_mode else None,
        )


@router.get("/reviews/next")
def next_review(
    ctx: Ctx, after: UUID | None = None, status: Literal["open", "spot_check"] = "open"
) -> RedirectResponse:
    with ctx.db.statements() as connection:
        waiting = reviews.following(connection, status, after)
    return RedirectResponse(f"/reviews/{waiting}" if waiting else "/reviews", 303)


@router.get("/reviews/quick")
def quick(request: Request, ctx: Ctx, cursor: UUID | None = None) -> HTMLResponse:
    with ctx.db.statements() as connection:
        seen_at = connection.scalar(sa.select(sa.func.now()))
        page = nearly_sure.page(connection, ctx.settings, QUICK_ROWS, cursor)
        named = {claim.inquiry_id or "" for review in page.items for claim in review.reading.claims}
        known, urgent_waiting = inquiries.by_id(connection, named), reviews.count_urgent(connection)
    excerpts = {
        review.id: shown.excerpt(QUICK_LINES)
        for review in page.items
        if (shown := facsimile.load(ctx.db, review.job_id))
    }
    return render(
        request,
        "quick.html",
        page=page,
        excerpts=excerpts,
        inquiries=known,
        seen_at=seen_at,
        urgent_waiting=urgent_waiting,
    )


@router.get("/reviews/{review_id}")
def desk(request: Request, ctx: Ctx, review_id: UUID) -> HTMLResponse:
    with ctx.db.statements() as connection:
        review, _ = reviews.get(connection, review_id)
        status: ReviewStatus = "spot_check" if review.is_spot_check else "open"
        waiting, urgent_waiting = reviews.count(connection, status), reviews.count_urgent(connection)
        seen_at = connection.scalar(sa.select(sa.func.now()))
        booked = bookings.standing(bookings.for_job(connection, review.job_id))
        booked_on = inquiries.by_id(connection, {entry.inquiry_id for entry in booked})
    if review.resolution:
        return reply(request, ctx, review.job_id)
    stops = [one for claim in review.reading.claims for one in claim.evidence if one.field == "stop"]
    return render(
        request,
        "desk.html",
        stops=stops,
        review=review,
        waiting=waiting,
        urgent_waiting=urgent_waiting,
        next_url=f"/reviews/next?after={review.id}&status={status}",
        booked=booked,
        booked_on=booked_on,
        seen_at=seen_at,
        claims=review.reading.claims or [Claim()],
        kinds=list(Kind),
        bookable=BOOKABLE,
        **_beside_its_original(ctx, review.job_id, review.reading, stops),
    )


@router.get("/mail/{job_id}")
def reply(request: Request, ctx: Ctx, job_id: UUID, booking: int | None = None) -> HTMLResponse:
    """With `booking`, the anchor `evidence` is at the words that this entry rests on."""
    with ctx.db.statements() as connection:
        entries, linked = bookings.for_job(connection, job_id), mentions.linked(connection, job_id)
        job, review = control.get(connection, job_id), reviews.for_job(connection, job_id)
    if job.kind != KIND or "decision" not in (job.result or {}):
        raise NotFound("This reply has not been read. Its job says why.")
    if job.result.get("letters"):
        return letters(request, ctx, job_id)
    reading = (review.resolution or review.reading) if review else Reading(**job.result)
    booked = bookings.standing(entries)
    if entries and reading.decision is Decision.BOOK:
        reading = standing.as_booked(reading, entries)
    shown = _beside_its_original(
        ctx, job_id, reading, next((one.evidence for one in entries if one.id == booking), ())
    )
    corrections = {one.inquiry_id: one for one in booked if one.is_a_correction}
    more: dict[str, Any] = {
        "corrections": corrections,
        "is_withdrawn": bool(entries and not booked),
        "is_history": any(one.is_history for one in booked),
        "is_booked": bool(booked),
        "linked": sorted(linked),
    }
    return render(request, "reply.html", job=job, review=review, **shown, **more)


@router.get("/learned")
def learned(
    request: Request, ctx: Ctx, cursor: Annotated[int | None, Query(ge=0, lt=2**63)] = None
) -> HTMLResponse:
    with ctx.db.statements() as connection:
        return render(request, "learned.html", page=learning.newest(connection, PAGE_SIZE, cursor))


@router.get("/learned/forms")
def learned_forms(
    request: Request, ctx: Ctx, cursor: Annotated[int | None, Query(ge=0, lt=2**63)] = None
) -> HTMLResponse:
    with ctx.db.statements() as connection:
        return render(request, "forms.html", page=layouts.newest(connection, PAGE_SIZE, cursor))


def _beside_its_original(
    ctx: Context, job_id: UUID, reading: Reading, wanted: Sequence[Evidence] = ()
) -> dict[str, Any]:
    named = {one.inquiry_id or "" for one in reading.claims} | {one.inquiry_id for one in reading.candidates}
    with ctx.db.statements() as connection:
        found, original = inquiries.by_id(connection, named), stored.original(connection, job_id)
        place = regrouping.place_of(connection, job_id)
        task = tasks.of_urgent_letters(connection, [job_id]).get(job_id)
    with ctx.db.transaction() as tx:
        of_its_debts = _from_the_file(tx, job_id, reading)
    shown = facsimile.load(ctx.db, job_id)
    return {
        "place": place,
        "job_id": job_id,
        "reading": reading,
        "inquiries": found,
        "task": task,
        **of_its_debts,
        "facsimile": shown,
        "target": shown and shown.point_at(wanted),
        "is_removed": original.is_removed,
    }


def _from_the_file(tx: sa.Connection, job_id: UUID, reading: Reading) -> dict[str, object]:
    """For a reply to one inquiry: the letter that it calls for, and what its creditor was offered."""
    ids = [claim.inquiry_id or "" for claim in reading.claims]
    if len(ids) != 1 or not inquiries.by_id(tx, ids):
        return {"follow_up": None, "offered": []}
    whose = file.load(tx, register.client_of(tx, ids[0]))
    debts = [debt for debt in whose.debts if ids[0] in (*debt.inquiry_ids, *debt.shared_offers)]
    wanted = FollowUp.AUTHORITY if reading.kind is Kind.QUESTION else FollowUp.BREAKDOWN_REQUEST
    is_its_own = wanted is FollowUp.AUTHORITY or any(
        one.source and one.source.job_id == job_id for one in debts
    )
    calling = [debt for debt in debts if is_its_own and wanted in debt.follow_ups]
    return {
        "follow_up": {"client": whose.client, "debt": calling[0], "letter": wanted} if calling else None,
        "offered": [debt for debt in debts if debt.offered and reading.kind in ANSWERS_TO_AN_OFFER],
    }
