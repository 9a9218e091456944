"""python -m benchmarks.memory [SCENARIO ...] [--mail FOLDER]. It exits 1 if a target is missed."""

import argparse
import signal
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from app.formats.ocr import tesseract
from app.local.tesseract import fetch_on_demand
from benchmarks.memory import web, worker
from benchmarks.memory.stage import Bench
from benchmarks.queue.stage import servers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "scenarios", nargs="*", help="any of ordinary, slots, processes, post, largest, growth and web"
    )
    parser.add_argument("--mail", type=Path, help="a folder with inquiries.csv and mail/, for the first two")
    parser.add_argument("--only", default="", help="a pattern for the titles of the rows to measure")
    parser.add_argument("--provider", choices=("anthropic", "openai"), default="anthropic")
    parser.add_argument("--inputs", type=Path, help="a folder that keeps the generated files between runs")
    given = parser.parse_args()
    scenarios = {
        "processes": worker.two_processes,
        "post": worker.days_post,
        "largest": worker.largest,
        "growth": worker.growth,
        "web": web.measure,
    }
    if given.mail:
        on_mail = {"ordinary": worker.ordinary, "slots": worker.slots}
        scenarios = {name: partial(run, folder=given.mail) for name, run in on_mail.items()} | scenarios
    if not set(given.scenarios) <= set(scenarios):
        parser.error(f"Choose among {', '.join(scenarios)}. For ordinary and slots, give --mail.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are ended too
    fetch_on_demand()
    if not tesseract.locate():
        sys.exit("Tesseract is missing, and without it the figures mean nothing.")
    with servers() as stage, TemporaryDirectory() as folder:
        bench = Bench(stage, given.inputs or Path(folder), given.provider, given.only)
        bench.inputs.mkdir(exist_ok=True)
        for name in given.scenarios or scenarios:
            scenarios[name](bench)
    sys.exit(bench.has_missed)


if __name__ == "__main__":
    main()
