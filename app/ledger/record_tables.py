"""The tables of clients, creditors and debts. A debt's letters are the inquiries that point to it."""

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import JSONB

from app.db import Timestamp, metadata
from app.jobs.store.tables import job_id_column, jobs


def _text(name: str) -> sa.Column[str]:
    return sa.Column(name, sa.Text, nullable=False, server_default="")


def _texts(name: str) -> sa.Column[object]:
    return sa.Column(name, sa.ARRAY(sa.Text), nullable=False, server_default="{}")


def _flag(name: str) -> sa.Column[bool]:
    return sa.Column(name, sa.Boolean, nullable=False, server_default=sa.false())


def uuid_key() -> sa.Column[object]:
    return sa.Column("id", sa.Uuid, primary_key=True, server_default=sa.func.gen_random_uuid())


def part_of(name: str, target: str, *, primary_key: bool = False, index: bool = True) -> sa.Column[object]:
    whole = sa.ForeignKey(target, ondelete="CASCADE", onupdate="CASCADE")
    return sa.Column(name, whole, nullable=False, primary_key=primary_key, index=index)


clients = sa.Table(
    "clients",
    metadata,
    sa.Column("client", sa.Text, primary_key=True),  # as `inquiries.client`
    sa.Column("reference", sa.Text, nullable=False),
    sa.Column("name", sa.Text, nullable=False),
    _texts("earlier_names"),
    _text("address"),
    sa.Column("date_of_birth", sa.Date),
    _texts("entered"),  # the fields that a person has set, which no import changes
    sa.Column(
        "words", sa.Text, sa.Computed("plain(name || client || joined(earlier_names))"), nullable=False
    ),
)

creditors = sa.Table(
    "creditors",
    metadata,
    uuid_key(),
    sa.Column("name", sa.Text, nullable=False),
    _text("address"),
    _text("email"),
    _text("legal_representative"),
    _texts("entered"),
)

# Each name that a creditor has gone by, without its case, spacing and legal form.
creditor_keys = sa.Table(
    "creditor_keys",
    metadata,
    sa.Column("key", sa.Text, primary_key=True),
    part_of("creditor_id", "creditors.id"),
)

debts = sa.Table(
    "debts",
    metadata,
    uuid_key(),
    part_of("client", "clients.client"),
    sa.Column("inquiry_id", sa.Text, nullable=False),  # the letter that says who holds it now
    sa.Column("holder_id", sa.ForeignKey("creditors.id"), index=True),
    sa.Column("agent_id", sa.ForeignKey("creditors.id"), index=True),
    _text("reference"),  # the holder's
    _text("agent_reference"),
    sa.Column("office_key", sa.Text),  # the list's `debt_id`
    _text("ground"),
    _text("title"),
    _text("security"),
    _flag("is_related"),
    _flag("is_disputed"),
    sa.Column("interest_until", sa.Date),
    _texts("entered"),
    sa.Column("removed_at", Timestamp),  # or merged into another. The row stays, so that this can be undone
)

# As the court's sheets count a client's creditors. A number is never given twice.
creditor_numbers = sa.Table(
    "creditor_numbers",
    metadata,
    part_of("client", "clients.client", primary_key=True, index=False),
    sa.Column("party", sa.Text, primary_key=True),  # the id in the address book, which may outlast the entry
    sa.Column("number", sa.Integer, nullable=False),
    sa.Column("debt", sa.Uuid, nullable=False),  # for which it was given
    sa.UniqueConstraint("client", "number"),
)

# An offer about several debts. Its `inquiries.debt` is null.
shared_offers = sa.Table(
    "shared_offers",
    metadata,
    part_of("inquiry_id", "inquiries.id", primary_key=True, index=False),
    part_of("debt", "debts.id", primary_key=True),
)

# Kept with the letter, so that it follows it through a merge or a split.
known_references = sa.Table(
    "known_references",
    metadata,
    part_of("inquiry_id", "inquiries.id", primary_key=True, index=False),
    sa.Column("reference", sa.Text, primary_key=True, index=True),  # without its spacing
    sa.Column("written", sa.Text, nullable=False),
    # The reply that revealed it. None: the letter itself had it, until an import gave it another.
    sa.Column("job_id", sa.ForeignKey(jobs.c.id, ondelete="CASCADE"), index=True),
)

duplicates = sa.Table(
    "possible_duplicates",
    metadata,
    part_of("one", "debts.id", primary_key=True, index=False),
    part_of("other", "debts.id", primary_key=True),
    _flag("are_distinct"),  # a person's word
    sa.CheckConstraint("one < other", name="possible_duplicates_in_order"),
)

file_changes = sa.Table(
    "file_changes",
    metadata,
    uuid_key(),
    part_of("client", "clients.client"),
    sa.Column("what", sa.Text, nullable=False),
    sa.Column("debt", sa.Uuid),
    sa.Column("other", sa.Uuid),
    _texts("inquiry_ids"),
    sa.Column("before", JSONB, nullable=False, server_default="{}"),  # what else it takes to undo it
    sa.Column("changed_by", sa.Text, nullable=False),
    sa.Column("changed_at", Timestamp, nullable=False, server_default=sa.func.clock_timestamp()),
    sa.Column("undone_by", sa.Text),
)

# A title or a security that a reply mentions, until a person has confirmed or dismissed it.
proposals = sa.Table(
    "detail_proposals",
    metadata,
    uuid_key(),
    job_id_column(),
    sa.Column("field", sa.Text, nullable=False),
    sa.Column("quote", sa.Text, nullable=False),
    _flag("is_settled"),
    sa.UniqueConstraint("job_id", "field"),
)

# A person's word that a mail, which only names a client, is theirs.
linked_mail = sa.Table(
    "linked_mail",
    metadata,
    job_id_column(primary_key=True),
    part_of("client", "clients.client", primary_key=True),
)
