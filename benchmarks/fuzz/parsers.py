"""Coverage-guided fuzzing of our parsers, one at a time: python -m benchmarks.fuzz.parsers --help"""

import argparse
import multiprocessing
import os
import re
import signal
import sys
import traceback
import warnings
from pathlib import Path
from tempfile import mkdtemp

import atheris

_PARSERS = [
    "app.formats",
    "app.reading",
    "app.importing.inquiry_list",
    "app.intake",
    "app.zendesk",
    "app.clients",
]
with atheris.instrument_imports(include=[*_PARSERS, "app.documents"]):
    from app.formats import archive, compound, invoices, mime, rtf, smime, winmail  # noqa: F401
    from benchmarks.fuzz.targets import targets

_PATIENCE_SECONDS = 5


class Hang(BaseException):
    """Not an `Exception`, which the openers would take for a damaged file."""


def _hang(*_):
    raise Hang


def fuzz(name, target, options):
    """Goes on after a fault, and keeps the first input that leads to each place."""
    corpus, seen = options.folder / name, set()
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(target.seeds):
        (corpus / f"seed-{number}").write_bytes(seed)

    def run(data):
        signal.setitimer(signal.ITIMER_VIRTUAL, _PATIENCE_SECONDS)
        try:
            target.run(data)
        except (Exception, Hang) as error:
            ours = [one for one in traceback.extract_tb(error.__traceback__) if "/app/" in one.filename]
            place = f"{type(error).__name__} {ours and (ours[-1].filename, ours[-1].lineno)}"
            if place not in seen:
                seen.add(place)
                (kept := options.folder / f"{name}-fault-{len(seen)}").write_bytes(data)
                print(f"FAULT {place} {error!s:.200} {kept}", flush=True)
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)

    os.dup2(os.open(options.folder / f"{name}.log", os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 2)
    warnings.simplefilter("ignore")
    signal.signal(signal.SIGVTALRM, _hang)
    flags = [f"-max_total_time={options.seconds}", f"-seed={options.seed}", "-timeout=60", "-max_len=16000"]
    atheris.Setup([sys.argv[0], str(corpus), f"-artifact_prefix={options.folder}/{name}-", *flags], run)
    atheris.Fuzz()


def main():
    known = targets()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", help=f"by default all: {', '.join(known)}")
    parser.add_argument("--seconds", type=int, default=30, help="for each target")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--folder", type=Path, help="for the corpus and the faults; give it again to go on")
    options = parser.parse_args()
    options.folder, is_sound = options.folder or Path(mkdtemp(prefix="sortroom-fuzz-")), True
    for name in options.targets or known:
        # libFuzzer ends the process that it runs in.
        child = multiprocessing.get_context("fork").Process(target=fuzz, args=(name, known[name], options))
        child.start()
        child.join()
        log = (options.folder / f"{name}.log").read_text(errors="replace")
        done = re.search(r"Done \d+ runs in \d+ second", log)
        print(f"{name}: {f'{done[0]}s' if done else log[-2000:]}", flush=True)
        is_sound &= bool(done) and not any(options.folder.glob(f"{name}-fault-*"))
    sys.exit(not is_sound)


if __name__ == "__main__":
    main()
