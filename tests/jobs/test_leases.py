from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import permutations
from uuid import uuid4

import pytest
import sqlalchemy as sa

from app.jobs.admin import control
from app.jobs.attempt import Attempt, JobKind
from app.jobs.errors import LeaseLost
from app.jobs.queue import enqueue
from app.jobs.states import Status
from app.jobs.store import leases, upkeep
from app.jobs.store.tables import jobs

KINDS = {"test": JobKind("test", lambda attempt: None, rank=0)}
FINAL = {"completed", "not_creditor_reply", "skipped", "failed", "cancelled"}
LEGAL = {
    "received": {"queued", "scheduled"},
    "scheduled": {"queued", "cancelled"},
    "queued": {"processing", "scheduled", "cancelled"},
    "processing": {"queued", "scheduled", *FINAL},
    **{status: {"queued"} for status in FINAL},
}


def ago(**span):
    return datetime.now(UTC) - timedelta(**span)


def test_the_database_allows_the_legal_moves_and_no_others(db, queue):
    job_id, allowed = queue.add(), {status: set() for status in Status}

    def move(tx, status):
        lease = uuid4() if status is Status.PROCESSING else None
        tx.execute(jobs.update().where(jobs.c.id == job_id).values(status=status, lease=lease))

    for before, after in permutations(Status, 2):
        try:
            with db.transaction() as tx:
                tx.execute(sa.text("SET LOCAL session_replication_role = replica"))
                move(tx, before)
                tx.execute(sa.text("SET LOCAL session_replication_role = origin"))
                move(tx, after)
            allowed[before].add(after)
        except sa.exc.IntegrityError:
            pass

    assert allowed == LEGAL


def test_many_claimers_never_share_a_job(queue):
    added = [queue.add() for _ in range(200)]

    with ThreadPoolExecutor(8) as pool:
        claimed = pool.map(lambda _: [job.id for job in iter(queue.claim, None)], range(8))

    assert sorted(job_id for ids in claimed for job_id in ids) == added


def test_a_claim_skips_a_locked_row_and_does_not_wait_for_it(db, queue):
    first, second = queue.add(), queue.add()

    with db.transaction() as tx:
        assert leases.send_claim(tx, leases.Wanted(uuid4(), ["test"])).fetchone().id == first
        assert queue.claim().id == second


def test_kind_then_priority_then_due_time_decide_the_order(queue):
    bulk = queue.add("bulk", priority=-9)
    late, early, urgent = queue.add(), queue.add(at=ago(hours=1)), queue.add(priority=-1)
    queue.add(priority=-9, at=ago(hours=-1))

    order = [job.id for job in iter(lambda: queue.claim("test", "bulk"), None)]

    assert order == [urgent, early, late, bulk]


def test_a_late_owner_may_finish_until_it_is_superseded(db, queue):
    queue.add()
    late = Attempt(db, queue.claim())
    queue.let_leases_lapse()

    with late.transaction():
        late.finish("late, but the only one")

    assert queue.get(late.job.id).result == "late, but the only one"


@pytest.mark.parametrize("finishes", [True, False])
def test_a_superseded_owner_writes_nothing(db, queue, finishes):
    queue.add()
    stalled = Attempt(db, queue.claim())
    queue.let_leases_lapse()
    queue.rescue(KINDS)
    successor = queue.claim(suspect=True)

    with pytest.raises(LeaseLost), stalled.transaction() as tx:
        enqueue(tx, "side effect", {})
        if finishes:
            stalled.finish()

    assert queue.count(jobs.c.kind == "side effect") == 0
    assert queue.do(leases.renew, [stalled.job.lease, successor.lease]) == {successor.lease}


def test_a_renewed_lease_is_not_rescued(queue):
    queue.add()
    job = queue.claim()
    queue.let_leases_lapse()

    queue.do(leases.renew, [job.lease])

    assert queue.do(leases.lapsed, KINDS) == []


def test_a_crash_is_counted_apart_from_attempts(queue):
    job_id = queue.add()
    queue.claim()
    queue.let_leases_lapse()

    queue.rescue(KINDS)

    job = queue.get(job_id)
    assert (job.status, job.attempts, job.crashes) == ("queued", 0, 1)


def test_a_paused_kind_is_not_claimed_and_others_are(queue):
    paused, other = queue.add(), queue.add("bulk")

    queue.do(control.pause, "test", "an operator", known=["test"])
    assert queue.claim("test", "bulk").id == other
    assert not queue.do(upkeep.survey, ["bulk"], ["test", "bulk"]).due
    queue.do(control.resume, "test", known=["test"])
    assert queue.claim().id == paused
