"""Put a client's file together from the ledger. Amounts in different currencies are never added."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import ROUND_HALF_UP, Decimal
from uuid import UUID

import sqlalchemy as sa

from app.api.accounts import audit
from app.clients import (
    authority_requests,
    creditors,
    details,
    filing,
    placing,
    progress,
    register,
    regrouping,
    tally,
)
from app.clients.correspondence import Correspondence, Dispatch
from app.clients.creditors import Creditor
from app.clients.details import Proposal
from app.clients.exports import numbering
from app.clients.model import Debt, File, Source, Sum
from app.clients.plans import versions
from app.clients.plans.model import Plan
from app.clients.register import FiledInquiry
from app.clients.regrouping import DETAILS
from app.jobs.store.tables import jobs
from app.ledger import amendments, bookings, references, tasks
from app.ledger.amendments import Amendment, What
from app.ledger.bookings import Booking
from app.ledger.figures import without_stale_parts
from app.ledger.letter_tables import STATE, State
from app.ledger.letter_tables import letters as letter_rows
from app.ledger.record_tables import debts, duplicates, shared_offers
from app.ledger.references import Known
from app.ledger.tables import reviews
from app.ledger.tasks import Task
from app.reading.matching.keys import compact, organisation
from app.reading.model import Kind
from app.replies.tables import replies

_FIGURES = {"total", "principal", "interest", "costs", "payments", "iban", "as_of"}


@dataclass(frozen=True)
class _Records:
    """All that the ledger has on the client's inquiries."""

    bookings: list[Booking]
    amendments: list[Amendment]
    tasks: list[Task]
    references: list[Known]
    proposals: list[Proposal]
    senders: dict[UUID | None, str]
    counter_offers: dict[UUID | None, date]
    """The date of each reply that opened a task, and is still taken to propose other terms."""
    asking_for_authority: set[UUID]
    letters: dict[UUID | None, Dispatch]
    numbers: dict[str, int]


@dataclass(frozen=True)
class _Group:
    """A debt's row, and what points to it."""

    row: sa.RowMapping
    letters: list[FiledInquiry]
    shared_offers: list[FiledInquiry]
    may_duplicate: list[UUID]
    holder: Creditor | None
    agent: Creditor | None

    @property
    def ids(self) -> list[str]:
        return [letter.id for letter in self.letters]


def open_as(tx: sa.Connection, client: str, by: str, action: str = "open_client") -> File:
    """The file for a person or a program to see, which the audit log notes."""
    file = load(tx, client)
    audit.record(tx, by, action, client)
    return file


def locked(tx: sa.Connection, client: str) -> File:
    """For a change that rests on it. No other can write letters or a plan for this client meanwhile."""
    register.lock_inquiries(tx, [client])
    register.lock(tx, [client])
    return load(tx, client)


def load(tx: sa.Connection, client: str) -> File:
    filing.catch_up(tx, client)
    person = register.person(tx, client)
    every_letter = register.letters(tx, client)
    letters = {one.id: one for one in every_letter if not one.removed_at}
    groups = _groups(tx, client, letters)
    records, plans = _records(tx, client, list(letters)), versions.stored(tx, client)
    offered = next((one for one in plans if one.frozen_at), None)
    own = [_debt(group, records, offered) for group in groups]
    own.sort(key=lambda debt: (debt.creditor_key, debt.inquiry_id))
    plan, counted = versions.beside(plans[0], own) if plans else None, tally.count(own)
    return File(
        **dict(person),
        debts=own,
        sums=_share_out(own),
        tasks=tasks.of(tx, [one.id for one in every_letter], client),
        unstated=sum(debt.total is None for debt in own),
        tally=counted,
        hold=register.hold_on(tx, client),
        is_provisional=any(debt.may_duplicate for debt in own),
        changes=regrouping.history(tx, client),
        plan=plan,
        earlier_plans=plans[1:],
        progress=progress.of(own, plan, counted, datetime.now(UTC).date()),
    )


def _groups(tx: sa.Connection, client: str, letters: Mapping[str, FiledInquiry]) -> list[_Group]:
    own = {one.debt for one in letters.values()}
    rows = tx.execute(debts.select().where(debts.c.id.in_(own), debts.c.client == client)).mappings().all()
    ids = [row["id"] for row in rows]
    offers = tx.execute(shared_offers.select().where(shared_offers.c.debt.in_(ids))).all()
    unsettled = duplicates.c.one.in_(ids) & duplicates.c.other.in_(ids) & ~duplicates.c.are_distinct
    pairs = [{row.one, row.other} for row in tx.execute(duplicates.select().where(unsettled))]
    book = creditors.by_id(tx, {row[role] for row in rows for role in ("holder_id", "agent_id")})
    in_order = sorted(letters.values(), key=placing.in_order)
    return [
        _Group(
            row,
            [one for one in in_order if one.debt == row["id"]],
            [one for one in in_order if (one.id, row["id"]) in offers],
            sorted(one for pair in pairs if row["id"] in pair for one in pair - {row["id"]}),
            book.get(row["holder_id"]),
            book.get(row["agent_id"]),
        )
        for row in rows
    ]


