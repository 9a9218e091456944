"""A person releases drafts. Each gets its copy, its inquiries and its delivery, all in one transaction."""

from collections.abc import Collection, Sequence
from datetime import datetime
from decimal import Decimal
from uuid import UUID

import sqlalchemy as sa

from app.api.accounts import audit
from app.clients import authority_requests, casework, register
from app.clients.filing import Files
from app.clients.model import Debt
from app.clients.plans import versions
from app.clients.plans.model import Plan
from app.deliveries.outbox import LETTERS, Outbox
from app.errors import Conflict
from app.jobs.admin import control
from app.jobs.states import Status
from app.ledger import inquiries, tables, tasks
from app.ledger.letter_tables import letters
from app.ledger.task_model import Source
from app.letters import drafts, fields, mail, store
from app.letters.composing import Composed, Composer
from app.letters.model import Letter, Purpose, Route, State
from app.reading.model import Inquiry, Kind, Offer
from app.settings import Settings


def release(
    tx: sa.Connection,
    outbox: Outbox,
    ids: Collection[UUID],
    by: str,
    client: str | None = None,
    seen_at: datetime | None = None,
) -> list[Letter]:
    """One that has been released already is left as it is, so a second click sends nothing."""
    clients = sorted({one.client for one in store.by_id(tx, ids, client)})
    register.lock_inquiries(tx, clients)
    for whose in clients:
        composer = Composer(tx, outbox.settings, whose)
        waiting = [one for one in composer.letters if one.id in ids and one.state is State.DRAFT]
        if seen_at and any(one.edited_at and one.edited_at > seen_at for one in waiting):
            raise Conflict("Nothing was sent, since someone has just edited a draft. Load the drafts again.")
        routes = {one.id: _route(outbox.settings, one) for one in waiting}
        current = drafts.current(tx, composer, waiting)
        if changed := [one.creditor_name for one in waiting if one.id not in current]:
            raise Conflict(
                "Nothing was sent, since some drafts are out of date. Draft them again, or discard them: "
                f"{', '.join(changed)} ({whose})."
            )
        for draft in waiting:
            _release(tx, outbox, composer, draft, current[draft.id], routes[draft.id], by)
    return store.by_id(tx, ids, client)


def cancel(tx: sa.Connection, letter_id: UUID, by: str) -> Letter:
    """Its creditor then counts as not asked. The copy stays in the file."""
    row = tx.execute(letters.select().where(letters.c.id == letter_id).with_for_update()).first()
    letter = store.get(tx, letter_id)
    is_under_way = (
        row and row.tried_at and letter.job_id and control.get(tx, letter.job_id).status is Status.PROCESSING
    )
    if letter.state not in (State.QUEUED, State.TO_PRINT) or is_under_way:
        raise Conflict("Only a letter that still waits to be sent or printed can be cancelled.")
    tx.execute(letters.update().where(letters.c.id == letter_id).values(cancelled_by=by))
    return store.get(tx, letter_id)


def _release(
    tx: sa.Connection,
    outbox: Outbox,
    composer: Composer,
    draft: Letter,
    composed: Composed,
    route: Route,
    by: str,
) -> None:
    settings, job_id = outbox.settings, None
    drafts.check_route(composer.head, vars(draft))
    if composed.plan and versions.freeze(tx, draft.client, composed.plan, settings.today()):
        _cancel_earlier_offers(tx, composer, by)
    for debt in composed.recipient.debts if draft.to not in (None, composed.recipient.to) else ():
        # A person has corrected the address in the draft, and the next letter should use it too.
        casework.amend(tx, outbox, debt.inquiry_id, casework.Changes(creditor_email=draft.to), by)
    made = _make_inquiries(tx, settings, composer, draft, composed)
    if route is Route.PAPER:
        from app.letters import paper

        references = composer.file.reference, composed.values["creditor_reference"]
        copy = paper.render(draft, composer.head, settings, *references)
    else:
        copy = mail.render(draft, composer.head, settings, route)
        payload = {"letter_id": str(draft.id), "inquiry_id": made[0]}  # Erasure finds it by the second.
        job_id = outbox.add(tx, LETTERS, payload, key=f"letter:{draft.id}")
    released = letters.update().values(released_by=by, released_at=sa.func.now())
    tx.execute(released.where(letters.c.id == draft.id).values(route=route, copy=copy, job_id=job_id))
    _close_what_it_settles(tx, composed, by)
    audit.record(tx, by, "release_letter", draft.id)


