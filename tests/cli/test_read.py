import json
import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from app.cli import readers
from app.formats import limits
from app.reading.model import Inquiry
from tests.support.office import an_inquiry


def test_a_person_sees_the_figure_its_words_the_candidates_and_the_reasons(sortroom):
    shown = sortroom(
        "read", "mail", "--inquiries", "inquiries.json", COLUMNS="200", PYTHONIOENCODING="ascii"
    ).stdout

    for part in (
        "BOOK",
        "1,250.40 EUR",
        "(body)",
        "creditor reference",
        "REVIEW",
        "another account",
        "[red]",
    ):
        assert part in shown
    assert shown.endswith("2 files: 1 to book, 1 to review, 0 to ignore.\n")
    assert max(map(len, shown.splitlines())) <= 80
    assert "\x1b" not in shown


def test_every_file_gets_a_line_in_order_even_one_that_cannot_be_opened(sortroom, folder):
    (folder / "mail/.hidden").write_text("x")
    (folder / "mail/loop").symlink_to(folder / "mail")
    (folder / "mail/c.eml").symlink_to(folder / "gone")
    with (folder / "mail/d.eml").open("wb") as huge:
        huge.truncate(100 * limits.FILE_BYTES)

    done = sortroom("read", "mail", "--inquiries", "inquiries.json", "--json")

    readings = [json.loads(line) for line in done.stdout.splitlines()]
    assert (done.returncode, done.stderr) == (0, "")
    assert [one["file"] for one in readings] == [f"mail/{name}.eml" for name in "abcd"]
    assert [one["decision"] for one in readings] == ["book", "review", "review", "review"]
    assert "cannot be opened" in readings[2]["reasons"][0]
    assert readings[3]["doubts"] == ["too_large"]


def test_refused_rows_of_the_list_are_named(sortroom, folder):
    (folder / "list.csv").write_text("Kennziffer,client\nQ-1,Ann Lee\nQ-2,\n")
    done = sortroom("read", "mail/a.eml", "--inquiries", "list.csv", "--column", "id=Kennziffer", "--json")
    assert "Row 3 is refused: client_name is empty" in done.stderr


def test_a_reader_that_dies_costs_only_its_own_file(folder, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0}, raising=False)
    os.mkfifo(pipe := folder / "pipe")
    files, others = (
        [folder / "mail/a.eml", pipe, folder / "mail/a.eml"],
        set(multiprocessing.active_children()),
    )

    with ThreadPoolExecutor() as pool:
        readings = pool.submit(list, readers.read_all(files, [Inquiry(**an_inquiry())]))
        with pipe.open("wb"):  # returns once the reader has opened it too
            (reader,) = set(multiprocessing.active_children()) - others
            reader.kill()
            before, lost, after = readings.result()

    assert (before.decision, lost.decision, after.decision) == ("book", "review", "book")
    assert "died" in lost.reasons[0]


def test_help_loads_neither_the_reader_nor_the_database():
    probe = "import sys, app.cli; print({'pydantic', 'sqlalchemy', 'app.reading'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True) == "set()\n"


def test_a_bad_setting_that_reading_does_not_need_stops_nothing(sortroom):
    assert sortroom("read", "mail", SMTP_PORT="none").returncode == 0
    assert "BOOKING_CONFIDENCE" in sortroom("read", "mail", BOOKING_CONFIDENCE="2").stderr
