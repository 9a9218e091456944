import time

import pytest

from app.intake import sweep
from app.intake.watcher import Round
from app.jobs.errors import Transient
from app.zendesk.tables import sweeps
from tests.support.office import statement_text
from tests.support.waiting import until
from tests.support.zendesk_server import AGENT


@pytest.fixture
def step(settings, db):
    return lambda: sweep.step(settings, Round(db))


@pytest.fixture
def began_an_hour_ago(step, db):
    step()
    with db.transaction() as tx:
        tx.execute(sweeps.update().values(start_time=int(time.time()) - 3600))


def test_the_first_sweep_leaves_history_alone(zendesk, ticket, office, step):
    zendesk.comment(ticket, statement_text(), age=600)
    zendesk.side_reply(ticket, statement_text(), age=600)

    step()

    assert len(zendesk.called("events")) == 2
    assert office.every("/jobs") == []


def test_only_what_never_came_is_swept_up(zendesk, ticket, office, read, began_an_hour_ago, step):
    zendesk.export_page = 3
    read(zendesk.comment(ticket, statement_text("1.00"), age=900))
    read(zendesk.side_reply(ticket, statement_text("2.00"), age=800))
    zendesk.comment(ticket, statement_text("3.00"), age=700, author=AGENT)
    lost = [zendesk.comment(ticket, statement_text(f"{age}.00"), age=age) for age in (600, 500, 400)]
    zendesk.side_reply(ticket, statement_text("4.00"), age=300)

    step()
    office.work()
    step()

    assert [job["status"] for job in office.every("/jobs", kind="reply")] == ["completed"] * 6
    assert office.balances()["Q-1"][1] == len(ticket.notes) == 6
    assert office.post_zendesk(lost[0]).json()["status"] == "duplicate"
    assert int(zendesk.called("incremental")[-1].query["start_time"]) > time.time() - 400


def test_a_sweep_that_breaks_off_skips_nothing(zendesk, ticket, office, began_an_hour_ago, step):
    zendesk.has_side_conversations = False
    zendesk.comment(ticket, statement_text(), age=600)
    zendesk.fail("users", (500, b""))

    with pytest.raises(Transient):
        step()
    step()

    assert len(office.every("/jobs")) == 1


@pytest.mark.parametrize("changed", [{"zendesk_sweep_tag": "debt"}])
def test_a_worker_sweeps_by_itself_and_only_tagged_tickets(
    zendesk, ticket, office, processes, began_an_hour_ago
):
    zendesk.comment(zendesk.ticket(), statement_text("1.00"), age=700)
    zendesk.comment(ticket, statement_text(), age=600)

    processes.start("app", "worker", zendesk_sweep_seconds=0.2, poll_interval_seconds=0.2)
    until(lambda: ticket.notes)

    assert office.balances() == {"Q-1": ("1250.40", 1)}


def test_an_erased_clients_replies_are_not_swept_up_again(
    zendesk, ticket, office, read, began_an_hour_ago, step
):
    payload = zendesk.comment(ticket, statement_text(), age=900)
    assert read(payload)["result"]["decision"] == "book"
    office.post("/clients/AZ-4001/26/erasure", {"confirm": "AZ-4001/26"})

    step()

    assert office.every("/jobs") == []
    assert office.post_zendesk(payload).json()["status"] == "ignored"
    assert read({"ticket_id": payload["ticket_id"]})["status"] == "skipped"
