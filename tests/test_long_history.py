"""The short cuts that keep a long history quick give the answers that the long way would."""

from contextlib import closing
from datetime import UTC, datetime
from uuid import UUID

import pytest
import sqlalchemy as sa
from alembic import command

from app.db import Database, alembic_config, migrate
from app.jobs.store.tables import jobs
from app.ledger.tables import inquiries
from app.replies import search
from app.replies.tables import replies
from tests.support.casework import TARN, a_balance, a_debt


def unanswered(office):
    return [one["inquiry_id"] for one in office.every("/reminders")]


def test_an_inquiry_is_unanswered_again_once_its_answer_is_undone_or_outdated(office):
    debts = [a_debt(1), a_debt(2, TARN, letter="claim_request")]
    office.ask(*debts)
    for debt in debts:
        office.receive(a_balance(debt, "EUR 10.00"))
    office.work()
    assert unanswered(office) == []

    [entry] = office.get("/claims/Q-1/bookings")
    office.post(f"/bookings/{entry['id']}/undo", {"why": "It was someone else's."})
    office.ask(debts[1] | {"letter": "settlement_offer"})
    assert unanswered(office) == ["Q-1", "Q-2"]

    office.ask(debts[1])
    assert unanswered(office) == ["Q-1"]


def test_the_migration_finds_the_inquiries_that_were_answered_before_it(new_database):
    command.upgrade(alembic_config(url := new_database("template1")), "0012")
    with closing(Database(url)) as db:
        with db.transaction() as tx:
            tx.exec_driver_sql("""
                INSERT INTO inquiries
                SELECT id, 'Jörg', '', '', '', '', NULL, '', 'claim_request', NULL, ''
                FROM unnest(ARRAY['answered', 'silent']) AS id;
                INSERT INTO bookings (inquiry_id, kind, as_of, evidence, message_id, received_at)
                VALUES ('answered', 'no_claim', now(), '[]', '', now())
            """)
        migrate(url)
        with db.transaction() as tx:
            assert tx.scalars(sa.select(inquiries.c.id).where(inquiries.c.is_answered)).all() == ["answered"]


@pytest.mark.parametrize("outcome", [None, "booked"])
def test_a_search_that_goes_period_by_period_misses_nothing(db, monkeypatch, outcome):
    monkeypatch.setattr(search, "_RECENT", 2)
    monkeypatch.setattr(search, "_FEW", 3)
    # Five to a period, and most periods are empty.
    stored = {
        UUID(int=(n // 5 * 3 << 108) + n): ("booked" if n % 2 else "ignored", n % 3 > 0) for n in range(30)
    }
    shown = {
        "received_at": datetime.now(UTC),
        "kind": "unrelated",
        "sender": "",
        "subject": "",
        "excerpt": "",
    }
    with db.transaction() as tx:
        for job_id, (became, has_it) in stored.items():
            tx.execute(jobs.insert().values(id=job_id, kind="reply", status="queued", payload={}))
            words = "wanted" if has_it else "other"
            tx.execute(replies.insert().values(job_id=job_id, outcome=became, words=words, **shown))

        found, cursor = [], None
        while cursor or not found:
            page = search.find(tx, search.Search(q="wanted", outcome=outcome, limit=4, cursor=cursor))
            found, cursor = [*found, *(one.job_id for one in page.items)], page.next

    wanted = [job_id for job_id, (became, has_it) in stored.items() if has_it and outcome in (None, became)]
    assert found == wanted[::-1]
