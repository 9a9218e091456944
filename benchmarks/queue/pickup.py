"""One idle worker with default settings: the time from before the enqueue until the handler starts."""

import random
import time
from functools import partial

import psutil

from benchmarks.queue import contenders, workers
from benchmarks.queue.figures import Figures, Rounds, Target, interleaved, latencies
from benchmarks.queue.stage import Stage

JOBS = 200
# Longer gaps would cost Dramatiq more: the longer it finds nothing, the longer it sleeps.
MEAN_GAP_SECONDS = 0.1
IDLE_SECONDS = 5


def trial(servers: Stage, name: str) -> Figures:
    gaps, sent = random.Random(0), []
    with servers.fresh() as stage:
        stage.sql(contenders.TABLE)
        with contenders.load(name).sender(stage) as send, workers.running(stage, name, {}, 1) as started:
            send(-1)  # shows that the worker is up
            workers.wait_for_rows(stage, 1, started)
            idle = psutil.Process(started[0].pid).cpu_percent(IDLE_SECONDS)
            for n in range(JOBS):
                time.sleep(gaps.expovariate(1 / MEAN_GAP_SECONDS))
                sent.append(time.time())
                send(n)
            workers.wait_for_rows(stage, JOBS + 1, started)
        workers.check_each_ran_once(stage, name, JOBS + 1)
        waits = [began - sent[n] for n, began in stage.sql("SELECT n, started FROM done WHERE n >= 0")]
    return latencies(waits) | {"idle CPU %": idle}


def measure(servers: Stage, runs: int) -> tuple[Rounds, list[Target]]:
    rounds = interleaved({name: partial(trial, servers, name) for name in ("sortroom", "dramatiq")}, runs)
    return rounds, [Target("p99 ms, sortroom", rounds.median("sortroom", "p99 ms"), "under", 100)]
