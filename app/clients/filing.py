"""Keep the debts in step with their letters: load some clients' files, place letters, and write back."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from app.clients import creditors, placing, register
from app.clients.placing import Debt, Past
from app.clients.register import FiledInquiry
from app.ledger import amendments, references
from app.ledger.amendments import What
from app.ledger.record_tables import debts, duplicates, shared_offers
from app.ledger.tables import bookings, inquiries

_HOLDERS_FIELDS = {"creditor_name", "creditor_email", "creditor_reference"}
_LIVE = inquiries.c.removed_at.is_(None)
_IS_UNFILED = (
    _LIVE & inquiries.c.debt.is_(None) & ~sa.exists().where(shared_offers.c.inquiry_id == inquiries.c.id)
)
_SET_DEBTS = sa.text("""
    UPDATE inquiries SET debt = placed.debt
    FROM unnest(CAST(:ids AS text[]), CAST(:debts AS uuid[])) AS placed (id, debt)
    WHERE inquiries.id = placed.id
""")
# From a debt whose only letter has turned out to be about another.
_PASS_ON = sa.text("""
    WITH offers AS (
        INSERT INTO shared_offers SELECT inquiry_id, :new FROM shared_offers WHERE debt = :old
        ON CONFLICT DO NOTHING
    )
    UPDATE debts
    SET ground = coalesce(nullif(debts.ground, ''), was.ground),
        title = coalesce(nullif(debts.title, ''), was.title),
        security = coalesce(nullif(debts.security, ''), was.security),
        is_related = debts.is_related OR was.is_related, is_disputed = debts.is_disputed OR was.is_disputed,
        interest_until = coalesce(debts.interest_until, was.interest_until),
        agent_reference = coalesce(nullif(debts.agent_reference, ''), was.agent_reference),
        entered = debts.entered || was.entered
    FROM debts AS was WHERE was.id = :old AND debts.id = :new
