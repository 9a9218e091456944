"""How well four workers use a provider's limits, and how soon one stops: `python -m benchmarks.quota`.

The real SDKs call a loopback server that enforces the limits. Its token buckets start nearly empty and
the first seconds are left out, so no initial fill counts as use or hides an excess. Exits 1 if a target
is missed.
"""

import argparse
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from io import StringIO
from typing import Any

from app.db import migrate
from app.settings import Settings
from benchmarks.queue.stage import Spoilt, Stage, servers
from tests.support.llm_books import find_entries, post_book
from tests.support.llm_server import Call, LlmServer
from tests.support.office import TOKEN, Office
from tests.support.processes import Processes
from tests.support.waiting import until

LEAST_USED, MOST_REFUSED, SECONDS_TO_SPARE = 0.95, 0.01, 5
WORKERS, BOOKS, PAGES = 4, 20, 100
ANSWER_SECONDS, WARM_UP_SECONDS, SHUTDOWN_TIMEOUT = 0.5, 3, 3
HEADROOM_SECONDS = 3


@contextmanager
def an_office(stage: Stage, llm: LlmServer) -> Iterator[tuple[Processes, Office]]:
    with stage.fresh() as fresh, redirect_stdout(StringIO()):
        migrate(fresh.database_url)
        given = {"database_url": fresh.database_url, "redis_url": fresh.redis_url, "api_token": TOKEN}
        settings = Settings(_env_file=None, max_retries=0, **given, **llm.settings)
        with Processes(settings, fresh.folder, {"PATH": os.defpath}) as processes:
            yield processes, processes.web()[1]


def answer_slowly(call: Call) -> Any:
    time.sleep(ANSWER_SECONDS)
    return find_entries(call)


def run_at_the_limit(stage: Stage, llm: LlmServer, seconds: float) -> None:
    llm.answer = answer_slowly
    with an_office(stage, llm) as (processes, office):
        for worker in [processes.start("app", "worker") for _ in range(WORKERS)]:
            worker.wait_for("worker started")
        for name in llm.buckets.keys() - {"requests"}:
            llm.buckets[name].take(llm.tpm * (1 - HEADROOM_SECONDS / 60))
        for book in range(BOOKS):
            post_book(office, book, PAGES)
        until(lambda: llm.calls)
        time.sleep(WARM_UP_SECONDS + seconds)
        if office.every("/jobs", status="failed") or office.is_idle():
            raise Spoilt("A job failed, or the work ran out.")


def use_of_budget(stage: Stage, provider: str, seconds: float, **limit: int) -> bool:
    with LlmServer(provider, **limit) as llm:
        run_at_the_limit(stage, llm, seconds)
    accepted = [call for call in llm.calls if call.outcome == "ok"]
    # The last call only closes the span: what it costs is paid off after it.
    *calls, last = (call for call in accepted if call.time > accepted[0].time + WARM_UP_SECONDS)
    ((name, per_minute),) = limit.items()
    budget = per_minute * (last.time - calls[0].time) / 60
    used = (len(calls) if name == "rpm" else sum(call.tokens for call in calls)) / budget
    refused = len(llm.calls) - len(accepted)
    print(
        f"{provider}, {per_minute:,} {name}: {used:.1%} used, {refused} of {len(llm.calls)} calls refused "
        f"({refused / len(llm.calls):.1%}), load {os.getloadavg()[0]:.1f}"
    )
    return used >= LEAST_USED and refused / len(llm.calls) < MOST_REFUSED


def stop_during_a_call(stage: Stage, provider: str) -> bool:
    with LlmServer(provider) as llm, an_office(stage, llm) as (processes, office):
        llm.script("hang")
        post_book(office, 0, 1)
        worker = processes.start("app", "worker", shutdown_timeout=SHUTDOWN_TIMEOUT)
        until(llm.hanging.is_set)
        began = time.monotonic()
        worker.terminate()
        status, seconds = worker.wait(60), time.monotonic() - began
    print(f"{provider}, SHUTDOWN_TIMEOUT={SHUTDOWN_TIMEOUT}: exit {status}, {seconds:.1f} s after SIGTERM")
    return status == 0 and seconds <= SHUTDOWN_TIMEOUT + SECONDS_TO_SPARE


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--provider", choices=("anthropic", "openai"), help="default: both")
    parser.add_argument("--seconds", type=float, default=30, help="measured in each case")
    parser.add_argument("--tpm", type=int, default=900_000, help="of the case that tokens bind")
    parser.add_argument("--rpm", type=int, default=300, help="of the case that requests bind")
    options = parser.parse_args()
    met = []
    with servers() as stage:
        for provider in [options.provider] if options.provider else ["anthropic", "openai"]:
            met.append(use_of_budget(stage, provider, options.seconds, tpm=options.tpm))
            met.append(use_of_budget(stage, provider, options.seconds, rpm=options.rpm))
            met.append(stop_during_a_call(stage, provider))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
