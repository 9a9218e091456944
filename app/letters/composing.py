"""Which letters a client's file calls for, and what each is written from. Nothing is stored here."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from uuid import UUID

import sqlalchemy as sa
from pydantic_core import to_json

from app.clients import file, register, reminders
from app.clients.model import Answer, Debt, FollowUp
from app.clients.plans.model import Plan
from app.clients.register import FiledInquiry
from app.errors import BadInput, Conflict
from app.ledger.letter_tables import NEVER_ARRIVED
from app.letters import authorities, fields, letterhead, recipients, store
from app.letters.model import Letter, Note, Purpose, State
from app.letters.recipients import Recipient
from app.reading.model import Kind
from app.settings import Settings
from app.spreadsheets import Language

REMINDERS = (Purpose.REMINDER, Purpose.OFFER_REMINDER)
_ALWAYS_WITH_THE_AUTHORITY = (Purpose.CLAIM_REQUEST, Purpose.AUTHORITY)
_FOLLOW_UPS = (Purpose.BREAKDOWN_REQUEST, Purpose.AUTHORITY)
_MOST_UNANSWERED = 10_000


@dataclass(frozen=True)
class Composed:
    purpose: Purpose
    language: Language
    recipient: Recipient
    values: dict[str, str]
    authority_id: UUID | None
    notes: list[Note]
    repeats: dict[UUID, FiledInquiry]  # By debt, the inquiry that it follows up.
    plan: Plan | None  # Whose offer it makes or repeats.
    occasion: object  # What shows that it is still called for.

    @property
    def debt_ids(self) -> list[UUID]:
        return [debt.id for debt in self.recipient.debts]

    @property
    def is_an_offer(self) -> bool:
        repeats_one = bool(self.repeats) and all(one.is_an_offer for one in self.repeats.values())
        return self.purpose is Purpose.SETTLEMENT_OFFER or repeats_one

    @cached_property
    def facts(self) -> str:
        """A draft may be released only while this is what it was."""
        whom = self.recipient.name, self.recipient.to, self.recipient.address
        return hashlib.sha256(
            to_json([self.values, whom, self.debt_ids, self.authority_id, self.occasion])
        ).hexdigest()


class Composer:
    """For one client, whose file it keeps locked."""

    def __init__(self, tx: sa.Connection, settings: Settings, client: str) -> None:
        self._tx, self._settings = tx, settings
        self.file = file.locked(tx, client)
        self.letters = store.of_client(tx, client)
        self.head = letterhead.in_use(tx, settings)
        self._authority = authorities.current(tx, client)
        self._inquiries = {one.id: one for one in register.letters(tx, client)}

    def due(self, purpose: Purpose, days: int | None = None) -> list[Debt]:
        """The debts that have not had this letter, and need it."""
        debts = self.eligible(purpose)
        match purpose:
            case Purpose.CLAIM_REQUEST:
                return [debt for debt in debts if not debt.requested_on and debt.is_owed]
            case Purpose.SETTLEMENT_OFFER:
                return [debt for debt in debts if not (debt.offered and self._plan().frozen_at)]
            case Purpose.REMINDER | Purpose.OFFER_REMINDER:
                return [debt for debt in debts if self._is_time_to_remind(self._unanswered[debt.id], days)]
        return [debt for debt in debts if FollowUp(purpose) in debt.follow_ups]

    def eligible(self, purpose: Purpose) -> list[Debt]:
        """Those that a person may pick for it."""
        if purpose is Purpose.SETTLEMENT_OFFER:
            plan = self._plan()
            return [debt for debt in self.file.debts if debt.is_owed and plan.share_of(debt.id)]
        if purpose is Purpose.OFFER_REMINDER and self.file.plan and not self.file.plan.frozen_at:
            return []  # A new version is about to take that offer's place.
        if purpose in REMINDERS:
            waiting = (debt for debt in self.file.debts if debt.id in self._unanswered)
            return [
                one
                for one in waiting
                if self._unanswered[one.id].is_an_offer == (purpose is Purpose.OFFER_REMINDER)
            ]
        return self.file.debts

    def compose(self, purpose: Purpose, debts: Sequence[Debt], language: Language | None) -> list[Composed]:
        latest = {one.to.lower(): one.state for one in self.letters if one.to and one.released_at}
        bounced = {address for address, state in latest.items() if state is State.UNDELIVERED}
        whom = recipients.of(debts, bounced, can_mail=self._settings.letter_route is not None)
        return [self._letter(purpose, one, language) for one in whom]

    def again(self, draft: Letter) -> Composed | None:
        """What the draft would be written from now. None if it is not called for any more."""
        try:
            debts = [debt for debt in self.eligible(draft.letter) if debt.id in draft.debt_ids]
        except Conflict:
            return None
        return next(iter(self.compose(draft.letter, debts, draft.language)), None)

    def picked(self, debt_ids: Collection[UUID]) -> list[Debt]:
        debts = [debt for debt in self.file.debts if debt.id in debt_ids]
        if len(debts) < len(set(debt_ids)):
            raise BadInput("debt_ids: this client has no such debt. Take the ids from the client's file.")
        return debts

    def _letter(self, purpose: Purpose, recipient: Recipient, language: Language | None) -> Composed:
        earlier = [
            one
            for one in self.letters
            if one.state not in (State.DRAFT, *NEVER_ARRIVED)
            and (one.recipient, one.creditor_name) == (recipient.name, recipient.creditor_name)
        ]
        language = language or (earlier[-1].language if earlier else self.head.language)
        needs_authority = purpose in _ALWAYS_WITH_THE_AUTHORITY or not any(
            one.has_authority for one in earlier
        )
        is_the_clients = self.file.is_the_debtor(recipient.debts[0])
        authority = self._authority if needs_authority and is_the_clients else None
        repeats = {debt.id: one for debt in recipient.debts if (one := self._followed_up(purpose, debt))}
        asked_on = min((one.sent_at for one in repeats.values() if one.sent_at), default=None)
        values = fields.values(
            self.file, recipient, self.head, language, asked_on=asked_on, has_authority=bool(authority)
        )
        notes = {
            Note.NO_AUTHORITY: needs_authority and is_the_clients and not authority,
            Note.ANOTHER_DEBTOR: not is_the_clients,
            Note.ASKED_BEFORE: purpose is Purpose.CLAIM_REQUEST
            and any(one.is_asked for one in recipient.debts),
            Note.IS_EARLY: purpose in REMINDERS
            and not all(self._has_waited(self._unanswered[one]) for one in repeats),
        }
        plan = self.file.offered_plan if any(one.offer for one in repeats.values()) else None
        if purpose is Purpose.SETTLEMENT_OFFER:
            plan = self._plan()
            values |= fields.of_an_offer(self.file, recipient, plan, language)
            own = (plan.share_of(debt.id) for debt in recipient.debts)
            notes[Note.AN_ESTIMATE] = any(share.is_estimate for share in own if share)
            notes[Note.EXCEEDS_THE_DEBT] = plan.exceeds_the_debt
        noted = [*recipient.notes, *(note for note, applies in notes.items() if applies)]
        occasion = (
            [one.id for one in earlier if one.letter is purpose],
            [one.follow_ups for one in recipient.debts if purpose in _FOLLOW_UPS],
        )
        return Composed(
            purpose,
            language,
            recipient,
            values,
            authority.id if authority else None,
            noted,
            repeats,
            plan,
            occasion,
        )

    def _plan(self) -> Plan:
        if (plan := self.file.plan) is None:
            raise Conflict("An offer needs a plan. Make one first.")
        if plan.obstacle:
            raise Conflict(plan.obstacle)
        return plan

    def _followed_up(self, purpose: Purpose, debt: Debt) -> FiledInquiry | None:
        """The first letter, and not a reminder of it."""
        if purpose in REMINDERS:
            last = self._unanswered[debt.id]
        elif purpose is Purpose.AUTHORITY and debt.is_asked:
            awaits_a_yes = debt.is_offered and debt.answer is Answer.SILENT
            own = [self._inquiries[one] for one in (*debt.inquiry_ids, *debt.shared_offers)]
            last = max(own, key=lambda one: (one.is_an_offer == awaits_a_yes, *_in_time(one)))
        else:
            return None
        return self._inquiries.get(last.repeats or "", last)

    @cached_property
    def _unanswered(self) -> dict[UUID, FiledInquiry]:
        """By debt, as the list of the unanswered has them. An offer comes before a request."""
        listed = reminders.page(
            self._tx, 0, _MOST_UNANSWERED, client=self.file.client, zone=self._settings.zone
        )
        unsent = {one.id for one in self.letters if one.state in (State.QUEUED, State.TO_PRINT)}
        waiting = [
            one for item in listed.items if (one := self._inquiries[item.inquiry_id]).letter_id not in unsent
        ]
        found = {}
        for debt in filter(lambda debt: debt.is_owed, self.file.debts):
            own = [one for one in waiting if one.id in (*debt.inquiry_ids, *debt.shared_offers)]
            due = [one for one in own or self._whose_reminder_bounced(debt) if _is_awaited(one, debt)]
            if due:
                found[debt.id] = max(due, key=lambda one: (one.is_an_offer, *_in_time(one)))
        return found

    def _whose_reminder_bounced(self, debt: Debt) -> list[FiledInquiry]:
        """The bounce's task keeps it off the list, and is closed by sending the reminder anew."""
        bounced = (
            self._inquiries[task.inquiry_id]
            for task in debt.tasks
            if task.kind is Kind.BOUNCE and not task.closed_at
        )
        return [
            self._inquiries[one.repeats] for one in bounced if one.repeats in self._inquiries and one.repeats
        ]

    def _is_time_to_remind(self, inquiry: FiledInquiry, days: int | None) -> bool:
        """Without `days`, the first reminder may go at once."""
        return (days is None and not inquiry.repeats) or self._has_waited(inquiry, days)

    def _has_waited(self, inquiry: FiledInquiry, days: int | None = None) -> bool:
        wait = timedelta(self._settings.reminder_after_days if days is None else days)
        return (inquiry.sent_at or date.min) <= self._settings.today() - wait


def _is_awaited(inquiry: FiledInquiry, debt: Debt) -> bool:
    """Not an earlier version's offer, nor the row that a debt was added by hand with."""
    return debt.is_offered and debt.answer is Answer.SILENT if inquiry.is_an_offer else debt.is_asked


def _in_time(inquiry: FiledInquiry) -> tuple[date, float]:
    return inquiry.sent_at or date.min, inquiry.released_at.timestamp() if inquiry.released_at else 0
