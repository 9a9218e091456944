"""Fill a database as it stood at one revision of the schema. The later migrations then meet full tables."""

import json
import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path

import psycopg
from alembic import command

from app import db
from app.formats.files import open_file
from app.reading.matching import keys
from app.reading.model import Inquiry
from app.reading.reader import read
from app.replies import facsimile, marking
from benchmarks.matching import LETTER, open_inquiries

REVISION = "0012"
INQUIRIES = 100_000

_INDEXES = """
    SELECT indexrelid::regclass::text, pg_get_indexdef(indexrelid) FROM pg_index
    JOIN pg_class ON pg_class.oid = indrelid
    WHERE relnamespace = 'public'::regnamespace AND NOT indisunique
"""


def inquiries() -> Iterator[Inquiry]:
    """Every twentieth is a reminder of the one before it. One in 5,000 is in francs."""
    today, before = datetime.now(UTC).date(), None
    for number, fresh in enumerate(islice(open_inquiries(random.Random(1)), INQUIRIES), 1):
        is_reminder = before is not None and number % 20 == 0
        changes = {
            "id": f"Q-{number:06}",
            "message_id": fresh.message_id,
            "sent_at": today - timedelta(days=3 if number > 98_000 else 40 if is_reminder else 70),
            "currency": "CHF" if number % 5000 == 1 else "EUR",
        }
        yield (before := (before if before and is_reminder else fresh).model_copy(update=changes))


def _samples() -> tuple[object, ...]:
    """One reply as the worker stores it, with gaps for PostgreSQL's `format` where replies differ."""
    asked = next(inquiries())
    case = f"{asked.client_name}, account {asked.creditor_reference}"
    original = f"From: {asked.creditor_email}\nSubject: Your letter\nDate: 10 Mar 2026 09:00 +0100\n\n"
    original += LETTER.format(case=case, creditor="The accounts team")
    mail = open_file(original.encode())
    reading = read(mail, [asked])
    texts = [
        original,
        marking.files_for(mail, reading, None)[facsimile.FILE].decode(),
        reading.model_dump_json(),
    ]
    own = (asked.id, asked.client_name, asked.creditor_reference, asked.creditor_email, "1250.40")
    for position, value in enumerate(own, 1):
        texts = [text.replace(value, f"%{position}$s") for text in texts]
    words = sorted({word.strip(".,:").lower() for word in LETTER.split() if "{" not in word})
    return *texts, words, json.dumps([one.model_dump() for one in reading.claims[0].evidence])


def fill(url: str) -> None:
    command.upgrade(db.alembic_config(url), REVISION)
    with psycopg.connect(url) as connection:
        connection.execute("SET session_replication_role = replica; SET jit = off")
        connection.execute("SET work_mem = '256MB'; SET maintenance_work_mem = '1GB'")
        indexes = connection.execute(_INDEXES).fetchall()  # Building them last is much quicker.
        for name, _ in indexes:
            connection.execute(f"DROP INDEX {name}")
        rows = list(inquiries())
        with connection.cursor().copy(
            f"COPY inquiries ({', '.join(Inquiry.model_fields)}) FROM STDIN"
        ) as copy:
            for inquiry in rows:
                copy.write_row(list(vars(inquiry).values()))
        with connection.cursor().copy("COPY inquiry_keys (key, inquiry_id) FROM STDIN") as copy:
            for inquiry in rows:
                for key in keys.inquiry_keys(inquiry):
                    copy.write_row((key, inquiry.id))
        columns = "original text, facsimile text, reading text, words text[], evidence jsonb"
        connection.execute(f"CREATE TEMP TABLE samples ({columns})")
        connection.execute("INSERT INTO samples VALUES (%s, %s, %s, %s, %s)", _samples())
        connection.execute("ANALYZE samples")
        connection.execute(Path(__file__).with_name("seed.sql").read_text())
        for _, definition in indexes:
            connection.execute(definition)
