"""Put a client's file together from the ledger. Amounts in different currencies are never added."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from decimal import ROUND_HALF_UP, Decimal
from typing import NamedTuple
from uuid import UUID

import sqlalchemy as sa

from app.api.accounts import audit
from app.clients import grouping, register, tally
from app.clients.grouping import Group
from app.clients.model import Answer, Debt, File, Source, Sum
from app.clients.register import FiledInquiry
from app.ledger import amendments, bookings, tasks
from app.ledger.amendments import Amendment, What
from app.ledger.bookings import Booking
from app.ledger.tables import reviews
from app.ledger.tasks import Task
from app.reading.matching.keys import organisation
from app.reading.model import Kind
from app.replies.tables import replies

_FIGURES = {"total", "principal", "interest", "costs", "payments", "iban", "as_of"}
_ANSWERS = {Kind.SETTLEMENT_ACCEPTED: Answer.ACCEPTED, Kind.SETTLEMENT_DECLINED: Answer.DECLINED}


@dataclass(frozen=True)
class _Records:
    """All that the ledger has on the client's inquiries."""

    bookings: list[Booking]
    amendments: list[Amendment]
    tasks: list[Task]
    senders: dict[UUID | None, str]
    counter_offers: dict[UUID, date]
    """The date of each reply that opened a task, and is still taken to propose other terms."""


class _Said(NamedTuple):
    dated: date
    received_at: datetime
    inquiry_id: str
    answer: Answer


def open_as(tx: sa.Connection, client: str, by: str, action: str = "open_client") -> File:
    """The file for a person or a program to see, which the audit log notes."""
    file = load(tx, client)
    audit.record(tx, by, action, client)
    return file


def load(tx: sa.Connection, client: str) -> File:
    letters = register.letters(tx, client)
    records = _records(tx, [letter.id for letter in letters])
    debts = [_debt(group, records) for group in grouping.group(letters, records.amendments)]
    debts.sort(key=lambda debt: (debt.creditor_key, debt.inquiry_id))
    return File(
        client=client,
        name=letters[0].client_name,
        reference=letters[0].client_reference,
        debts=debts,
        sums=_share_out(debts),
        unstated=sum(debt.total is None for debt in debts),
        tally=tally.count(debts),
        hold=register.hold_on(tx, client),
    )


def _records(tx: sa.Connection, ids: Sequence[str]) -> _Records:
    entries, every_task = bookings.history(tx, *ids), tasks.of(tx, ids)
    booked, reviewed = {entry.job_id for entry in entries} - {None}, {task.job_id for task in every_task}
    senders = tx.execute(sa.select(replies.c.job_id, replies.c.sender).where(replies.c.job_id.in_(booked)))
    said, counter = sa.func.coalesce(reviews.c.resolution, reviews.c.reading), {"kind": Kind.COUNTER_OFFER}
    countering = reviews.c.job_id.in_(reviewed) & (
        said.contains(counter) | said.contains({"claims": [counter]})
    )
    dates = tx.execute(sa.select(reviews.c.job_id, reviews.c.dated).where(countering))
    return _Records(
        entries,
        amendments.of(tx, ids),
        every_task,
        senders={row.job_id: row.sender for row in senders},
        counter_offers={row.job_id: row.dated for row in dates},
    )


