import os
import signal
import sys
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import psycopg
import pytest
from sqlalchemy.exc import DBAPIError

from app.db import Database
from app.errors import Unavailable
from app.intake import folder as folders
from app.intake.folder import PATIENCE, Folder
from app.intake.watcher import Round
from app.jobs.store import files
from app.jobs.store.tables import jobs
from app.local.accounts import server_account
from app.settings import MEGABYTE
from tests.support.office import a_statement, statement_text
from tests.support.waiting import until


@pytest.fixture
def scans():
    """Unlike `tmp_path`, one that `unprivileged` can reach."""
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        server_account().take(Path(name))
        yield Path(name).resolve()


@pytest.fixture
def more_settings(scans):
    return {"watch_folder": scans, "watch_settle_seconds": 1, "max_upload_mb": 1}


class Watching:
    def __init__(self, settings, db):
        self.db, self.now = db, 0
        self._folder = Folder(settings, clock=lambda: self.now)

    def wait(self, seconds=1):
        self._folder.take_in(Round(self.db))
        self.now += seconds
        self._folder.take_in(Round(self.db))

    def stored(self):
        with self.db.statements() as connection:
            ids = connection.scalars(jobs.select().with_only_columns(jobs.c.id).order_by(jobs.c.id)).all()
        return [files.read(self.db, job_id) for job_id in ids]


@pytest.fixture
def watching(settings, db):
    watching = Watching(settings, db)
    watching.stored()  # connects now, which `unprivileged` may not
    return watching


@contextmanager
def unprivileged():
    """No permission stops root."""
    before = os.geteuid()
    os.seteuid(server_account().uid)
    try:
        yield
    finally:
        os.seteuid(before)


def names(folder):
    return [path.name for path in folder.iterdir()]


def contents(folder):
    return sorted(path.read_bytes() for path in folder.rglob("*") if path.is_file())


def test_a_letter_in_a_subfolder_is_booked_under_its_name_and_moved_aside(scans, watching, office, queue):
    office.ask()
    (scans / "front desk").mkdir()
    (scans / "front desk" / "Schreiben ä.txt").write_text(statement_text("980.40"))

    watching.wait()

    assert queue.count(jobs.c.payload == {"source": "letter", "name": "Schreiben ä.txt"}) == 1
    office.work()
    assert office.balances() == {"Q-1": ("980.40", 1)}
    assert list(scans.rglob("*.txt")) == list(scans.glob("taken/*/front desk/Schreiben ä.txt")) != []


def test_a_file_is_left_while_it_grows(scans, watching):
    for length in range(1, 5):
        (scans / "letter.txt").write_bytes(b"line\n" * length)
        watching.wait(0.9)
    assert watching.stored() == []

    watching.wait()
    assert watching.stored() == [b"line\n" * 4]


@pytest.mark.parametrize(
    ("first", "whole"),
    [
        (b"", b"a letter"),
        (b"%PDF-1.7 a page", b"%PDF-1.7 a page %%EOF\n"),
        (b"%PDF-1.7 %%EOF 2 0 obj", b"%PDF-1.7 %%EOF 2 0 obj %%EOF"),
        (b"\xff\xd8\xff half", b"\xff\xd8\xff whole \xff\xd9"),
        (b"II*\0" + bytes(5000), b"II*\0" + b"x" * 5000),
    ],
    ids=["empty", "pdf", "pdf with more appended", "jpeg", "space reserved"],
)
def test_a_writer_that_pauses_is_waited_for(scans, watching, first, whole):
    (scans / "scan").write_bytes(first)
    watching.wait(PATIENCE - 1)
    (scans / "scan").write_bytes(whole)
    watching.wait()

    assert watching.stored() == [whole]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells how a file was opened")
def test_a_file_that_is_open_for_writing_is_waited_for(scans, watching):
    with (scans / "letter.txt").open("wb", buffering=0) as file:
        file.write(b"The total is 12")
        watching.wait(PATIENCE - 1)
        file.write(b"50.40")
    watching.wait()

    assert watching.stored() == [b"The total is 1250.40"]