""")


class Marked(NamedTuple):
    debt: Debt
    others: list[Debt]


class Files:
    """The debts of some clients, locked. Change them here, and then `save`."""

    def __init__(self, tx: sa.Connection, clients: Collection[str]) -> None:
        self._tx = tx
        register.lock(tx, clients)
        rows = tx.execute(inquiries.select().where(inquiries.c.client.in_(clients), _LIVE)).mappings()
        self.letters = {row["id"]: FiledInquiry(**row) for row in rows}
        self._pasts = _pasts(tx, [one for one in self.letters.values() if one.debt], self.letters)
        stored = tx.execute(debts.select().where(debts.c.client.in_(clients), debts.c.removed_at.is_(None)))
        self.debts = {row.id: Debt(row.client, office_key=row.office_key, id=row.id) for row in stored}
        self._by_client = defaultdict(list)
        for debt in self.debts.values():
            self._by_client[debt.client].append(debt)
        self._debt_of: dict[str, Debt] = {}
        for letter in self.letters.values():
            if letter.debt in self.debts and self.debts[letter.debt].client == letter.client:
                self.debts[letter.debt].letters[letter] = self._pasts[letter.id]
                self._debt_of[letter.id] = self.debts[letter.debt]
        self._offers: defaultdict[str, set[UUID]] = defaultdict(set)
        for offer, debt_id in tx.execute(shared_offers.select().where(shared_offers.c.debt.in_(self.debts))):
            if offer in self.letters and self.letters[offer].client == self.debts[debt_id].client:
                self._offers[offer].add(debt_id)
        self._moved: set[str] = set()
        self._absorbed: list[dict[str, UUID]] = []
        self._changed = {debt for debt in self.debts.values() if not debt.letters}

    def debt_of(self, inquiry_id: str) -> Debt | None:
        """None for an offer about several."""
        return self._debt_of.get(inquiry_id)

    def covered_by(self, inquiry_id: str) -> list[Debt]:
        return [self.debts[one] for one in sorted(self._offers.get(inquiry_id, ()))]

    def beside(self, client: str, debt: Debt | None = None) -> list[Debt]:
        return [one for one in self._by_client[client] if one.letters and one is not debt]

    def new_debt(self, client: str) -> Debt:
        debt = Debt(client)
        self.debts[debt.id] = debt
        self._by_client[client].append(debt)
        return debt

    def put(self, letter: FiledInquiry, *about: Debt) -> None:
        """Take the letter from wherever it is, and make it one about these."""
        if old := self._debt_of.pop(letter.id, None):
            del old.letters[letter]
            self._changed.add(old)
        self._offers[letter.id] = {debt.id for debt in about} if len(about) > 1 else set()
        self._moved.add(letter.id)
        for debt in about if len(about) == 1 else ():
            debt.letters[letter], debt.office_key = (
                self._pasts[letter.id],
                debt.office_key or letter.office_key,
            )
            self._debt_of[letter.id] = debt
            self._changed.add(debt)

    def place(self, letter: FiledInquiry) -> None:
        """One that has a debt to itself keeps it, unless it is surely about another."""
        old = self.debt_of(letter.id)
        self.put(letter)
        is_free = old is not None and not old.letters
        if old and is_free:
            old.office_key = letter.office_key or old.office_key
        about = placing.surely_about(letter, self.beside(letter.client))
        self.put(letter, *about or [old if old and is_free else self.new_debt(letter.client)])
        if old and is_free and len(about) == 1:
            self._absorbed.append({"old": old.id, "new": about[0].id})

    def reconsider(self, before: FiledInquiry) -> None:
        """An import has changed this letter. It moves only if what placed it has changed."""
        letter, debt = self.letters[before.id], self.debt_of(before.id)
        others = [one for one in debt.letters if one.id != letter.id] if debt else []
        is_renumbered = placing.account(letter) != placing.account(before)
        is_readdressed = placing.creditor_key(letter) != placing.creditor_key(before)
        has_a_new_key = letter.office_key not in (None, before.office_key)
        is_ours_to_place = not letter.same_debt_as and (
            not others or any(placing.account(one) for one in others if not one.letter_id)
        )
        is_key_taken = any(one.office_key == letter.office_key for one in self.beside(letter.client, debt))
        if debt and has_a_new_key and not (debt.office_key or is_key_taken):
            debt.office_key = letter.office_key
        elif has_a_new_key or ((is_renumbered or is_readdressed) and is_ours_to_place):
            self.place(letter)
        if debt:
            self.touch(debt)

    def place_unfiled(self) -> None:
        """In the order in which they went out. Last come the offers that may be about all the others."""

        def turn(letter: FiledInquiry) -> tuple[object, ...]:
            return not placing.account(letter) and letter.is_an_offer, *placing.in_order(letter)

        unfiled = (
            one for one in self.letters.values() if not (self.debt_of(one.id) or self.covered_by(one.id))
        )
        for letter in sorted(unfiled, key=turn):
            self.place(letter)

    def touch(self, debt: Debt) -> None:
        """Its letters have changed."""
        self._changed.add(debt)

    def save(self, *, keep_empty: bool = False) -> list[Marked]:
        """Returns the debts that it has newly marked. One without a letter goes, unless `keep_empty`."""
        tx, changed = self._tx, sorted((one for one in self._changed if one.letters), key=lambda one: one.id)
        self._write(changed)
        if moved := sorted(self._moved):
            placed = [debt and debt.id for debt in map(self.debt_of, moved)]
            tx.execute(_SET_DEBTS, {"ids": moved, "debts": placed})
            tx.execute(shared_offers.delete().where(shared_offers.c.inquiry_id.in_(moved)))
        if offers := [{"inquiry_id": one, "debt": debt} for one in moved for debt in self._offers[one]]:
            tx.execute(shared_offers.insert(), offers)
        if self._absorbed:
            tx.execute(_PASS_ON, self._absorbed)
        if empty := [one.id for one in self._changed if not one.letters]:
            self._retire(empty, keep_empty)
        self._moved, self._changed, self._absorbed = set(), set(), []
        return self._mark(changed)

    def _retire(self, ids: list[UUID], keep: bool) -> None:
        # A letter that was removed may be brought back.
        is_needed = sa.true() if keep else sa.exists().where(inquiries.c.debt == debts.c.id, ~_LIVE)
        self._tx.execute(
            debts.update().where(debts.c.id.in_(ids), is_needed).values(removed_at=sa.func.now())
        )
        gone = (
            debts.delete()
            .where(debts.c.id.in_(ids), ~is_needed)
            .returning(debts.c.holder_id, debts.c.agent_id)
        )
        creditors.drop_unused(self._tx, {party for row in self._tx.execute(gone) for party in row})

    def _write(self, changed: list[Debt]) -> None:
        leads = {debt: debt.lead for debt in changed}
        agents = {
            debt: next(
                filter(None, (one.representative for one in (lead, *placing.as_listed(debt.letters)))), ""
            )
            for debt, lead in leads.items()
        }
        # The address of a creditor who has an agent is as likely the agent's.
        emails = {
            lead.creditor_name: "" if agents[debt] else lead.creditor_email for debt, lead in leads.items()
        }
        book = creditors.find_or_add(self._tx, dict.fromkeys(agents.values(), "") | emails)
        rows = [
            {
                "id": debt.id,
                "client": debt.client,
                "inquiry_id": lead.id,
                "holder_id": book.get(creditors.key_of(lead.creditor_name)),
                "agent_id": book.get(creditors.key_of(agents[debt])),
                "reference": debt.reference,
                "office_key": debt.office_key,
            }
            for debt, lead in leads.items()
        ]
        if rows:
            former = self._tx.execute(
                sa.select(debts.c.holder_id, debts.c.agent_id).where(
                    debts.c.id.in_(one.id for one in changed)
                )
            ).all()
            row = insert(debts)
            anew = {name: row.excluded[name] for name in rows[0] if name not in ("id", "client")}
            self._tx.execute(row.on_conflict_do_update(constraint=debts.primary_key, set_=anew), rows)
            creditors.drop_unused(
                self._tx, {party for one in former for party in one} - {*book.values(), None}
            )

    def _mark(self, changed: list[Debt]) -> list[Marked]:
        keyed = [debt.id for debt in self.debts.values() if debt.office_key]
        if keyed:  # The office's own keys settle it.
            self._tx.execute(
                duplicates.delete().where(duplicates.c.one.in_(keyed), duplicates.c.other.in_(keyed))
            )
        pairs = {
            pair(debt.id, other.id)
            for debt in changed
            for other in self.beside(debt.client, debt)
            if placing.may_be_one(debt, other)
        }
        found = defaultdict(list)
        for one, other in mark(self._tx, pairs):
            older, newer = sorted(
                (self.debts[one], self.debts[other]), key=lambda debt: placing.in_order(debt.lead)
            )
            found[newer].append(older)
        return [Marked(*one) for one in found.items()]


def pair(one: UUID, other: UUID) -> tuple[UUID, UUID]:
    return min(one, other), max(one, other)


def mark(tx: sa.Connection, pairs: Iterable[tuple[UUID, UUID]]) -> list[tuple[UUID, UUID]]:
    """Returns those that are new. What a person has called distinct stays so."""
    rows = [{"one": one, "other": other} for one, other in sorted(pairs)]
    new = insert(duplicates).on_conflict_do_nothing().returning(duplicates.c.one, duplicates.c.other)
    return [(one, other) for one, other in tx.execute(new, rows)] if rows else []


def _pasts(
    tx: sa.Connection, filed: list[FiledInquiry], every: dict[str, FiledInquiry]
) -> defaultdict[str, Past]:
    pasts: defaultdict[str, Past] = defaultdict(Past)
    for one in amendments.of(tx, every):
        past = pasts[one.inquiry_id]
        past.is_handed_over |= one.what is What.HANDED_OVER
        past.added_on = one.amended_at.date() if one.what is What.ADDED else past.added_on
        if one.before.keys() & _HOLDERS_FIELDS:
            past.versions.append(every[one.inquiry_id].model_copy(update=one.before))
    if ids := [one.id for one in filed]:
        for known in references.of(tx, ids):
            past = pasts[known.inquiry_id]
            (past.revealed if known.job_id else past.replaced).add(known.reference)
        totals = sa.select(bookings.c.inquiry_id, bookings.c.total).distinct()
        for inquiry_id, total in tx.execute(
            totals.where(bookings.c.inquiry_id.in_(ids), bookings.c.total > 0)
        ):
            pasts[inquiry_id].totals.add(total)
    return pasts


def catch_up(tx: sa.Connection, client: str | None = None, *, most: int = 500) -> int:
    """File the letters that an earlier version stored during a deploy. Returns for how many clients."""
    whose = sa.select(inquiries.c.client).distinct().where(_IS_UNFILED).limit(most)
    if clients := tx.scalars(whose.where(inquiries.c.client == client) if client else whose).all():
        files = Files(tx, clients)
        files.place_unfiled()
        files.save()
    return len(clients)
