"""Open connections go silent, as behind a proxy that has lost them, while new ones work."""

from contextlib import closing

import pytest
import sqlalchemy as sa

from app.db import Database, deadlines, outage
from app.jobs.store.tables import jobs
from tests.support.database_proxy import DatabaseProxy
from tests.support.office import a_statement, an_inquiry


@pytest.fixture
def proxy(database_url):
    with DatabaseProxy(database_url) as started:
        yield started


@pytest.fixture
def through_proxy(proxy, monkeypatch):
    monkeypatch.setattr(deadlines, "SILENCE_SECONDS", 0.1)
    with closing(Database(proxy.url)) as db:
        yield db


def test_a_silent_connection_is_given_up_with_its_locks_and_its_neighbours(through_proxy, proxy, db):
    with through_proxy.statements(), through_proxy.statements():
        pass

    with pytest.raises(sa.exc.OperationalError) as raised, through_proxy.transaction() as tx:
        tx.exec_driver_sql("LOCK inquiries")
        proxy.silence_open_connections()
        tx.exec_driver_sql("SELECT 1")

    assert outage(raised.value)
    with through_proxy.transaction() as tx:
        tx.exec_driver_sql("LOCK inquiries")


def test_a_new_connection_is_used_while_others_keep_going_silent(through_proxy, monkeypatch):
    monkeypatch.setattr(deadlines.WatchedConnection, "is_suspect", True)

    for _ in range(2):
        with through_proxy.statements() as connection:
            assert connection.scalar(sa.text("SELECT 1")) == 1


def test_a_slow_statement_is_waited_for_up_to_its_deadline(through_proxy):
    with through_proxy.statements() as connection:
        assert connection.scalar(sa.text("SELECT 1 FROM pg_sleep(1)")) == 1
        assert connection.scalar(sa.text("SHOW statement_timeout")) == "2min"


def test_web_and_worker_recover_and_the_job_in_hand_is_charged_nothing(processes, proxy, queue):
    _, office = processes.web(database_url=proxy.url)
    office.ask(an_inquiry(1), an_inquiry(2))
    worker = processes.start("app", "worker", database_url=proxy.url, poll_interval_seconds=0.2)
    with queue.replies_held_up():
        in_hand = office.receive(a_statement("1.00", 1))
        queue.wait_until_blocked()
        proxy.silence_open_connections()

    assert office.client.get("/readyz").status_code == 503
    assert office.client.get("/readyz").status_code == 200
    proxy.silence_open_connections()
    refused = office.post_mail(mail := a_statement("2.00", 2))
    assert (refused.status_code, refused.headers["retry-after"]) == (503, "30")

    queue.wait_for(office.receive(mail), "completed")
    assert (queue.wait_for(in_hand, "completed").attempts, queue.count(jobs.c.crashes > 0)) == (1, 0)
    assert office.balances() == {"Q-1": ("1.00", 1), "Q-2": ("2.00", 1)}
    proxy.silence_open_connections()
    worker.terminate()
    assert worker.wait(60) == 0
