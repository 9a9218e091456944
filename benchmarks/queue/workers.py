"""Start a contender's worker processes, and wait for their rows. Run as a module, this is one of them."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from subprocess import Popen

from benchmarks.queue import contenders
from benchmarks.queue.contenders import Tuning
from benchmarks.queue.stage import Spoilt, Stage


@contextmanager
def running(stage: Stage, name: str, tuning: Tuning, processes: int) -> Iterator[list[Popen[bytes]]]:
    """They set off together once all have done their imports, so that none begins the work alone."""
    with ExitStack() as stack:
        workers = [
            stack.enter_context(stage.python(__name__, name, json.dumps(tuning))) for _ in range(processes)
        ]
        for worker in workers:
            assert worker.stdout
            worker.stdout.readline()
        for worker in workers:
            assert worker.stdin
            worker.stdin.close()
        yield workers


def wait_for_rows(stage: Stage, count: int, workers: list[Popen[bytes]]) -> None:
    stage.wait_until(lambda: stage.sql("SELECT count(*) FROM done")[0][0] >= count, *workers)


def check_each_ran_once(stage: Stage, name: str, count: int) -> None:
    [(rows, distinct)] = stage.sql("SELECT count(*), count(DISTINCT n) FROM done")
    if not rows == distinct == count:
        raise Spoilt(f"{name} made {rows} rows, {distinct} of them distinct, from {count} jobs.")


if __name__ == "__main__":
    contender = contenders.load(sys.argv[1])
    print("ready", flush=True)
    sys.stdin.read()
    contender.work(
        Stage(os.environ["DATABASE_URL"], os.environ["REDIS_URL"], Path.cwd()), **json.loads(sys.argv[2])
    )