def _records(tx: sa.Connection, client: str, ids: Sequence[str]) -> _Records:
    entries, every_task = bookings.history(tx, *ids), tasks.of(tx, ids)
    booked, reviewed = {entry.job_id for entry in entries} - {None}, {task.job_id for task in every_task}
    senders = tx.execute(sa.select(replies.c.job_id, replies.c.sender).where(replies.c.job_id.in_(booked)))
    said, counter = sa.func.coalesce(reviews.c.resolution, jobs.c.result), {"kind": Kind.COUNTER_OFFER}
    countering = reviews.c.job_id.in_(reviewed) & (
        said.contains(counter) | said.contains({"claims": [counter]})
    )
    dates = tx.execute(sa.select(reviews.c.job_id, reviews.c.dated).join(jobs).where(countering))
    written = sa.select(letter_rows.c.id, STATE, letter_rows.c.sent_at).where(letter_rows.c.client == client)
    return _Records(
        entries,
        amendments.of(tx, ids),
        every_task,
        references.of(tx, ids),
        details.proposed(tx, ids),
        senders={row.job_id: row.sender for row in senders},
        counter_offers={row.job_id: row.dated for row in dates},
        asking_for_authority=authority_requests.among(tx, every_task),
        letters={id: Dispatch(State(state), sent_at) for id, state, sent_at in tx.execute(written)},
        numbers=numbering.of(tx, client),
    )


def _debt(group: _Group, records: _Records, offered: Plan | None) -> Debt:
    every_id = [*group.ids, *(offer.id for offer in group.shared_offers)]
    history = [entry for entry in records.bookings if entry.inquiry_id in every_id]
    standing = bookings.standing(history)
    balance = next((one for one in standing if one.total is not None and one.inquiry_id in group.ids), None)
    balance = balance and _as_it_counts(balance, history)
    changes = [one for one in records.amendments if one.inquiry_id in group.ids]
    own_tasks = [task for task in records.tasks if task.inquiry_id in every_id]
    exchange = Correspondence(
        group.row["id"],
        [*group.letters, *group.shared_offers],
        standing,
        balance,
        changes,
        own_tasks,
        offered,
        records.counter_offers,
        records.asking_for_authority,
        records.letters,
    )
    holder = next((one for one in group.letters if one.id == group.row["inquiry_id"]), group.letters[0])
    revealed = (one.written for one in records.references if one.job_id and one.inquiry_id in group.ids)
    listed = placing.as_listed(group.letters)
    agent = next((one.representative for one in (holder, *listed) if one.representative), "")
    estimated = next((one for one in listed if one.amount is not None), holder)
    sender = records.senders.get(balance.job_id, "") if balance else ""
    former = (one.before["creditor_name"] or "" for one in changes if one.what is What.HANDED_OVER)
    key = creditors.key_of(group.holder.name) if group.holder else placing.creditor_key(holder)
    return Debt(
        **{name: group.row[name] for name in ("id", "office_key", *DETAILS)},
        may_duplicate=group.may_duplicate,
        holder=group.holder,
        agent=group.agent,
        references=_references(group, records, changes),
        proposals=[
            one for one in records.proposals if one.inquiry_id in group.ids and not group.row[one.field]
        ],
        inquiry_id=holder.id,
        inquiry_ids=group.ids,
        shared_offers=[offer.id for offer in group.shared_offers],
        creditor_name=_name(group.holder, holder.creditor_name),
        creditor_key=key,
        creditor_email=holder.creditor_email,
        creditor_reference=group.row["reference"] or next(revealed, ""),
        representative=_name(group.agent, agent),
        answered_by=sender if organisation(sender) not in ("", organisation(holder.creditor_email)) else None,
        former_holders=[name for name in dict.fromkeys(former) if name],
        estimate=estimated.amount,
        currency=(balance and balance.currency) or estimated.currency,
        **balance.model_dump(include=_FIGURES) if balance else {},
        source=source_of(balance) if balance else None,
        creditor_number=records.numbers.get(str(group.holder.id) if group.holder else key),
        debtor_name=holder.client_name,
        is_asked=exchange.is_asked,
        requested_on=exchange.requested_on,
        is_stated=exchange.is_stated,
        follow_ups=exchange.follow_ups,
        is_offered=bool(exchange.offers),
        last_offered_on=exchange.last_offered_on,
        offered=exchange.offered,
        answer=exchange.answer,
        history=history,
        standing=[entry.id for entry in standing],
        amendments=changes,
        tasks=own_tasks,
    )


def _as_it_counts(balance: Booking, history: Sequence[Booking]) -> Booking:
    """A correction that an earlier version booked may still have the creditor's parts."""
    replaced = next((one for one in history if one.id == balance.replaces), None)
    return without_stale_parts(balance, replaced) if replaced and balance.is_a_correction else balance


def _references(group: _Group, records: _Records, changes: Sequence[Amendment]) -> list[str]:
    written = [group.row["reference"], *(one.creditor_reference for one in group.letters)]
    written += [one.written for one in records.references if one.inquiry_id in group.ids]
    written += [one.before.get("creditor_reference") or "" for one in changes]
    spellings: dict[str, str] = {}
    for one in filter(compact, written):
        spellings.setdefault(compact(one), one)
    return list(spellings.values())


def _name(entry: Creditor | None, as_listed: str) -> str:
    return entry.name if entry and "name" in entry.entered else as_listed


def source_of(balance: Booking) -> Source:
    return Source(
        booking_id=balance.id,
        link=f"/mail/{balance.job_id}?booking={balance.id}#evidence" if balance.job_id else None,
        evidence=next((one for one in balance.evidence if one.field == "total"), None),
        **balance.model_dump(include={"job_id", "booked_by", "why", "is_history"}),
        is_corrected=balance.is_a_correction,
    )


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
        sums.append(
            Sum(
                currency=currency,
                total=whole,
                debts=len(totals),
                is_provisional=any(debt.may_duplicate for debt, _ in totals),
            )
        )
    return sums
