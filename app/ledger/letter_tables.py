"""The tables of what the office sends: its letters and their templates, plans, and clients' authorities."""

from enum import StrEnum

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import JSONB

from app.db import Timestamp, metadata
from app.ledger.record_tables import part_of, uuid_key


class State(StrEnum):
    """A letter's, as the database's function `letter_state` works it out."""

    DRAFT = "draft"
    QUEUED = "queued"
    TO_PRINT = "to_print"
    SENT = "sent"
    UNDELIVERED = "undelivered"  # refused, bounced, or given up
    CANCELLED = "cancelled"


NEVER_ARRIVED = (State.UNDELIVERED, State.CANCELLED)

# A replaced one stays for as long as a letter has it as its enclosure.
authorities = sa.Table(
    "authorities",
    metadata,
    uuid_key(),
    part_of("client", "clients.client"),
    sa.Column("content", sa.LargeBinary, nullable=False),  # a PDF
    sa.Column("printable", sa.LargeBinary, nullable=False),  # a small PDF with a picture of each page
    sa.Column("pages", sa.Integer, nullable=False),
    sa.Column("stored_by", sa.Text, nullable=False),
    sa.Column("stored_at", Timestamp, nullable=False, server_default=sa.func.clock_timestamp()),
    sa.Column("withdrawn_at", Timestamp),
)

# One row for each version. Until it is frozen, its figures are worked out from the debts as they stand.
plans = sa.Table(
    "plans",
    metadata,
    uuid_key(),
    part_of("client", "clients.client"),
    sa.Column("terms", JSONB, nullable=False),
    sa.Column("made_by", sa.Text, nullable=False),
    sa.Column("made_at", Timestamp, nullable=False, server_default=sa.func.clock_timestamp()),
    sa.Column("figures", JSONB(none_as_null=True)),
    sa.Column("frozen_at", Timestamp),
    sa.Column("offered_on", sa.Date),  # the same, as the office's day
    sa.CheckConstraint("num_nonnulls(figures, frozen_at, offered_on) IN (0, 3)", name="plans_freeze_whole"),
)

letters = sa.Table(
    "letters",
    metadata,
    sa.Column("id", sa.Uuid, primary_key=True),
    part_of("client", "clients.client"),
    sa.Column("letter", sa.Text, nullable=False),
    sa.Column("language", sa.Text, nullable=False),
    sa.Column("code", sa.Text, nullable=False, unique=True),
    sa.Column("creditor_name", sa.Text, nullable=False),
    sa.Column("recipient", sa.Text, nullable=False),  # the creditor, or its agent
    sa.Column("address", sa.Text, nullable=False),
    sa.Column("to", sa.Text),  # none: it goes on paper
    sa.Column("subject", sa.Text, nullable=False),
    sa.Column("text", sa.Text, nullable=False),
    sa.Column("debt_ids", sa.ARRAY(sa.Uuid), nullable=False),
    sa.Column("authority_id", sa.ForeignKey(authorities.c.id, ondelete="SET NULL"), index=True),
    sa.Column("notes", sa.ARRAY(sa.Text), nullable=False),
    sa.Column("facts", sa.Text, nullable=False),  # a hash of all that the draft was written from
    sa.Column("drafted_by", sa.Text, nullable=False),
    sa.Column("drafted_at", Timestamp, nullable=False, server_default=sa.func.now()),
    sa.Column("edited_by", sa.Text),
    sa.Column("edited_at", Timestamp),
    sa.Column("released_by", sa.Text),
    sa.Column("released_at", Timestamp),
    sa.Column("route", sa.Text),
    sa.Column("copy", sa.LargeBinary),  # the mail or the PDF, without the bytes of the authority
    sa.Column("job_id", sa.Uuid),  # its delivery
    sa.Column("tried_at", Timestamp, index=True),  # for the rate limit
    sa.Column("sent_at", Timestamp),
    sa.Column("ticket_id", sa.Text),
    sa.Column("refusal", sa.Text),
    sa.Column("cancelled_by", sa.Text),
    sa.CheckConstraint("num_nonnulls(released_at, route, copy) IN (0, 3)", name="letters_release_whole"),
    sa.Index("letters_unsent", "id", postgresql_where=sa.text("sent_at IS NULL")),
)

STATE = sa.func.letter_state(letters.c.id, type_=sa.Text)

# Only those that the office has changed.
letter_templates = sa.Table(
    "letter_templates",
    metadata,
    sa.Column("letter", sa.Text, primary_key=True),
    sa.Column("language", sa.Text, primary_key=True),
    sa.Column("subject", sa.Text, nullable=False),
    sa.Column("text", sa.Text, nullable=False),
    sa.Column("changed_by", sa.Text, nullable=False),
)

letterhead = sa.Table(
    "letterhead",
    metadata,
    sa.Column("is_the_one", sa.Boolean, primary_key=True, server_default=sa.true()),
    sa.Column("fields", JSONB, nullable=False),
    sa.CheckConstraint("is_the_one", name="letterhead_is_one"),
)
