"""A month of form letters through the webhook and the worker, with a caseworker who decides as labelled.

python -m benchmarks.month [--a-day 30] [--seed 0]

Senders are drawn unevenly, the first about 7 times as often as the last. One letter in 12 has a further
sentence that makes it need a person.
"""

import argparse
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path
from random import Random

from app.cli import scoring
from app.cli.scoring import Answer, Outcome
from app.db import migrate
from app.local.postgres import Postgres
from app.reading.model import Decision
from benchmarks.deployment import deployment
from tests.support.office import Office
from tests.support.redis_server import RedisServer
from tests.support.waiting import until
from training import forms
from training.build import as_mail
from training.samples import Sample

WEEKS, DAYS = 4, 5
_FIRST_DAY = date(2026, 11, 23)


def post_of_the_month(a_day: int, seed: int) -> Iterator[list[Sample]]:
    """Day by day."""
    chance, every = Random(seed), forms.every()
    chance.shuffle(every)
    stops = forms.stops()
    weights = [1 / (rank + 5) for rank in range(len(every))]
    for day in range(WEEKS * DAYS):
        today = _FIRST_DAY + timedelta(weeks=day // DAYS, days=day % DAYS)
        drawn = enumerate(chance.choices(every, weights, k=a_day), day * a_day)
        letters = (forms.filled_in(form, f"s{seed}x{number}", today) for number, form in drawn)
        yield [_with_a_stop(one, stops, chance) if chance.random() < 1 / 12 else one for one in letters]


def _with_a_stop(letter: Sample, stops: Mapping[str, Sequence[str]], chance: Random) -> Sample:
    *others, last = letter.parts
    lines = last.text.splitlines()
    lines.insert(max(len(lines) - 3, 1), chance.choice(stops[letter.inquiries[0].currency]))
    label = letter.label.model_copy(update={"decision": Decision.REVIEW})
    return replace(letter, parts=[*others, replace(last, text="\n".join(lines))], label=label)


def work_a_day(office: Office, letters: Sequence[Sample]) -> Iterator[tuple[Sample, Outcome, str]]:
    """The caseworker books what is bookable, and closes the rest. Nobody notices a wrong booking."""
    office.ask(*(inquiry.model_dump(mode="json") for one in letters for inquiry in one.inquiries))
    jobs = {office.receive(as_mail(one)): one for one in letters}
    until(office.is_idle, 600)
    while waiting := office.get("/reviews", limit=1)["items"]:
        [review] = waiting
        label = jobs[review["job_id"]].label
        decided = label.model_dump(mode="json", include={"kind", "decision", "claims"})
        is_bookable = label.decision is Decision.BOOK
        office.post(f"/reviews/{review['id']}/resolve", decided if is_bookable else {"decision": "ignore"})
        until(office.is_idle, 600)  # A decision may have waiting letters read again.
    for job_id, letter in jobs.items():
        reading = office.job(job_id)["result"]  # Sortroom's last, and not the caseworker's.
        yield letter, scoring.judge(letter.label, Answer(**reading)), reading["read_by"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--a-day", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    days = list(post_of_the_month(options.a_day, options.seed))
    with (
        tempfile.TemporaryDirectory() as folder,
        Postgres(Path(folder, "postgres")) as postgres,
        RedisServer(Path(folder, "redis")) as redis,
    ):
        migrate(postgres.url)
        with deployment(postgres.url, redis.url, Path(folder)) as processes:
            processes.start("dramatiq", "app.worker", "--processes", 2, "--threads", 2)
            _, office = processes.web()
            for week in range(WEEKS):
                seen = [
                    one for day in days[week * DAYS : (week + 1) * DAYS] for one in work_a_day(office, day)
                ]
                count = Counter(outcome for _, outcome, _ in seen)
                bookable = sum(letter.label.decision is Decision.BOOK for letter, *_ in seen)
                by_layout = Counter(outcome for _, outcome, reader in seen if reader == "layout")
                print(
                    f"Week {week + 1}: {count[Outcome.BOOKED]} of {bookable} bookable booked"
                    f" ({count[Outcome.BOOKED] / bookable:.1%}), {by_layout[Outcome.BOOKED]} by a form;"
                    f" {count[Outcome.WRONG_BOOKING]} wrong, {by_layout[Outcome.WRONG_BOOKING]} by a form;"
                    f" {count[Outcome.LOST_REPLY]} lost. Forms learned: {len(office.every('/layouts'))}."
                )


if __name__ == "__main__":
    main()
