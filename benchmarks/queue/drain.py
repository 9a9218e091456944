"""Two worker processes drain a full queue. Timed from the first row to the last, so start-up is left out."""

from functools import partial

from benchmarks.queue import contenders, workers
from benchmarks.queue.contenders import Tuning
from benchmarks.queue.figures import Figures, Rounds, Target, interleaved
from benchmarks.queue.stage import Stage

JOBS = 3000
PROCESSES = 2


def trial(servers: Stage, name: str, tuning: Tuning) -> Figures:
    tuning = dict(tuning)
    processes = tuning.pop("processes", PROCESSES)
    with servers.fresh() as stage:
        stage.sql(contenders.TABLE)
        with contenders.load(name).sender(stage) as send:
            for n in range(JOBS):
                send(n)
        stage.sql("ANALYZE")
        stage.sql("CHECKPOINT")
        with workers.running(stage, name, tuning, processes) as started:
            workers.wait_for_rows(stage, JOBS, started)
        workers.check_each_ran_once(stage, name, JOBS)
        [(span,)] = stage.sql("SELECT max(at) - min(at) FROM done")
    return {"jobs/s": (JOBS - 1) / span.total_seconds()}


def measure(servers: Stage, runs: int) -> tuple[Rounds, list[Target]]:
    trials = {
        name: partial(trial, servers, name, contenders.load(name).TUNINGS[0]) for name in contenders.NAMES
    }
    rounds = interleaved(trials, runs)
    return rounds, [
        Target(f"jobs/s, {own} / {peer}", rounds.ratio(own, peer, "jobs/s"), "at least", bound)
        for own in ("sortroom", "sortroom_in_batches")
        for peer, bound in (("celery", 2), ("pgqueuer", 0.6))
    ]


def tune(servers: Stage, runs: int) -> tuple[Rounds, list[Target]]:
    """Every contender with each of its tunings."""
    trials = {
        " ".join([name, *(f"{key}={value}" for key, value in tuning.items())]): partial(
            trial, servers, name, tuning
        )
        for name in contenders.NAMES
        for tuning in contenders.load(name).TUNINGS
    }
    return interleaved(trials, runs), []
