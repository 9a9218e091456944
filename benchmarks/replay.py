"""Replay a model's recorded answers through the real SDK, webhook and worker, and score what is booked.

python -m benchmarks.replay [--provider openai] [--unanswered FOLDER] [WRITER...]

An answer is found by a digest of the whole request, so a change to the question makes it stale. Requests
without an answer are refused, counted, and with --unanswered written out for a model to answer.
"""

import argparse
import hashlib
import json
import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from app.cli import scoring
from app.db import migrate
from app.local import programs
from app.local.postgres import Postgres
from app.local.tesseract import TESSERACT
from app.reading.model import Decision, Reading
from benchmarks.deployment import deployment
from tests.support.llm_server import Call, LlmServer
from tests.support.office import Office
from tests.support.redis_server import RedisServer
from tests.support.waiting import until
from training import samples
from training.build import as_mail
from training.samples import Sample

RECORDINGS = samples.CORPUS.with_name("recordings")
WRITERS = ("ka", "kb", "kc", "kd", "ke")


class Recording:
    """Stands in for the model behind an `LlmServer`."""

    def __init__(self) -> None:
        lines = (line for file in RECORDINGS.glob("*.jsonl") for line in file.read_text("utf-8").splitlines())
        self._answers = {one["request"]: one["answer"] for one in map(json.loads, lines)}
        self.unanswered: dict[str, Call] = {}

    def __call__(self, call: Call) -> object:
        request = json.dumps([call.instructions, call.schema, call.text, len(call.images)], sort_keys=True)
        digest = hashlib.sha256(request.encode()).hexdigest()[:12]
        if digest not in self._answers:
            self.unanswered[digest] = call
        return self._answers.get(digest)

    def write_unanswered(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for digest, call in self.unanswered.items():
            (folder / "instructions.md").write_text(
                f"{call.instructions}\n{json.dumps(call.schema)}\n", "utf-8"
            )
            (folder / f"{digest}.txt").write_text(call.text, "utf-8")
            for number, jpeg in enumerate(call.images, 1):
                (folder / f"{digest}-{number}.jpg").write_bytes(jpeg)


def post(office: Office, listed: Sequence[Sample], sent: Sequence[Sample]) -> list[str]:
    """Import the inquiries of all that are `listed`, and give the job of each mail that is `sent`."""
    office.ask(*(inquiry.model_dump(mode="json") for sample in listed for inquiry in sample.inquiries))
    return [office.receive(as_mail(sample)) for sample in sent]


def readings(office: Office, jobs: Sequence[str]) -> list[Reading]:
    found = [Reading(**office.job(job_id)["result"]) for job_id in jobs]
    booked = {claim.inquiry_id for one in found if one.decision is Decision.BOOK for claim in one.claims}
    assert booked == set(office.balances()), "the ledger does not hold what the readings say"
    return found


def replay(chosen: Sequence[Sample], server: LlmServer, folder: Path) -> list[Reading]:
    path = os.pathsep.join([os.environ["PATH"], str(programs.locate(TESSERACT).parent)])
    with Postgres(folder / "postgres") as postgres, RedisServer(folder / "redis") as redis:
        migrate(postgres.url)
        with deployment(postgres.url, redis.url, folder) as processes:
            processes.start(
                "dramatiq", "app.worker", "--processes", 2, "--threads", 2, path=path, **server.settings
            )
            _, office = processes.web()
            jobs = post(office, chosen, chosen)
            until(office.is_idle, 3600)
            return readings(office, jobs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("writers", nargs="*", default=WRITERS)
    parser.add_argument("--provider", choices=["anthropic", "openai"], default="anthropic")
    parser.add_argument("--unanswered", type=Path)
    options = parser.parse_args()
    by_writer = {writer: samples.of_writer(writer) for writer in options.writers}
    chosen = [sample for own in by_writer.values() for sample in own]
    with LlmServer(options.provider) as server, tempfile.TemporaryDirectory() as folder:
        server.answer = recording = Recording()
        read = dict(zip((one.name for one in chosen), replay(chosen, server, Path(folder)), strict=True))
    if options.unanswered:
        recording.write_unanswered(options.unanswered)
    for name, own in (by_writer | {"all": chosen}).items():
        score = scoring.score([one.label for one in own], [read[one.name] for one in own], least=0)
        counts = ", ".join(f"{outcome} {count}" for outcome, count in score.outcomes.items())
        print(f"{name}: {score.mails} mails, {score.share:.1%} of {score.bookable} bookable; {counts}")
    print(f"Parts: {score.details}")
    sent, received = (
        sum(getattr(call, name) for call in server.calls) for name in ("input_tokens", "output_tokens")
    )
    print(f"{len(server.calls)} calls, about {sent:,} tokens in and {received:,} out.")
    if recording.unanswered:
        sys.exit(f"{len(recording.unanswered)} requests have no recorded answer, and were read without one.")


if __name__ == "__main__":
    main()
