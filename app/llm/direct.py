"""Ask the model from a command, with no database: the calls of this run keep to the limits by themselves."""

import multiprocessing
import time
from dataclasses import dataclass
from multiprocessing.sharedctypes import SynchronizedArray
from typing import Any

from app.jobs.errors import Transient
from app.llm.client import Llm, parsed
from app.llm.faults import Blocked, TooFast
from app.llm.model import CutOff, Question, TooLong, Used
from app.llm.provider import Answer, Usage
from app.settings import Settings

_FREE_AT, _CALLS, _INPUT, _OUTPUT = range(4)


class Meter:
    """When the next call may start, and what has been used. The processes of one run share it."""

    def __init__(self) -> None:
        self._values: SynchronizedArray[float] = multiprocessing.get_context("spawn").Array("d", 4)

    def take_turn(self, seconds: float) -> None:
        """Sleep until the calls before this one are paid off. It then costs this many seconds itself."""
        while True:
            with self._values.get_lock():
                if (wait := self._values[_FREE_AT] - time.time()) <= 0:
                    self._values[_FREE_AT] = time.time() + seconds
                    return
            time.sleep(wait)

    def pause(self, seconds: float) -> None:
        with self._values.get_lock():
            self._values[_FREE_AT] = max(self._values[_FREE_AT], time.time() + seconds)

    def record(self, usage: Usage) -> None:
        with self._values.get_lock():
            for place, count in ((_CALLS, 1), (_INPUT, usage.input_tokens), (_OUTPUT, usage.output_tokens)):
                self._values[place] += count

    @property
    def used(self) -> Used:
        calls, sent, received = map(int, self._values[_CALLS:])
        return Used(calls=calls, input_tokens=sent, output_tokens=received)


@dataclass(frozen=True)
class Direct:
    llm: Llm
    settings: Settings
    meter: Meter

    def ask(self, question: Question) -> dict[str, Any]:
        """As `Llm.ask`, but it sleeps where a job would wait. After `Blocked`, no other call will work."""
        try:
            return parsed(self._send(question), question.schema)
        except CutOff:
            if not (roomier := self.llm.with_more_room(question)):
                raise
            return parsed(self._send(roomier), question.schema)

    def _send(self, question: Question) -> Answer:
        settings, budget, tokens = self.settings, self.llm.gate.budget, self.llm.cost(question)
        budget.check_size(tokens)
        deadline, failures = time.monotonic() + settings.llm_deadline_seconds, 0
        while True:
            used = self.meter.used
            if budget.daily_tokens and used.input_tokens + used.output_tokens + tokens > budget.daily_tokens:
                raise Blocked("This run has used up LLM_DAILY_TOKENS. Raise it, or read fewer files.")
            self.meter.take_turn(budget.seconds_for(tokens))
            try:
                answer = self.llm.provider.send(question)
            except TooFast as refusal:
                if refusal.token_limit and tokens > refusal.token_limit:
                    raise TooLong from None
                if time.monotonic() + refusal.seconds > deadline:
                    raise Transient(
                        "The provider asked to slow down for longer than LLM_DEADLINE_SECONDS."
                    ) from None
                self.meter.pause(refusal.seconds)
            except Transient:
                if failures == settings.max_retries:
                    raise
                time.sleep(min(settings.min_backoff_seconds * 2**failures, settings.max_backoff_seconds))
                failures += 1
            else:
                self.meter.record(answer.usage)
                return answer
