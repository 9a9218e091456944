"""The ledger's tables."""

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import JSONB

from app.db import Timestamp, metadata
from app.jobs.store.tables import job_id_column, jobs
from app.ledger.letter_tables import letters
from app.ledger.record_tables import clients, debts

Amount = sa.Numeric(14, 2)

# Whose file it is in. Without a reference, a stand-in for the name, which may go into no URL or log.
_CLIENT = "coalesce(nullif(client_reference, ''), '~' || left(md5(client_name), 10))"
_SEARCHED = "id || client_name || client_reference || creditor_name || creditor_reference"

inquiries = sa.Table(
    "inquiries",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("client_name", sa.Text, nullable=False),
    sa.Column("client_reference", sa.Text, nullable=False, index=True),
    sa.Column("creditor_name", sa.Text, nullable=False),
    sa.Column("creditor_email", sa.Text, nullable=False),
    sa.Column("creditor_reference", sa.Text, nullable=False),
    sa.Column("amount", Amount),
    sa.Column("currency", sa.Text, nullable=False),
    sa.Column("letter", sa.Text, nullable=False),
    sa.Column("sent_at", sa.Date),
    sa.Column("message_id", sa.Text, nullable=False),
    sa.Column("imported_at", Timestamp, nullable=False, server_default=sa.func.now()),
    sa.Column("representative", sa.Text, nullable=False, server_default=""),
    sa.Column("client", sa.Text, sa.Computed(_CLIENT, persisted=True), nullable=False, index=True),
    sa.Column("entered", sa.ARRAY(sa.Text), nullable=False, server_default="{}"),  # the fields a person set
    sa.Column("same_debt_as", sa.Text),  # set once a person has placed it, which no import then undoes
    # Triggers keep it equal to the database's `has_answer(id, letter, sent_at)`.
    sa.Column("is_answered", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Column("words", sa.Text, sa.Computed(f"plain({_SEARCHED})", persisted=True), nullable=False),
    sa.Column(
        "client_words",
        sa.Text,
        sa.Computed(f"plain(client_name || {_CLIENT})", persisted=True),
        nullable=False,
    ),
    sa.Column("reassigned_at", Timestamp),  # when an import last gave its id to another client
    sa.Column("debt", sa.ForeignKey(debts.c.id, ondelete="SET NULL"), index=True),  # none: a shared offer
    sa.Column("listed", JSONB(none_as_null=True)),  # the further columns of its row in the list
    sa.Column("removed_at", Timestamp),
    # The next four only where Sortroom wrote the letter.
    sa.Column("letter_id", sa.ForeignKey(letters.c.id, ondelete="SET NULL")),
    sa.Column("released_at", Timestamp),
    sa.Column("repeats", sa.Text),  # the inquiry that it follows up
    sa.Column("offer", JSONB(none_as_null=True)),  # an `app.reading.model.Offer`
    sa.Index("inquiries_by_letter", "letter_id", postgresql_where=sa.text("letter_id IS NOT NULL")),
    sa.Index("inquiries_removed", "id", postgresql_where=sa.text("removed_at IS NOT NULL")),
    sa.Index("inquiries_unanswered", "id", postgresql_where=sa.text("NOT is_answered")),
)


def _inquiry_id_column() -> sa.Column[object]:
    """For a row that has no meaning once the inquiry is gone."""
    inquiry = sa.ForeignKey(inquiries.c.id, ondelete="CASCADE")
    return sa.Column("inquiry_id", inquiry, nullable=False, index=True)


amendments = sa.Table(
    "amendments",
    metadata,
    sa.Column("id", sa.BigInteger, sa.Identity(), primary_key=True),
    _inquiry_id_column(),
    sa.Column("what", sa.Text, nullable=False),
    sa.Column("before", JSONB, nullable=False),
    sa.Column("amended_by", sa.Text, nullable=False),
    sa.Column("amended_at", Timestamp, nullable=False, server_default=sa.func.now()),
)

# What a mail finds an inquiry by; see `app.reading.matching.keys`.
inquiry_keys = sa.Table(
    "inquiry_keys",
    metadata,
    sa.Column("key", sa.Text(collation="C"), primary_key=True),
    sa.Column("inquiry_id", sa.ForeignKey(inquiries.c.id, ondelete="CASCADE"), primary_key=True, index=True),
)

# Only ever added to: the trigger `bookings_are_final` refuses every change but an erasure's.
bookings = sa.Table(
    "bookings",
    metadata,
    sa.Column("id", sa.BigInteger, sa.Identity(), primary_key=True),
    sa.Column("inquiry_id", sa.ForeignKey(inquiries.c.id), nullable=False, index=True),
    sa.Column("job_id", sa.ForeignKey(jobs.c.id), index=True),
    sa.Column("kind", sa.Text),  # none: the entry only withdraws the one that it replaces
    sa.Column("total", Amount),
    sa.Column("currency", sa.Text),
    sa.Column("principal", Amount),
    sa.Column("interest", Amount),
    sa.Column("costs", Amount),
    sa.Column("payments", Amount),
    sa.Column("iban", sa.Text),
    sa.Column("as_of", sa.Date, nullable=False),
    sa.Column("evidence", JSONB, nullable=False),
    sa.Column("message_id", sa.Text, nullable=False),
    sa.Column("received_at", Timestamp, nullable=False),
    sa.Column("replaces", sa.ForeignKey("bookings.id"), unique=True),
    sa.Column("booked_by", sa.Text),  # none: Sortroom itself
    sa.Column("why", sa.Text),
    sa.Column("booked_at", Timestamp, nullable=False, server_default=sa.func.now()),
    sa.CheckConstraint("(total IS NULL) = (currency IS NULL)", name="bookings_total_has_currency"),
    sa.Index("bookings_by_currency", "currency", "inquiry_id"),
    sa.Index("bookings_by_time", "booked_at", "inquiry_id"),
    # However often a reply is read, it books each inquiry once.
    sa.Index(
        "bookings_once", "job_id", "inquiry_id", unique=True, postgresql_where=sa.text("booked_by IS NULL")
    ),
)

reviews = sa.Table(
    "reviews",
    metadata,
    sa.Column("id", sa.Uuid, primary_key=True),
    job_id_column(),
    # A copy of the job's result, for processes of revision 0014 during a deploy. A trigger keeps it in step.
    sa.Column("reading", JSONB, nullable=False),
    sa.Column("message_id", sa.Text, nullable=False),
    sa.Column("dated", sa.Date, nullable=False),
    sa.Column("received_at", Timestamp, nullable=False),
    sa.Column("created_at", Timestamp, nullable=False, server_default=sa.func.now()),
    sa.Column("resolution", JSONB(none_as_null=True)),
    sa.Column("resolved_by", sa.Text),
    sa.Column("resolved_at", Timestamp),
    sa.Column("postponed_until", Timestamp),
    sa.Column("passed_trial", sa.Boolean),  # set once a review that only trial mode caused is resolved
    sa.Column("is_spot_check", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Column("was_right", sa.Boolean),  # set once a spot check is resolved
    sa.Column("asked_because", sa.Text),  # the doubt for which a reply that was settled went to a person
    sa.UniqueConstraint("job_id"),
    sa.Index("reviews_spot_checks", "was_right", "id", postgresql_where=sa.text("is_spot_check")),
    sa.Index("reviews_of_the_trial", "passed_trial", postgresql_where=sa.text("passed_trial IS NOT NULL")),
    sa.Index("reviews_open", "id", postgresql_where=sa.text("resolved_at IS NULL")),
    sa.Index(
        "reviews_by_inquiry",
        *(sa.text("inquiries_in(reading)"), sa.text("inquiries_in(resolution)")),
        postgresql_using="gin",
    ),
)

learned_facts = sa.Table(
    "learned_facts",
    metadata,
    sa.Column("id", sa.BigInteger, sa.Identity(), primary_key=True),
    sa.Column("review_id", sa.ForeignKey(reviews.c.id, ondelete="CASCADE"), nullable=False, index=True),
    _inquiry_id_column(),
    sa.Column("sender", sa.Text, nullable=False),
    sa.Column("reference", sa.Text),  # none: the sender acts for the inquiry's creditor
    sa.Column("written", sa.Text),
    sa.Column("taught_by", sa.Text, nullable=False),
    sa.Column("taught_at", Timestamp, nullable=False, server_default=sa.func.now()),
    sa.Index("learned_facts_sender_idx", "sender", "reference"),
)

# It names no client, and outlives the erasure of those whose letters taught it.
layouts = sa.Table(
    "layouts",
    metadata,
    sa.Column("id", sa.BigInteger, sa.Identity(), primary_key=True),
    sa.Column("sender", sa.Text, nullable=False, index=True),
    sa.Column("form", JSONB, nullable=False),  # an `app.reading.layouts.layout.Layout`
    sa.Column("taught_by", sa.Text, nullable=False),
    sa.Column("taught_at", Timestamp, nullable=False, server_default=sa.func.now()),
)

layout_examples = sa.Table(
    "layout_examples",
    metadata,
    sa.Column("review_id", sa.ForeignKey(reviews.c.id, ondelete="CASCADE"), primary_key=True),
    _inquiry_id_column(),
    sa.Column("layout_id", sa.ForeignKey(layouts.c.id, ondelete="SET NULL"), index=True),  # none: no like yet
    sa.Column("sender", sa.Text, nullable=False, index=True),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("total", Amount),
    sa.Column("is_a_correction", sa.Boolean, nullable=False),  # of what Sortroom had booked by itself
)

layout_uses = sa.Table(
    "layout_uses",
    metadata,
    job_id_column(primary_key=True),
    sa.Column("layout_id", sa.ForeignKey(layouts.c.id, ondelete="CASCADE"), nullable=False, index=True),
)

tasks = sa.Table(
    "tasks",
    metadata,
    sa.Column("id", sa.Uuid, primary_key=True, server_default=sa.func.gen_random_uuid()),
    sa.Column("job_id", sa.ForeignKey(jobs.c.id, ondelete="CASCADE")),  # none: a person made it
    # Only on a reply's task. The others use `about_inquiry`, which hides them from revision 0014.
    sa.Column("inquiry_id", sa.ForeignKey(inquiries.c.id, ondelete="CASCADE"), index=True),
    sa.Column("kind", sa.Text, nullable=False),  # the reply's, or else a `task_model.Source`
    sa.Column("opened_at", Timestamp, nullable=False),
    sa.Column("closed_at", Timestamp),
    sa.Column("closed_by", sa.Text),
    sa.Column("note", sa.Text),
    sa.Column("about_inquiry", sa.ForeignKey(inquiries.c.id, ondelete="CASCADE"), index=True),
    sa.Column(
        "about_client", sa.ForeignKey(clients.c.client, ondelete="CASCADE", onupdate="CASCADE"), index=True
    ),
    sa.Column("title", sa.Text),
    sa.Column("opened_by", sa.Text),
    sa.Column("owner", sa.Text),
    sa.Column("urgent", sa.Text),
    sa.Column("quote", sa.Text),
    sa.Column("due", sa.Date),
    sa.Column("due_basis", sa.Text),
    sa.Column("stated_due", sa.Date),  # the letter's, whatever a person sets
    sa.Column("dated", sa.Date),
    sa.Column("period", JSONB(none_as_null=True)),
    sa.Column("served_on", sa.Date),
    sa.Column("ticket_id", sa.Text),
    # What a person has set, and so no reading changes: `urgent`, `dates`, `whom`.
    sa.Column("entered", sa.ARRAY(sa.Text), nullable=False, server_default="{}"),
    sa.CheckConstraint(
        "num_nonnulls(inquiry_id, about_inquiry, about_client) <= 1", name="tasks_are_about_one"
    ),
    sa.CheckConstraint("(due IS NULL) = (due_basis IS NULL)", name="tasks_due_has_basis"),
    sa.UniqueConstraint("job_id", "inquiry_id", "kind"),
    sa.Index(
        "tasks_one_for_an_urgent_letter",
        "job_id",
        unique=True,
        postgresql_where=sa.text("kind = 'urgent_letter'"),
    ),
    sa.Index("tasks_urgent", "due", postgresql_where=sa.text("urgent IS NOT NULL AND closed_at IS NULL")),
    sa.Index("tasks_open", "job_id", "id", postgresql_where=sa.text("closed_at IS NULL")),
)

# What the office has been told, so that it is told once.
task_alerts = sa.Table(
    "task_alerts",
    metadata,
    sa.Column("task_id", sa.ForeignKey(tasks.c.id, ondelete="CASCADE"), primary_key=True),
    sa.Column("occasion", sa.Text, primary_key=True),
    sa.Column("client", sa.Text, index=True),  # whom the alert named, for erasure
)

holds = sa.Table(
    "client_holds",
    metadata,
    sa.Column("client", sa.Text, primary_key=True),
    sa.Column("why", sa.Text, nullable=False),
    sa.Column("held_by", sa.Text, nullable=False),
    sa.Column("held_at", Timestamp, nullable=False, server_default=sa.func.now()),
)
