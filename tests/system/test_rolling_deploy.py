"""Two workers overlap, and the schema changes under both."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
import sqlalchemy as sa

from app.db import migrate
from app.jobs.store import leases
from app.jobs.store.tables import jobs
from tests.support.office import a_statement, an_inquiry, working
from tests.support.waiting import until


def run(db, statement):
    with db.transaction() as tx:
        result = tx.execute(sa.text(statement))
        return result.scalar() if result.returns_rows else None


def someone_waits(db):
    ours = "SELECT oid FROM pg_database WHERE datname = current_database()"
    return run(db, f"SELECT count(*) FROM pg_locks WHERE NOT granted AND database = ({ours})")


def test_a_rolling_deploy_fails_no_job_and_books_each_reply_once(processes, office, queue, db):
    totals = {number: f"{100 + number}.00" for number in range(12)}
    office.ask(*(an_inquiry(number) for number in totals))
    mails = [a_statement(total, number) for number, total in totals.items()]
    old = processes.start("app", "worker", concurrent_jobs=2, poll_interval_seconds=0.05)
    for mail in mails[:6]:  # psycopg has prepared a statement by its sixth use
        queue.wait_for(office.receive(mail), "completed")

    with queue.replies_held_up():
        for mail in mails[6:]:
            office.receive(mail)
        new = processes.start("app", "worker", concurrent_jobs=2)
        until(lambda: queue.count(jobs.c.status == "processing") == 4)
        for table in ("jobs", "bookings", "reviews", "replies"):
            run(db, f"ALTER TABLE {table} ADD added text")
        old.terminate()
        old.wait_for("shutdown initiated")

    assert old.wait() == 0
    until(office.is_idle)
    assert office.balances() == {f"Q-{number}": (total, 1) for number, total in totals.items()}
    assert queue.count(jobs.c.status == "completed", jobs.c.attempts == 1, jobs.c.crashes == 0) == 12
    assert (len(old.events("job ended")), bool(new.wait_for("job ended", 4))) == (8, True)


def test_a_worker_that_is_ahead_of_the_migration_only_waits(settings, office, queue, db):
    office.ask()
    job_id = office.receive(a_statement("5.00"))
    run(db, "ALTER TABLE bookings RENAME iban TO not_there_yet")

    with working(settings):
        until(lambda: "scheduled" in [event.status for event in queue.get(job_id).events])
        run(db, "ALTER TABLE bookings RENAME not_there_yet TO iban")
        job = queue.wait_for(job_id, "completed")

    assert (job.attempts, job.crashes, job.error) == (1, 0, None)
    assert office.balances() == {"Q-1": ("5.00", 1)}


def test_a_renewal_that_waited_for_a_migration_counts_from_its_end(queue, db):
    queue.add()
    job = queue.claim()

    with ThreadPoolExecutor(1) as heartbeat, db.transaction() as migration:
        migration.execute(sa.text("LOCK jobs IN SHARE MODE"))
        heartbeat.submit(queue.do, leases.renew, [job.lease])
        until(lambda: someone_waits(db))
        ended = migration.scalar(sa.select(sa.func.clock_timestamp()))

    assert queue.count(jobs.c.lease_ends_at > ended + leases.LEASE) == 1


def test_a_migration_that_loses_a_deadlock_tries_again(db, database_url, monkeypatch):
    def upgrade(*_):
        with db.transaction() as tx:
            tx.execute(sa.text("SET LOCAL deadlock_timeout = '10ms'; LOCK reviews"))
            holds_one.set()
            until(lambda: someone_waits(db) or request.done())
            tx.execute(sa.text("LOCK jobs; CREATE TABLE migrated ()"))

    def read_both():
        with db.transaction() as tx:
            tx.execute(sa.text("SET LOCAL deadlock_timeout = '1h'; SELECT FROM jobs"))
            reading.set()
            holds_one.wait()
            tx.execute(sa.text("SELECT FROM reviews"))

    monkeypatch.setattr("alembic.command.upgrade", upgrade)
    reading, holds_one = Event(), Event()
    with ThreadPoolExecutor(1) as web:
        request = web.submit(read_both)
        reading.wait()
        migrate(database_url)

    request.result()
    assert run(db, "SELECT count(*) FROM migrated") == 0


@pytest.mark.parametrize("missing", ["jobs RENAME lane", "bookings RENAME iban"])
def test_workers_that_wait_for_a_migration_send_one_alert(settings, office, queue, db, smtp, missing):
    office.ask()
    job_id = office.receive(a_statement())
    settings = settings.model_copy(update=smtp.settings | {"poll_interval_seconds": 0.05})
    run(db, f"ALTER TABLE {missing} TO not_there_yet")

    with working(settings), working(settings):
        until(lambda: smtp.mails)
        run(db, f"ALTER TABLE {missing.split()[0]} RENAME not_there_yet TO {missing.split()[-1]}")
        queue.wait_for(job_id, "completed")

    [alert] = [mail for mail in smtp.mails if "migration" in mail["Subject"]]
    assert "sortroom migrate" in alert.get_content()
