"""Random follow-up, checked after every step against what each client really owes.

Each seed is one client's story. The stories advance together, so that a week takes one import and one worker.
"""

from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from email.utils import format_datetime
from itertools import combinations
from random import Random

import pytest

from tests.support.casework import HALDEN, NAMES, ORVIK, TARN, a_balance, address
from tests.support.office import an_inquiry

STORIES, WEEKS = 16, 9
START = datetime(2026, 1, 5, 9, tzinfo=UTC)
CREDITORS = [HALDEN, TARN]
BUYERS = [TARN, ORVIK, "Quill Portfolio Ltd"]  # One of them has claims of its own.
STEPS = {"request": 3, "reminder": 3, "offer": 2, "handover": 2, "reimport": 1, "reply": 3}


@dataclass(eq=False)
class Owed:
    """A debt as it really is."""

    holder: str
    reference: str
    amount: Decimal
    is_reference_known: bool
    was_always_numbered: bool = True
    letters: list[dict] = field(default_factory=list)
    to_the_holder: list[dict] = field(default_factory=list)
    stated: dict[str, Decimal] = field(default_factory=dict)  # by job, the latest last

    @property
    def ids(self):
        return {letter["id"] for letter in self.letters}


class Story:
    def __init__(self, office, seed):
        self.office, self.seed, self.random = office, seed, Random(seed)
        self.client, self.name = f"AZ-{7000 + seed}/26", list(NAMES.values())[seed % len(NAMES)]
        self.numbers = iter(self.random.sample(range(100, 1000), 900))
        self.owed, self.rows, self.log, self.today = [], [], [], START

    def advance(self, week):
        """Returns the step that it took, and the rows to import."""
        self.today = START + timedelta(weeks=week)
        (step,) = self.random.choices(list(STEPS), list(STEPS.values())) if self.owed else ["request"]
        self.log.append(f"week {week}: {step}")
        return step, getattr(self, step)() or []

    def request(self):
        holder, amount = self.random.choice(CREDITORS), Decimal(next(self.numbers))
        self.owed.append(Owed(holder, self._reference(holder), amount, self.random.random() < 0.6))
        return self._write(self.owed[-1], "claim_request")

    def reminder(self):
        return self._write(self.random.choice(self.owed), "claim_request")

    def offer(self):
        return self._write(self.random.choice(self.owed), "settlement_offer")

    def handover(self):
        debt = self.random.choice(self.owed)
        buyer = self.random.choice([one for one in BUYERS if one != debt.holder])
        debt.holder, debt.reference, debt.to_the_holder = buyer, self._reference(buyer), []
        debt.is_reference_known = self.random.random() < 0.5
        debt.was_always_numbered &= debt.is_reference_known
        holder = {"creditor_name": buyer, "creditor_email": address(buyer)}
        holder["creditor_reference"] = debt.reference if debt.is_reference_known else ""
        self.log.append(f"  {debt.letters[0]['id']} to {buyer} {holder['creditor_reference']!r}")
        self.office.post(f"/claims/{debt.letters[0]['id']}/handover", holder)

    def reimport(self):
        """The whole list in another order, at times with the references that were learned meanwhile."""
        for debt in self.owed:
            if debt.is_reference_known and self.random.random() < 0.5:
                for letter in debt.to_the_holder:
                    letter["creditor_reference"] = debt.reference
                    self.log.append(f"  {letter['id']} gets {debt.reference}")
        return self.random.sample(self.rows, len(self.rows))

    def reply(self):
        """It quotes the holder's reference, which the office knows from then on."""
        debt = self.random.choice(self.owed)
        if not debt.to_the_holder:
            return self._write(debt, "claim_request")
        letter = self.random.choice(debt.to_the_holder)
        debt.amount += self.random.choice([0, Decimal("12.50")])
        debt.is_reference_known = True
        quoted = letter | {"creditor_reference": debt.reference}
        mail = a_balance(quoted, f"EUR {debt.amount:.2f}", Date=format_datetime(self.today))
        debt.stated[self.office.receive(mail)] = debt.amount
        self.log.append(f"  to {letter['id']}: {debt.reference} {debt.amount}")
        return []

    def _reference(self, creditor):
        return f"{creditor[:2].upper()}-{self.seed + 100}{next(self.numbers)}"

    def _write(self, debt, kind):
        """An offer without a reference is about all that the creditor holds."""
        if debt.letters and self.random.random() < 0.15:
            debt.is_reference_known = True  # by phone
        spellings = [debt.reference, debt.reference, debt.reference.lower().replace("-", " ")]
        is_quoted = debt.is_reference_known and self.random.random() < 0.85
        row = an_inquiry(
            id=f"S{self.seed}-{len(self.rows)}",
            message_id=f"<letter-{self.seed}-{len(self.rows)}@office.example>",
            client_name=self.name,
            client_reference=self.client,
            creditor_name=debt.holder,
            creditor_email=address(debt.holder),
            creditor_reference=self.random.choice(spellings) if is_quoted else "",
            amount=f"{debt.amount:.2f}" if self.random.random() < 0.75 else None,
            letter=kind,
            sent_at=f"{self.today:%Y-%m-%d}",
        )
        self.rows.append(row)
        if is_quoted or kind != "settlement_offer":
            debt.letters.append(row)
            debt.to_the_holder.append(row)
            debt.was_always_numbered &= is_quoted
        facts = [row[name] for name in ("id", "creditor_name", "creditor_reference", "amount")]
        self.log.append(f"  about debt {self.owed.index(debt)}: {facts}")
        return [row]