def test_temporary_names_links_and_pipes_are_left(scans, watching, tmp_path):
    for name in (".scan.pdf.x7", "~$letter.docx", "scan.TMP", "scan.pdf.part", "Thumbs.db"):
        (scans / name).write_text(name)
    (tmp_path / "private").write_text("not for Sortroom")
    (scans / "link").symlink_to(tmp_path / "private")
    os.mkfifo(scans / "pipe")
    watching.wait(PATIENCE)

    (scans / "scan.pdf.part").rename(scans / "scan.pdf")
    watching.wait()

    assert watching.stored() == [b"scan.pdf.part"]


def test_equal_names_overwrite_nothing_and_equal_bytes_are_one_job(scans, watching):
    for content in (b"one", b"two", b"one"):
        (scans / "scan.txt").write_bytes(content)
        watching.wait()

    assert (watching.stored(), contents(scans / "taken")) == ([b"one", b"two"], [b"one", b"one", b"two"])


def test_a_file_stays_until_it_is_committed(scans, watching, settings, db):
    (scans / "scan.txt").write_bytes(b"a letter")
    impatient = Database(settings.database_url, session={"lock_timeout": "50ms"})
    with closing(impatient), db.transaction() as tx:
        tx.exec_driver_sql("LOCK jobs")
        with pytest.raises((DBAPIError, psycopg.Error), match="lock"):
            Watching(settings, impatient).wait()
    assert names(scans) == ["scan.txt"]

    watching.wait()
    assert (watching.stored(), names(scans)) == ([b"a letter"], ["taken"])


def test_what_cannot_be_taken_in_becomes_a_review_and_is_kept(scans, watching, office):
    office.ask()
    (scans / "a huge one.txt").write_bytes(b"x" * (MEGABYTE + 1))
    (scans / os.fsdecode(b"an empty one \xe4\n.pdf")).touch()
    (scans / "broken off.pdf").write_bytes(b"%PDF-1.7 and no more")
    (scans / "good.eml").write_bytes(a_statement())

    watching.wait(PATIENCE)
    office.work()

    assert (len(office.every("/reviews")), office.balances()) == (3, {"Q-1": ("1250.40", 1)})
    assert (len(contents(scans / "not-taken")), len(contents(scans / "taken"))) == (2, 2)


def test_an_unreadable_file_is_reported_once_and_taken_when_it_can_be_read(scans, watching, settings):
    (scans / "closed.txt").write_bytes(b"a letter")
    (scans / "closed.txt").chmod(0)
    (scans / "closed folder").mkdir(0)
    with unprivileged():
        watching.wait(PATIENCE)
        watching.wait(PATIENCE)
    assert [b"Permission denied" in notice for notice in watching.stored()] == [True, True]

    (scans / "closed.txt").chmod(0o644)
    watching.wait()
    assert watching.stored()[2:] == [b"a letter"]


def test_a_read_only_folder_gives_each_file_once(scans, watching, settings, db):
    (scans / "scan.txt").write_bytes(b"a letter")
    scans.chmod(0o555)
    with unprivileged():
        watching.wait()
        watching.wait()
        Watching(settings, db).wait()

    assert (watching.stored(), names(scans)) == ([b"a letter"], ["scan.txt"])


def test_the_check_tells_a_missing_folder(scans, settings):
    assert folders.check(settings) == "writable; files in it: 0"
    with pytest.raises(Unavailable, match=r"WATCH_FOLDER.*mounted"):
        folders.check(settings.model_copy(update={"watch_folder": scans / "gone"}))


@pytest.mark.parametrize(
    "command",
    [("dramatiq", "app.worker", "--processes", 1), ("app", "up", "--port", 0, "--data-dir", "data")],
    ids=["dramatiq", "up"],
)
def test_every_kind_of_worker_watches_until_sigterm(scans, office, processes, command):
    office.ask()
    (scans / "reply.eml").write_bytes(a_statement())
    worker = processes.start(*command, watch_settle_seconds=0.05)

    until(lambda: office.balances().get("Q-1") == ("1250.40", 1))
    worker.send_signal(signal.SIGTERM)

    assert (worker.wait(20), names(scans)) == (0, ["taken"])
