"""Entries in the ledger. None is ever changed: a correction is a new entry that replaces the old."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from uuid import UUID

import sqlalchemy as sa
from pydantic import BaseModel, computed_field

from app.db import storable
from app.db.pipelines import Statement
from app.errors import NotFound
from app.ledger.tables import bookings
from app.reading.model import SETTLEMENTS, Claim, Evidence, Kind, Money
from app.translations import marked

# The `why` of a reversal.
UNDONE, DECISION_UNDONE = marked("undone by hand"), marked("decision undone")
REGROUPED = marked("its pages were split or joined")
_LONG_PAST = timedelta(days=365)

# Of the inquiries `asked` and `alike`. A possible duplicate counts, as what this is for only asks a person.
MAY_BE_ONE_DEBT = """
    alike.id = asked.id OR alike.debt = asked.debt OR EXISTS (
        SELECT FROM possible_duplicates
        WHERE one = least(asked.debt, alike.debt) AND other = greatest(asked.debt, alike.debt)
          AND NOT are_distinct
    ) OR EXISTS (SELECT FROM shared_offers WHERE inquiry_id = asked.id AND debt = alike.debt)
"""

_later = bookings.alias("later")
STANDS = bookings.c.kind.is_not(None) & ~sa.exists().where(_later.c.replaces == bookings.c.id)
"""True of an entry that books something and has not been replaced."""

LATEST_FIRST = (bookings.c.as_of.desc(), bookings.c.received_at.desc(), bookings.c.id.desc())

# Every reply runs these, and building one costs more than running it.
_ADD = bookings.insert().returning(bookings)
_ENTRIES = bookings.select().order_by(*LATEST_FIRST)
_OF_A_JOB = Statement(_ENTRIES.where(bookings.c.job_id == sa.bindparam("job_id")))
_OF_THE_DEBT = sa.text(f"""
    bookings.inquiry_id = ANY(ARRAY(
        SELECT alike.id FROM inquiries AS asked JOIN inquiries AS alike USING (client)
        WHERE asked.id = :inquiry_id AND ({MAY_BE_ONE_DEBT})
    ))
""")
_OF_OTHER_JOBS = Statement(
    _ENTRIES.where(_OF_THE_DEBT, bookings.c.job_id.is_distinct_from(sa.bindparam("job_id")))
)
_LAST_IBAN = Statement(
    sa.select(bookings.c.iban)
    .where(_OF_THE_DEBT, bookings.c.iban.is_not(None), STANDS)
    .order_by(bookings.c.id.desc())
    .limit(1)
)


@dataclass(frozen=True, slots=True)
class Origin:
    """The mail that an entry rests on."""

    job_id: UUID
    message_id: str
    dated: date
    received_at: datetime


class Booking(BaseModel):
    id: int
    inquiry_id: str
    job_id: UUID | None
    kind: Kind | None
    total: Money | None
    currency: str | None
    principal: Money | None
    interest: Money | None
    costs: Money | None
    payments: Money | None
    iban: str | None
    as_of: date
    evidence: list[Evidence]
    received_at: datetime
    replaces: int | None
    booked_by: str | None
    why: str | None
    booked_at: datetime

    @computed_field(description="The balance was over a year old when it came.")  # type: ignore[prop-decorator]
    @property
    def is_history(self) -> bool:
        return self.total is not None and self.received_at.date() - self.as_of > _LONG_PAST

    @property
    def is_a_correction(self) -> bool:
        """A person's figure, in the place of another."""
        return bool(self.booked_by and self.replaces) and self.why not in (UNDONE, DECISION_UNDONE)

    @property
    def says(self) -> str:
        return str(self.kind).replace("_", " ") if self.total is None else f"{self.total} {self.currency}"

    @property
    def in_words(self) -> str:
        return f"{self.says}, as of {self.as_of}{' (history: over a year old)' * self.is_history}"


class Earlier(Booking):
    message_id: str


