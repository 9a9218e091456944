"""The worker's process tree: on ordinary mail, on the largest inputs, and over ten thousand jobs."""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random
from statistics import median

from app.formats.pdf import pages
from benchmarks import reading
from benchmarks.memory import gauge, inputs
from benchmarks.memory.stage import SLOTS, Bench, Scene
from benchmarks.queue.stage import Spoilt
from tests.documents import books
from tests.formats import builders as build
from tests.support.office import a_mail, a_statement, an_inquiry, statement_text
from tests.support.processes import Process
from training import batches, printing

ORDINARY_MB, LARGEST_MB, GROWTH = 400, 512, 0.05
POST_PAGES = 200
PARTS_OF_DOCUMENTS = 200  # Each further part is one more call like these.


def ordinary(bench: Bench, folder: Path) -> None:
    for provider in ("anthropic", "openai"):
        if bench.wants(title := f"ordinary mail, {provider}"):
            _ordinary(bench, folder, title, provider, ORDINARY_MB)


def slots(bench: Bench, folder: Path) -> None:
    for processes, threads in ((1, 1), (1, 2), (1, 4), (1, 8), (2, 2)):
        if bench.wants(title := f"slots: {processes} x {threads}"):
            _ordinary(bench, folder, title, bench.provider, None, processes, threads, model_seconds=1)


def two_processes(bench: Bench) -> None:
    """`--processes 2 --threads 1`, on text PDFs and scans that a model reads too."""
    with bench.scene() as scene:
        asked = [reading.inquiry(number) for number in range(60)]
        scene.office.ask(*(one.model_dump(mode="json") for one in asked))
        for number, one in enumerate(asked):
            scene.office.receive(reading.mail(one, reading.text_pdf if number % 10 else reading.scanned_pdf))
        worker = scene.worker(2, 1)
        with gauge.peak(worker.pid) as peak:
            scene.wait_for_none(worker)
        bench.report("2 processes, PDFs and scans", peak, ORDINARY_MB, str(_endings(scene)))


def _ordinary(
    bench: Bench,
    folder: Path,
    title: str,
    provider: str,
    target: int | None,
    *shape: int,
    model_seconds: int = 0,
) -> None:
    with bench.scene(provider) as scene:
        at_once = scene.model.answer
        scene.model.answer = lambda call: time.sleep(model_seconds) or at_once(call)
        listed = (folder / "inquiries.csv").read_bytes()
        scene.office.request("POST", "/inquiries", content=listed).raise_for_status()
        jobs = [scene.office.receive(path.read_bytes()) for path in sorted((folder / "mail").iterdir())]
        worker, began = scene.worker(*shape), time.monotonic()
        with gauge.peak(worker.pid) as peak:
            scene.wait_for_none(worker)
        if not (asked := scene.count("result -> 'second_reading' ->> 'model' IS NOT NULL")):
            raise Spoilt("The model read no mail.")
        note = f"{len(jobs)} mails in {time.monotonic() - began:.0f} s, {asked} with a second reading"
        bench.report(title, peak, target, note)


def days_post(bench: Bench) -> None:
    """One scan of 200 pages, and a deploy halfway through it."""
    chance, letters = Random(0), list(batches.of_writer("ba")) * 2
    whole = batches.joined(letters, chance, has_backs=False, has_separators=False).pdf
    typed = pages.cut(whole, list(range(POST_PAGES)))
    scan = bench.files({"post": lambda: printing.scanned(typed, chance)})["post"].read_bytes()
    halfway = f"coalesce((progress ->> 'done')::int, 0) < {POST_PAGES // 2}"
    with bench.scene(trial_mode=True) as scene:
        scene.office.request("POST", "/replies", content=scan).raise_for_status()
        for title, until in (("a day's post, first half", halfway), ("a day's post, the rest", "true")):
            worker, began = scene.worker(), time.monotonic()
            with gauge.peak(worker.pid) as peak:
                scene.wait_for_none(worker, f"kind = 'reply' AND {until}")
            note = f"{len(scan) / 2**20:.0f} MB, {time.monotonic() - began:.0f} s, {_endings(scene)}"
            bench.report(title, peak, LARGEST_MB, note)
            worker.terminate()
            worker.wait()


