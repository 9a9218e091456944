"""Who may work in this process: so many turns side by side, or one alone."""

import threading
from dataclasses import dataclass, field

from app.jobs.attempt import Attempt
from app.jobs.worker.outcomes import Outcome


@dataclass(eq=False)
class Turn:
    """One thread's stay in a slot, during which it runs job after job."""

    alone: bool
    thread_id: int = 0
    attempt: Attempt | None = None
    deadline: float = 0
    outcome: Outcome | None = None
    ended: threading.Event = field(default_factory=threading.Event)


class Slots:
    def __init__(self, size: int) -> None:
        self.size = size
        self._turns: list[Turn] = []
        self._suspects_wait = False
        self._changed = threading.Condition()

    @property
    def turns(self) -> list[Turn]:
        with self._changed:
            return list(self._turns)

    def take(self) -> Turn | None:
        with self._changed:
            if not self._has_room():
                return None
            turn = Turn(alone=self._suspects_wait)
            self._suspects_wait = False
            self._turns.append(turn)
            return turn

    def release(self, turn: Turn) -> None:
        with self._changed:
            if turn in self._turns:
                self._turns.remove(turn)
            turn.ended.set()
            self._changed.notify_all()

    def clear_for_suspects(self) -> None:
        """Have the next turn run alone, and the others end after their present job."""
        with self._changed:
            self._suspects_wait = not self._has_lone_turn()

    def must_yield(self, turn: Turn) -> bool:
        with self._changed:
            return not turn.alone and (self._suspects_wait or self._has_lone_turn())

    def wait_for_room(self, timeout: float) -> bool:
        with self._changed:
            return self._changed.wait_for(self._has_room, timeout)

    def wait_until_at_most(self, turns: int, timeout: float) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: len(self._turns) <= turns, timeout)

    def _has_room(self) -> bool:
        return len(self._turns) < self.size and not self._has_lone_turn()

    def _has_lone_turn(self) -> bool:
        return any(turn.alone for turn in self._turns)
