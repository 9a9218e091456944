"""How the letters about one debt stand: what was asked and offered, and what the creditor answered."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from typing import NamedTuple
from uuid import UUID

from app.clients.model import Answer, FollowUp
from app.clients.plans.model import Plan, Share
from app.clients.register import FiledInquiry
from app.ledger.amendments import Amendment, What
from app.ledger.bookings import Booking
from app.ledger.letter_tables import NEVER_ARRIVED, State
from app.ledger.tasks import Task
from app.reading.model import Kind

_ANSWERS = {Kind.SETTLEMENT_ACCEPTED: Answer.ACCEPTED, Kind.SETTLEMENT_DECLINED: Answer.DECLINED}


class Dispatch(NamedTuple):
    state: State
    sent_at: datetime | None


class _Said(NamedTuple):
    dated: date
    received_at: datetime
    inquiry_id: str
    answer: Answer


@dataclass(frozen=True)
class Correspondence:
    debt_id: UUID
    inquiries: Sequence[FiledInquiry]  # With the offers that it shares with other debts.
    standing: Sequence[Booking]
    balance: Booking | None
    amendments: Sequence[Amendment]
    tasks: Sequence[Task]
    plan: Plan | None  # The last that was offered.
    counter_offers: Mapping[UUID | None, date]  # The date of each reply that proposes other terms.
    asking_for_authority: Set[UUID]  # Replies.
    letters: Mapping[UUID | None, Dispatch]  # Those that Sortroom wrote.

    @cached_property
    def _sent(self) -> list[FiledInquiry]:
        """Not the row that a debt was added by hand with, nor a letter of ours that its holder never got."""
        added = {one.inquiry_id for one in self.amendments if one.what is What.ADDED}
        sales = [one.amended_at for one in self.amendments if one.what is What.HANDED_OVER]

        def has_arrived(one: FiledInquiry) -> bool:
            if one.released_at is None or one.letter_id not in self.letters:
                return one.id not in added
            return self.letters[one.letter_id].state not in NEVER_ARRIVED and all(
                sale < one.released_at for sale in sales
            )

        return list(filter(has_arrived, self.inquiries))

    @property
    def is_asked(self) -> bool:
        return bool(self._sent)

    @property
    def _requests(self) -> list[FiledInquiry]:
        return [one for one in self._sent if one.released_at and not one.is_an_offer]

    @property
    def requested_on(self) -> date | None:
        return min((one.sent_at for one in self._requests if one.sent_at), default=None)

    @property
    def is_stated(self) -> bool:
        """A figure from the client's own papers, entered before the creditor was asked, is not its answer."""
        if self.balance is None:
            return False
        asked_at = min((one.released_at for one in self._requests if one.released_at), default=None)
        return bool(self.balance.job_id) or (self.balance.booked_at > asked_at if asked_at else self.is_asked)

    @property
    def follow_ups(self) -> list[FollowUp]:
        found = []
        balance = self.balance
        is_bare = balance and balance.job_id and balance.total and balance.principal is None
        if (
            balance
            and is_bare
            and not any(one.released_at > balance.booked_at for one in self._requests if one.released_at)
        ):
            found.append(FollowUp.BREAKDOWN_REQUEST)
        if any(task.job_id in self.asking_for_authority for task in self.tasks):
            found.append(FollowUp.AUTHORITY)
        return found

    @cached_property
    def offers(self) -> list[FiledInquiry]:
        """The latest, with its reminders. A plan that has gone out takes the place of all before it."""
        days = {one: self._made_on(one) for one in self._sent if one.is_an_offer}
        if (plan := self.plan) and plan.offered_on:
            days = {
                one: day
                for one, day in days.items()
                if (one.offer.plan_id == plan.id if one.offer else (day or date.min) > plan.offered_on)
            }
        # A merge brings along the offer that was made for the other debt.
        days = {
            one: day for one, day in days.items() if one.offer and self.debt_id in one.offer.debt_ids
        } or days
        latest = max(filter(None, days.values()), default=None)
        return [one for one, day in days.items() if day in (None, latest)]

    def _made_on(self, offer: FiledInquiry) -> date | None:
        if offer.offer and self.plan:
            return self.plan.offered_on
        return next((one for one in self.inquiries if one.id == offer.repeats), offer).sent_at

    @property
    def last_offered_on(self) -> date | None:
        """None while it waits to be printed or sent."""
        return max(filter(None, map(self._went_out_on, self.offers)), default=None)

    def _went_out_on(self, inquiry: FiledInquiry) -> date | None:
        letter = self.letters.get(inquiry.letter_id)
        if letter is None or inquiry.released_at is None or inquiry.sent_at is None:
            return inquiry.sent_at
        return inquiry.sent_at + (letter.sent_at - inquiry.released_at) if letter.sent_at else None

    @property
    def offered(self) -> Share | None:
        return (
            self.plan.share_of(self.debt_id) if self.plan and any(one.offer for one in self.offers) else None
        )

    @property
    def answer(self) -> Answer:
        """The one with the latest date, whenever it arrived, unless a new offer has gone out since."""
        said = [
            _Said(one.as_of, one.received_at, one.inquiry_id, _ANSWERS[one.kind])
            for one in self.standing
            if one.kind in _ANSWERS
        ]
        said += [
            _Said(self.counter_offers[one.job_id], one.opened_at, one.inquiry_id, Answer.COUNTERED)
            for one in self.tasks
            if one.job_id in self.counter_offers and one.kind is Kind.COUNTER_OFFER
        ]
        current = list(filter(self._is_about_the_offer, said))
        return max(current).answer if current else Answer.SILENT

    def _is_about_the_offer(self, said: _Said) -> bool:
        asked = next(one for one in self.inquiries if one.id == said.inquiry_id)
        if asked.is_an_offer and asked not in self.offers:
            return False
        if asked.offer:  # The reader has compared the dates, unless the letter's code made that needless.
            return True
        if self.plan and self.plan.frozen_at and said.received_at < self.plan.frozen_at:
            return False
        return said.dated >= max(filter(None, map(self._made_on, self.offers)), default=date.min)
