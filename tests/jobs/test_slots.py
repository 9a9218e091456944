import threading
from dataclasses import replace

from app.jobs.lanes import Lane
from app.jobs.worker.slots import Slots
from tests.support.waiting import until

REPLIES = Lane("replies", "", 0, print, 0, 0)
SMTP, SCANS = (
    replace(REPLIES, name="smtp", priority=1, slots=1),
    replace(REPLIES, name="scans", priority=2, slots=1),
)
BULK = replace(REPLIES, name="bulk", priority=3, share=0.5)


def slots_of(size, lanes=(REPLIES, SMTP, SCANS, BULK)):
    return Slots(size, lanes, lambda: False)


def granted(slots, *lanes):
    return [lane for lane in lanes if slots.acquire(lane, 0)]


def waiting_for(slots, lane):
    waiter = threading.Thread(target=slots.acquire, args=(lane, 30), daemon=True)
    waiter.start()
    until(lambda: lane in slots._waiting)
    return waiter


def test_each_lane_keeps_to_its_limit_and_one_slot_stays_for_replies():
    wanted = ["scans", "scans", "bulk", "bulk", "bulk", "smtp", "replies", "replies"]

    assert granted(slots_of(4), *wanted) == ["scans", "bulk", "bulk", "replies"]


def test_a_worker_with_one_lane_gives_it_every_slot_that_it_may_use():
    assert len(granted(slots_of(4, [BULK]), *["bulk"] * 5)) == 4
    assert len(granted(slots_of(4, [SCANS]), *["scans"] * 5)) == 1


def test_a_backlog_of_replies_gives_a_slot_to_a_lane_that_has_none():
    slots = slots_of(4)
    granted(slots, *["replies"] * 4)
    assert not slots.is_wanted("replies")

    waiter = waiting_for(slots, "bulk")
    assert slots.is_wanted("replies")
    slots.release("replies")
    waiter.join()

    waiting_for(slots, "replies")
    assert not slots.is_wanted("bulk")


def test_a_single_slot_goes_by_priority():
    for running, waits, gives_way in (("bulk", "replies", True), ("replies", "bulk", False)):
        slots = slots_of(1)
        granted(slots, running)
        waiting_for(slots, waits)

        assert slots.is_wanted(running) == gives_way
