from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
import sqlalchemy as sa

from app.jobs.admin import control
from app.jobs.errors import Wait
from app.jobs.store import leases
from app.llm.budget import BULK, URGENT, Budget
from app.llm.tables import llm_budgets

BUDGET = Budget("test", rpm=6000, tpm=6000)  # a hundred tokens a second


@pytest.fixture
def take(queue):
    """Seconds to wait, or 0 if the call may go."""

    def take(job_id, tokens, rank=BULK, budget=BUDGET):
        turn = queue.do(budget.take, job_id, tokens, rank)
        return turn.seconds if isinstance(turn, Wait) else 0

    return take


def let_it_be_paid_off(queue):
    queue.do(sa.Connection.execute, llm_budgets.update().values(tokens_free_at=sa.func.now()))


def test_of_many_at_the_same_instant_one_gets_the_budget(queue, take):
    jobs = [queue.add() for _ in range(8)]

    with ThreadPoolExecutor(8) as pool:
        waits = sorted(pool.map(lambda job_id: take(job_id, 3000), jobs))

    assert waits[:4] == pytest.approx([0, 30, 60, 90], abs=10)
    assert waits.count(0) == 1


def test_requests_are_paced_too(queue, take):
    slow = Budget("slow", rpm=1, tpm=6000)

    assert [take(queue.add(), 1, budget=slow) for _ in range(2)] == pytest.approx([0, 60], abs=10)


def test_small_calls_cannot_starve_a_large_one(queue, take):
    first, large, small = queue.add(), queue.add(), queue.add()
    take(first, 3000)
    take(large, 5000)
    let_it_be_paid_off(queue)

    assert take(small, 1) > 0
    assert take(large, 5000) == 0


def test_a_reply_goes_ahead_of_all_that_wait_since_they_have_booked_nothing(queue, take):
    bulk = [queue.add() for _ in range(10)]
    for job_id in bulk:
        take(job_id, 3000)
    reply = queue.add()

    assert take(reply, 100, URGENT) < 31
    let_it_be_paid_off(queue)
    assert take(bulk[1], 3000) > 0
    assert take(reply, 100, URGENT) == 0


def test_a_cancelled_job_holds_up_nobody(queue, take):
    first, cancelled, last = queue.add(), queue.add(), queue.add()
    for job_id in (first, cancelled, last):
        take(job_id, 3000)
    queue.do(control.cancel, cancelled, "an operator")
    let_it_be_paid_off(queue)

    assert take(last, 3000) == 0


def test_tokens_that_come_back_bring_the_first_in_line_forward(queue, take):
    waiting = queue.add()
    job = queue.claim()
    take(queue.add(), 5000)
    queue.do(leases.postpone, job, take(waiting, 100), "waiting", error=None)

    queue.do(BUDGET.correct, taken=5000, charged=0, used=0)
    queue.do(BUDGET.wake_first)

    assert queue.get(waiting).scheduled_at <= datetime.now(UTC)


def test_the_daily_cap_holds_work_until_tomorrow(queue, take):
    capped = Budget("capped", rpm=6000, tpm=10**9, daily_tokens=1000)
    take(queue.add(), 900, budget=capped)
    waiting = queue.add()

    until = datetime.now(UTC) + timedelta(seconds=take(waiting, 200, budget=capped) + 30)

    assert (until.hour, until.minute) == (0, 0)
    queue.do(sa.Connection.execute, llm_budgets.update().values(day=llm_budgets.c.day - 1))
    assert take(waiting, 200, budget=capped) == 0