def add(
    tx: sa.Connection,
    origin: Origin | None,
    kind: Kind | None,
    claim: Claim,
    *,
    by: str | None = None,
    why: str | None = None,
    replaces: int | None = None,
    said_at: datetime | None = None,
) -> Booking:
    """Without an `origin`, the entry rests on a person's word, and holds from `said_at` or from now."""
    now = said_at or datetime.now(UTC)
    states_balance = claim.total is not None and kind not in SETTLEMENTS
    figures = {"total", "currency", "principal", "interest", "costs", "payments"} if states_balance else set()
    entry = claim.model_dump(include={"inquiry_id", "iban", *figures}) | {
        "kind": kind,
        "as_of": as_of(claim, origin, by) if origin else claim.as_of or now.date(),
        "evidence": [evidence.model_dump(mode="json") for evidence in claim.evidence],
        "job_id": origin and origin.job_id,
        "message_id": storable(origin.message_id) if origin else "",
        "received_at": origin.received_at if origin else now,
        "booked_by": by,
        "why": why,
        "replaces": replaces,
    }
    return Booking(**tx.execute(_ADD, entry).mappings().one())


def as_of(claim: Claim, origin: Origin, by: str | None = None) -> date:
    """The latest date wins, so one from after the mail's arrival would freeze the balance."""
    if claim.as_of and by:  # A person's date has been checked.
        return claim.as_of
    arrived = origin.received_at.date()
    latest = arrived + timedelta(days=1)  # It may be tomorrow already where the sender is.
    return next((day for day in (claim.as_of, origin.dated) if day and day <= latest), arrived)


def _fetch(tx: sa.Connection, *conditions: sa.ColumnElement[bool]) -> list[Booking]:
    rows = tx.execute(_ENTRIES.where(*conditions))
    return [Booking(**row) for row in rows.mappings()]


def get(tx: sa.Connection, booking_id: int) -> tuple[Booking, Origin | None]:
    row = tx.execute(bookings.select().where(bookings.c.id == booking_id)).mappings().first()
    if row is None:
        raise NotFound("There is no such booking. Take an id from the claim's history.")
    origin = Origin(row["job_id"], row["message_id"], row["as_of"], row["received_at"])
    return Booking(**row), origin if row["job_id"] else None


def history(tx: sa.Connection, *inquiry_ids: str) -> list[Booking]:
    return _fetch(tx, bookings.c.inquiry_id.in_(inquiry_ids))


def for_job(tx: sa.Connection, job_id: UUID) -> list[Booking]:
    return list(of_job(tx, job_id))


def of_job(tx: sa.Connection, job_id: UUID) -> Iterator[Booking]:
    """As `for_job`, for a pipeline."""
    return (Booking(**row) for row in _OF_A_JOB.send(tx, job_id=job_id))


def standing(entries: Sequence[Booking]) -> list[Booking]:
    """As `STANDS`, for all the entries of an inquiry or of a job."""
    replaced = {entry.replaces for entry in entries}
    return [entry for entry in entries if entry.kind and entry.id not in replaced]


def made_with_decision(tx: sa.Connection, job_id: UUID, decided_at: datetime) -> list[Booking]:
    """Both times are that of one transaction."""
    return _fetch(tx, bookings.c.job_id == job_id, bookings.c.booked_at == decided_at)


def is_replaced(tx: sa.Connection, entry: Booking) -> bool:
    return bool(_fetch(tx, bookings.c.replaces == entry.id))


def reverse(tx: sa.Connection, entry: Booking, by: str, why: str, *, back_to: int | None) -> Booking:
    """Put an earlier entry back in this one's place, or else withdraw it."""
    source = bookings.select().where(bookings.c.id == (back_to or entry.id))
    values = dict(tx.execute(source).mappings().one())
    if not back_to:
        values = {
            name: values[name] for name in ("inquiry_id", "job_id", "as_of", "message_id", "received_at")
        }
    values = {"evidence": []} | values | {"replaces": entry.id, "booked_by": by, "why": why}
    fresh = {name: value for name, value in values.items() if name not in ("id", "booked_at")}
    return Booking(**tx.execute(_ADD, fresh).mappings().one())


def last_iban(tx: sa.Connection, inquiry_id: str) -> Iterator[str]:
    """The account that was last booked, or confirmed by a person, on any letter about this debt, if any."""
    return (row["iban"] for row in _LAST_IBAN.send(tx, inquiry_id=inquiry_id))


def gist(kind: Kind | None, total: Decimal | None) -> Kind | Decimal | None:
    """What an entry comes down to. A balance of nought and "nothing owed" are the same."""
    return kind if kind in SETTLEMENTS else total


def of_the_debt(tx: sa.Connection, inquiry_id: str, *, but: UUID) -> Iterator[Earlier]:
    """The entries on any letter about this debt, without one job's, for a pipeline."""
    return (Earlier(**row) for row in _OF_OTHER_JOBS.send(tx, inquiry_id=inquiry_id, job_id=but))
