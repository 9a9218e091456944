import os
import subprocess
import sys
import threading
from contextlib import closing

import pytest
from PIL import ImageChops

from app.formats import bounds, limits, sandbox, spool
from app.formats.files import gather, open_file
from app.formats.model import Unread, Unreadable
from app.formats.ocr import images
from app.formats.page_images import page_image
from app.formats.sandbox import Sandbox, memory_guard
from app.reading.reader import read
from app.replies import marking
from app.replies.facsimile import FILE, Facsimile
from tests.formats.builders import TOTAL, mail, pdf, picture, rows, saved, zipped

LARGE_PDF = pdf() + b" " * 2**21


def in_pieces(data):
    return (data[start : start + 100_000] for start in range(0, len(data), 100_000))


@pytest.mark.parametrize("original", [LARGE_PDF, mail(files={"letter.pdf": LARGE_PDF})], ids=["bare", "mail"])
def test_a_large_original_is_read_and_drawn_from_disk(original):
    content = spool.gather(in_pieces(original))

    assert isinstance(content, spool.Spooled)
    assert TOTAL in rows(open_file(content).attachments[0])
    assert page_image(content, 0, 1) == page_image(original, 0, 1) is not None


def test_a_file_on_disk_is_closed_once_it_is_not_used():
    content = spool.to_disk([b"letter"])
    descriptor = content.descriptor

    del content

    with pytest.raises(OSError, match="Bad file descriptor"):
        os.fstat(descriptor)


def test_a_disk_that_takes_no_file_is_not_the_mails_fault(monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "gone"))

    with pytest.raises(ConnectionError, match="TMPDIR"):
        gather(in_pieces(LARGE_PDF))


@pytest.mark.parametrize("lines", [b"a\n" * 21_000, b"a  b  c\n" * 14_000], ids=["worker", "child"])
def test_a_mail_of_too_many_cells_is_cut_and_marked(lines):
    opened = open_file(mail("Anbei.", files={"first": b"Kurz.", "long": lines, "last": b"Kurz."}))

    first, long, last = opened.attachments
    assert (opened.body.text, first.text, first.unread) == ("Anbei.", "Kurz.", None)
    assert {opened.body.unread, long.unread, last.unread} == {Unread.TOO_LARGE}
    assert limits.MAIL_CELLS - 10 < sum(map(len, rows(long))) <= limits.MAIL_CELLS


def test_the_names_of_attachments_count_as_text():
    opened = open_file(mail(files={"all.zip": zipped({f"{n}" + "a" * 60_000: "Kurz." for n in range(20)})}))

    assert opened.body.unread is Unread.TOO_LARGE
    assert sum(len(one.name) for one in opened.attachments) < limits.MAIL_CHARACTERS


def test_the_child_waits_while_a_long_mail_is_read_but_not_for_a_short_one():
    short, long = (open_file(mail("Wort\n" * lines)) for lines in (10, limits.LONG_CHARACTERS // 4))
    caller = threading.Thread(target=sandbox.large.call, args=(bytes.upper, b"a"))

    with bounds.room_to_read(short):
        assert sandbox.large.call(bytes.upper, b"a") == b"A"
    with bounds.room_to_read(long):
        caller.start()
        caller.join(0.2)
        assert caller.is_alive()
    caller.join()


def swell_with_a_program(data):
    hoarding = f"kept = b'x' * {limits.CHILD_MEMORY - 2**24}; input()"
    program = subprocess.Popen([sys.executable, "-c", hoarding], stdin=subprocess.PIPE)
    with memory_guard.including(program.pid):
        threading.Event().wait()


def test_the_memory_of_a_program_counts_with_the_childs():
    with closing(Sandbox(step_seconds=1000, seconds=1000)) as box, pytest.raises(Unreadable) as refusal:
        box.call(swell_with_a_program, b"")

    assert refusal.value.why is Unread.TOO_LARGE


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "1"])
def test_a_picture_that_is_reduced_in_strips_has_no_seams(mode):
    whole = picture(scale=2).convert(mode)

    drawn = images.draw(saved(whole, "PNG", compress_level=1), 0, 800)

    assert ImageChops.difference(drawn.convert("L"), whole.convert("L").reduce(2)).getextrema()[1] <= 1


def test_amounts_past_the_most_that_are_marked_are_still_shown():
    opened = open_file(mail("1,00 EUR\n" * (marking.MOST_AMOUNTS + 5)))

    shown = Facsimile.model_validate_json(marking.files_for(opened, read(opened, []), None)[FILE])

    pieces = [piece for line in shown.parts[0].sheets[0].lines for cell in line for piece in cell]
    assert [piece.amount is None for piece in pieces] == [False] * marking.MOST_AMOUNTS + [True] * 5
    assert {piece.text for piece in pieces} == {"1,00 EUR"}