def faults(story, file, seen):
    """Counts in `seen` how often each rule had something to check."""
    debts = file["debts"]
    rows_of = {owed: [one for one in debts if owed.ids & set(one["inquiry_ids"])] for owed in story.owed}
    filed = {one for debt in debts for one in (*debt["inquiry_ids"], *debt["shared_offers"])}
    if lost := {row["id"] for row in story.rows} - filed:
        yield f"in no debt: {sorted(lost)}"
    for debt in debts:
        if not (debt["may_duplicate"] or any(debt in rows for rows in rows_of.values())):
            yield f"an offer is counted as a debt, without a mark: {debt['inquiry_ids']}"
    for owed, rows in rows_of.items():
        yield from faults_of_one(owed, rows, seen)
    for one, other in combinations(story.owed, 2):
        if any(row in rows_of[other] for row in rows_of[one]):
            yield f"a debt is missing: {sorted(one.ids)} and {sorted(other.ids)} are taken for one"
        elif one.was_always_numbered and other.was_always_numbered:
            seen["told apart"] += one.holder == other.holder
            if any(a["id"] in b["may_duplicate"] for a in rows_of[one] for b in rows_of[other]):
                yield f"marked despite different references: {sorted(one.ids)} and {sorted(other.ids)}"
    if file["is_provisional"] != any(debt["may_duplicate"] for debt in debts):
        yield "the file's warning disagrees with its marks"


def faults_of_one(owed, rows, seen):
    if not rows:
        yield f"a debt is missing: {sorted(owed.ids)}"
        return
    seen["marked"] += len(rows) > 1
    if not are_linked(rows):
        yield f"counted twice without a mark: {[row['inquiry_ids'] for row in rows]}"
    for one, other in combinations(owed.letters, 2):
        if "" != account(one) == account(other):
            seen["joined"] += 1
            if not any({one["id"], other["id"]} <= set(row["inquiry_ids"]) for row in rows):
                yield f"not joined despite one reference: {one['id']} and {other['id']}"
    for row in rows:
        booked = {entry["job_id"] for entry in row["history"]}
        stated = [f"{total:.2f}" for job_id, total in owed.stated.items() if job_id in booked]
        seen["stated"] += bool(stated)
        if booked - set(owed.stated) or row["total"] != (stated[-1] if stated else None):
            yield f"not the latest total of this debt: {row['total']} on {row['inquiry_ids']}"


def account(letter):
    return "".join(filter(str.isalnum, letter["creditor_reference"])).upper()


def are_linked(rows):
    """Whether a person who settles each mark ends up with one debt."""
    reached = {rows[0]["id"]}
    for _ in rows:
        reached |= {row["id"] for row in rows if reached.intersection(row["may_duplicate"])}
    return len(reached) == len(rows)


def test_no_debt_goes_missing_or_is_counted_twice_without_a_mark(office):
    stories = [Story(office, seed) for seed in range(STORIES)]
    seen, reports = Counter(), []

    for week in range(WEEKS):
        steps = [story.advance(week) for story in stories]
        seen.update(step for step, _ in steps)
        if rows := [row for _, own in steps for row in own]:
            office.ask(*rows)
        office.work()
        for story in list(stories):
            if found := list(faults(story, office.get(f"/clients/{story.client}"), seen)):
                reports.append("\n".join([f"seed {story.seed}", *story.log, *found]))
                stories.remove(story)

    if reports:
        pytest.fail("\n\n".join(reports), pytrace=False)
    assert all(seen[one] for one in (*STEPS, "joined", "marked", "told apart", "stated")), seen