def _cancel_earlier_offers(tx: sa.Connection, composer: Composer, by: str) -> None:
    """Those that still wait to be printed or sent."""
    offers = (Purpose.SETTLEMENT_OFFER, Purpose.OFFER_REMINDER)
    waiting = (
        one.id
        for one in composer.letters
        if one.letter in offers and one.state in (State.QUEUED, State.TO_PRINT)
    )
    tx.execute(letters.update().where(letters.c.id.in_(waiting)).values(cancelled_by=by))


def _route(settings: Settings, draft: Letter) -> Route:
    if not draft.to:
        return Route.PAPER
    if settings.letter_route is None:
        raise Conflict("No letter can go by mail yet. Set SMTP_HOST and REPLY_ADDRESS, or send it on paper.")
    if settings.letter_route == Route.SMTP and not settings.reply_address:
        raise Conflict("REPLY_ADDRESS is not set. Set it to the mailbox that creditors are to answer to.")
    return Route(settings.letter_route)


def _make_inquiries(
    tx: sa.Connection, settings: Settings, composer: Composer, draft: Letter, composed: Composed
) -> list[str]:
    """One for each debt. An offer has one for them all, since one yes answers for all."""
    debts = composed.recipient.debts
    groups = [debts] if composed.is_an_offer else [[debt] for debt in debts]
    made = {f"{draft.code}-{at}" if groups[1:] else draft.code: own for at, own in enumerate(groups, 1)}
    common = {
        "client_reference": composer.file.reference,
        "letter": "settlement_offer" if composed.is_an_offer else "claim_request",
        "sent_at": settings.today(),
        "message_id": mail.message_id(settings, draft.code),
    }
    inquiries.save(tx, [Inquiry(id=key, **common, **_about(own, draft)) for key, own in made.items()])
    files = Files(tx, [draft.client])
    for key, own in made.items():
        first = composed.repeats.get(own[0].id)
        offer = _offer(composed.plan, own) if composed.plan and composed.is_an_offer else None
        marks = {
            "letter_id": draft.id,
            "released_at": sa.func.clock_timestamp(),
            "repeats": first and first.id,
            "offer": offer and offer.model_dump(mode="json"),
            "entered": list(Inquiry.model_fields),  # It says what went out, whatever a list says later.
        }
        tx.execute(tables.inquiries.update().where(tables.inquiries.c.id == key).values(marks))
        files.put(files.letters[key], *(files.debts[debt.id] for debt in own))
    files.save()
    return list(made)


def _about(debts: Sequence[Debt], draft: Letter) -> dict[str, object]:
    debt, is_alone = debts[0], len(debts) == 1
    return {
        "client_name": debt.debtor_name,
        "creditor_name": debt.creditor_name,
        "representative": debt.representative,
        "creditor_email": draft.to or debt.creditor_email,
        "creditor_reference": debt.creditor_reference if is_alone else "",
        "amount": debt.estimate if is_alone else None,
        "currency": debt.currency,
    }


def _offer(plan: Plan, debts: Sequence[Debt]) -> Offer | None:
    shares = [share for debt in debts if (share := plan.share_of(debt.id))]
    if not shares:
        return None
    shares.append(fields.together(shares))
    parts = (part for debt in debts for part in (debt.principal, debt.interest, debt.costs, debt.payments))
    return Offer(
        plan_id=plan.id,
        debt_ids=frozenset(debt.id for debt in debts),
        payments=frozenset(one for share in shares for one in (share.amount, share.total) if one is not None),
        claims=frozenset(one.claim for one in shares),
        other_amounts=frozenset(
            one
            for one in (Decimal(0), plan.amount, plan.total_debt, plan.total_offered, *parts)
            if one is not None
        ),
        percentages=frozenset(
            filter(None, (plan.quota, *(one for share in shares for one in (share.percent, share.quota))))
        ),
        months=plan.months,
    )


def _close_what_it_settles(tx: sa.Connection, composed: Composed, by: str) -> None:
    """A bounce by any letter, a counter-offer by a new offer, and a request for the authority by that."""
    own = [task for debt in composed.recipient.debts for task in debt.tasks]
    settled = {task.id for task in own if task.kind is Kind.BOUNCE}
    if composed.purpose is Purpose.SETTLEMENT_OFFER:
        settled |= {task.id for task in own if task.kind is Kind.COUNTER_OFFER}
    if composed.purpose is Purpose.AUTHORITY:
        asking = authority_requests.among(tx, own)
        settled |= {task.id for task in own if task.job_id in asking and task.source is Source.REPLY}
    for task in tasks.find(tx, tables.tasks.c.id.in_(settled), tasks.IS_OPEN):
        tasks.close(tx, task.id, by)