def _debt(group: Group, records: _Records) -> Debt:
    every_id = [*group.ids, *(offer.id for offer in group.shared_offers)]
    history = [entry for entry in records.bookings if entry.inquiry_id in every_id]
    standing = bookings.standing(history)
    balance = next((one for one in standing if one.total is not None and one.inquiry_id in group.ids), None)
    changes = [one for one in records.amendments if one.inquiry_id in group.ids]
    own_tasks = [task for task in records.tasks if task.inquiry_id in every_id]
    offers = [one for one in (*group.letters, *group.shared_offers) if one.letter == "settlement_offer"]
    holder = _holder(group, changes)
    estimated = next((one for one in group.letters if one.amount is not None), holder)
    sender = records.senders.get(balance.job_id, "") if balance else ""
    former = (one.before["creditor_name"] or "" for one in changes if one.what is What.HANDED_OVER)
    return Debt(
        inquiry_id=holder.id,
        inquiry_ids=group.ids,
        shared_offers=[offer.id for offer in group.shared_offers],
        creditor_name=holder.creditor_name,
        creditor_key=grouping.creditor_key(holder),
        creditor_email=holder.creditor_email,
        creditor_reference=holder.creditor_reference,
        representative=next(
            (one.representative for one in (holder, *group.letters) if one.representative), ""
        ),
        answered_by=sender if organisation(sender) not in ("", organisation(holder.creditor_email)) else None,
        former_holders=[name for name in dict.fromkeys(former) if name],
        estimate=estimated.amount,
        currency=(balance and balance.currency) or estimated.currency,
        **balance.model_dump(include=_FIGURES) if balance else {},
        source=source_of(balance) if balance else None,
        is_offered=bool(offers),
        answer=_answer(offers, standing, own_tasks, records.counter_offers),
        history=history,
        standing=[entry.id for entry in standing],
        amendments=changes,
        tasks=own_tasks,
    )


def _holder(group: Group, changes: Sequence[Amendment]) -> FiledInquiry:
    """The letter that says who holds the debt now."""
    handed_over = {one.inquiry_id for one in changes if one.what is What.HANDED_OVER}
    for letter in group.letters:
        if letter.id in handed_over:
            return letter
    first = group.letters[0]
    for letter in reversed(group.letters):
        is_to_another = grouping.creditor_key(letter) != grouping.creditor_key(first)
        has_another_account = grouping.account(letter) not in ("", grouping.account(first))
        if letter.same_debt_as not in (None, letter.id) and (is_to_another or has_another_account):
            return letter
    return first


def source_of(balance: Booking) -> Source:
    return Source(
        booking_id=balance.id,
        link=f"/mail/{balance.job_id}?booking={balance.id}#evidence" if balance.job_id else None,
        evidence=next((one for one in balance.evidence if one.field == "total"), None),
        **balance.model_dump(include={"job_id", "booked_by", "why"}),
    )


def _answer(
    offers: Sequence[FiledInquiry],
    standing: Sequence[Booking],
    tasks: Sequence[Task],
    counter_offers: dict[UUID, date],
) -> Answer:
    """The one with the latest date, whenever it arrived, unless a new offer has gone out since."""
    said = [
        _Said(one.as_of, one.received_at, one.inquiry_id, _ANSWERS[one.kind])
        for one in standing
        if one.kind in _ANSWERS
    ]
    said += [
        _Said(counter_offers[one.job_id], one.opened_at, one.inquiry_id, Answer.COUNTERED)
        for one in tasks
        if one.job_id in counter_offers and one.kind is Kind.COUNTER_OFFER
    ]
    offered_on = max((one.sent_at for one in offers if one.sent_at), default=date.min)
    outdated = {one.id for one in offers if one.sent_at and one.sent_at < offered_on}
    current = [one for one in said if one.dated >= offered_on and one.inquiry_id not in outdated]
    return max(current).answer if current else Answer.SILENT


def _share_out(debts: Sequence[Debt]) -> list[Sum]:
    """Give each debt its share of its own currency's sum."""
    stated: dict[str, list[tuple[Debt, Decimal]]] = defaultdict(list)
    for debt in debts:
        if debt.total is not None:
            stated[debt.currency].append((debt, debt.total))
    sums = []
    for currency, totals in sorted(stated.items()):
        whole = sum((total for _, total in totals), Decimal("0.00"))
        if whole:
            for debt, total in totals:
                debt.share = (100 * total / whole).quantize(Decimal("0.01"), ROUND_HALF_UP)
        sums.append(Sum(currency=currency, total=whole, debts=len(totals)))
    return sums