def largest(bench: Bench) -> None:
    """Each mail fills every slot at once, then the documents do, and then one of everything is queued."""
    mails = inputs.PICTURES | inputs.TEXTS | inputs.PACKED | inputs.ZENDESK
    cases = {name: ({name: make}, SLOTS) for name, make in mails.items()}
    cases |= {"documents": (inputs.DOCUMENTS, 1), "all sorts": (mails | inputs.DOCUMENTS, 1)}
    for name, (makers, copies) in cases.items():
        if not bench.wants(title := f"largest: {name}"):
            continue
        # In trial mode every reply gets its page images.
        with bench.scene(trial_mode=True) as scene:
            scene.office.ask()
            # By turns, so that the child's worst meets the worker's.
            files = sorted(bench.files(makers).items(), key=lambda file: _place(file[0]))
            for copy in range(copies):
                for sort, path in files:
                    _hand_in(scene, sort, path.read_bytes(), copy)
            worker, began = scene.worker(), time.monotonic()
            with gauge.peak(worker.pid) as peak:
                scene.wait_for_none(worker, "kind = 'reply'")
                _read_documents(scene, worker)
            bench.report(title, peak, LARGEST_MB, f"{time.monotonic() - began:.0f} s, {_endings(scene)}")


def _place(sort: str) -> int:
    groups = (inputs.PICTURES, inputs.TEXTS, inputs.PACKED, inputs.ZENDESK, inputs.DOCUMENTS)
    return next(list(group).index(sort) for group in groups if sort in group)


def _hand_in(scene: Scene, sort: str, content: bytes, copy: int) -> None:
    if sort in inputs.DOCUMENTS:
        books.submit(scene.office, content)
    elif sort in inputs.ZENDESK:
        zendesk = scene.zendesk
        sent = zendesk.comment(zendesk.ticket(), "Anbei.", attachments=[zendesk.attachment("scan", content)])
        scene.office.post_zendesk(sent).raise_for_status()
    else:  # Made to differ, or it would be a duplicate.
        is_mail = content.startswith(b"From:")
        unique = b"Message-ID: <%d@bank.example>\n%s" % (copy, content) if is_mail else content + b"\n" * copy
        scene.office.request("POST", "/replies", content=unique).raise_for_status()


def _read_documents(scene: Scene, worker: Process) -> None:
    unplanned = "NOT EXISTS (SELECT FROM document_parts WHERE job_id = jobs.id)"
    scene.wait_for_none(worker, f"kind = 'document' AND parent_id IS NULL AND {unplanned}")
    enough = f"(SELECT count(*) FROM jobs WHERE status = 'completed') < {PARTS_OF_DOCUMENTS}"
    scene.wait_for_none(worker, f"kind = 'document' AND {enough}")


def _endings(scene: Scene) -> dict[str, int]:
    """A low peak means little for a file that was refused, so that is shown."""
    ending = "CASE WHEN result -> 'doubts' ? 'too_large' THEN 'too_large' ELSE status::text END"
    return dict(
        Counter(
            " ".join(row)
            for row in scene.stage.sql(f"SELECT kind, {ending} FROM jobs WHERE parent_id IS NULL")
        )
    )


def growth(bench: Bench) -> None:
    """The child comes and goes, so each size is the median of five, twenty replies apart."""
    with bench.scene() as scene, ThreadPoolExecutor(2) as pool:
        scene.office.ask(*map(an_inquiry, range(1000)))
        worker, sizes, sent = scene.worker(), {}, 0
        for mark in (1000, 10_000):
            taken = []
            for stop in range(mark - 80, mark + 1, 20):
                list(pool.map(scene.office.receive, map(_reply, range(sent, stop))))
                scene.wait_for_none(worker)
                taken.append(gauge.size(worker.pid))
                sent = stop
            sizes[mark] = gauge.Size(median(one.pss for one in taken), median(one.rss for one in taken))
            bench.report(f"growth: after {mark:,} replies", sizes[mark], None)
    # By RSS, since PSS moves whenever some other Python starts or ends.
    grown = sizes[10_000].rss / sizes[1000].rss - 1
    bench.has_missed |= grown >= GROWTH
    print(f"growth: {grown:+.1%} of RSS, {'MISSES' if grown >= GROWTH else 'under'} {GROWTH:.0%}", flush=True)


def _reply(number: int) -> bytes:
    """No two are alike. One in ten is a PDF, and one in ten goes to a person."""
    total, inquiry = f"{100 + number}.{number % 100:02}", number % 1000
    if number % 10 == 1:
        letter = build.pdf(build.typeset([[line] for line in statement_text(total, inquiry).splitlines()]))
        return build.mail(files={"letter.pdf": letter}, From="accounts@halden-energy.example")
    if number % 10 == 2:
        return a_mail(f"We cannot find account X{number}. Please send a signed authority.")
    return a_statement(total, inquiry)
