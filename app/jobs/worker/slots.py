"""Share a worker's slots among its lanes.

A free slot goes to the waiting lane that has the fewest, and among those to the first by priority. So a
backlog in one lane keeps no other from running. Replies always have one slot that no other lane may take.
"""

import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager

from app.jobs.lanes import REPLIES, Lane

# How long a suspect waits for its neighbours to end. Past that it runs beside them, or one long job
# would keep the whole worker from claiming.
CLEARING_SECONDS = 3


class Slots:
    """Any queue that is no lane passes without a slot."""

    def __init__(self, size: int, lanes: Collection[Lane], is_closed: Callable[[], bool]) -> None:
        self.size = size
        self._limits = {lane.name: lane.limit(size, has_company=len(lanes) > 1) for lane in lanes}
        self.lanes = sorted(self._limits)
        self._priorities = {lane.name: lane.priority for lane in lanes}
        self._not_for_replies = max(size - (REPLIES in self._limits), 1)
        self._is_closed = is_closed
        self._taken: Counter[str] = Counter()
        self._waiting: list[str] = []
        self._with_suspects: set[str] = set()
        self._has_lone_turn = False
        self._changed = threading.Condition()

    def acquire(self, queue: str, timeout: float) -> bool:
        if self._is_closed():  # A draining worker leaves every message to the others.
            time.sleep(timeout)
            return False
        if queue not in self._limits:
            return True
        with self._changed:
            self._waiting.append(queue)
            is_ours = self._changed.wait_for(lambda: self._next(self._waiting, self._taken) == queue, timeout)
            self._waiting.remove(queue)
            self._taken[queue] += is_ours
            self._changed.notify_all()
            return is_ours

    def release(self, queue: str) -> None:
        if queue in self._limits:
            with self._changed:
                self._taken[queue] -= 1
                self._changed.notify_all()

    def is_wanted(self, lane: str) -> bool:
        """Whether another lane would get this one's slot, were it given back."""
        with self._changed:
            if not self._waiting or self._next(self._waiting, self._taken):
                return False
            return self._next([*self._waiting, lane], self._taken - Counter([lane])) != lane

    def note_suspects(self, lanes: Iterable[str]) -> None:
        """Jobs that were running when a worker died wait in these lanes, whose next turn runs alone."""
        with self._changed:
            self._with_suspects = set(lanes)

    def must_clear(self, lane: str) -> bool:
        """Whether an ordinary turn must end, for a suspect's sake."""
        return self._has_lone_turn or lane in self._with_suspects

    @contextmanager
    def turn(self, lane: str) -> Iterator[bool]:
        """Whether this turn is for suspects. If so, no slot is given out until it ends."""
        with self._changed:
            if is_alone := lane in self._with_suspects and not self._has_lone_turn:
                self._with_suspects.remove(lane)
                self._has_lone_turn = True
                self.wait_until_at_most(1, CLEARING_SECONDS)
        try:
            yield is_alone
        finally:
            if is_alone:
                with self._changed:
                    self._has_lone_turn = False
                    self._changed.notify_all()

    def wait_until_at_most(self, taken: int, timeout: float) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: self._taken.total() <= taken, timeout)

    def _next(self, lanes: Iterable[str], taken: Counter[str]) -> str | None:
        if self._has_lone_turn or taken.total() >= self.size:
            return None
        only_replies = taken.total() - taken[REPLIES] >= self._not_for_replies
        may = (
            one for one in lanes if taken[one] < self._limits[one] and (one == REPLIES or not only_replies)
        )
        return min(may, key=lambda one: (taken[one], self._priorities[one]), default=None)
