import fcntl
import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from app.errors import Unavailable
from app.local import programs

ABACUS = programs.Program("Abacus", ("abacus",), "abacus", version="3", download_mb=7, majors=range(2, 9))

# Takes the place of the process that talks to conda-forge; its last argument is the prefix.
INSTALLER = """
for prefix; do :; done
echo run >> "${prefix%/*}/runs"
mkdir "$prefix" "$prefix/bin" && touch "$prefix/bin/abacus" || exit 1
[ -z "${OFFLINE:-}" ] || { echo "no route" >&2; exit 1; }
"""


def script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.parent.chmod(0o755)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


@pytest.fixture
def machine(monkeypatch):
    """A folder that every user can reach, with the cache and the first folders of PATH in it."""
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        folder = Path(name).resolve()
        folder.chmod(0o755)
        monkeypatch.setenv("PATH", f"{folder}/first:{folder}/second:{os.environ['PATH']}")
        monkeypatch.setenv(programs.CACHE_DIR, str(folder / "cache"))
        monkeypatch.delenv(programs.IGNORE_INSTALLED, raising=False)
        monkeypatch.setattr(sys, "executable", str(script(folder / "installer", INSTALLER)))
        yield folder


def test_an_installed_program_is_used_unless_it_is_too_old(machine):
    script(machine / "first/abacus", "echo abacus 1.9")
    recent = script(machine / "second/abacus", "echo abacus v=2.0.1")

    assert programs.locate(ABACUS) == recent
    assert not (machine / "cache").exists()


def test_the_switch_hides_installed_programs_and_the_download_is_announced(machine, monkeypatch, capsys):
    script(machine / "first/abacus", "echo abacus 3.0")
    monkeypatch.setenv(programs.IGNORE_INSTALLED, "1")

    assert programs.locate(ABACUS).is_relative_to(machine / "cache")
    assert "Abacus 3 (about 7 MB)" in capsys.readouterr().err


def test_many_callers_at_once_share_one_download(machine):
    with ThreadPoolExecutor(4) as pool:
        found = set(pool.map(programs.locate, [ABACUS] * 4))

    assert found == {programs.find(ABACUS)}
    assert (machine / "cache/programs/runs").read_text() == "run\n"


def test_a_broken_download_is_explained_never_used_and_made_good(machine, monkeypatch):
    monkeypatch.setenv("OFFLINE", "1")
    with pytest.raises(Unavailable, match=r"no route\n.*package manager"):
        programs.locate(ABACUS)
    assert programs.find(ABACUS) is None

    monkeypatch.delenv("OFFLINE")
    assert programs.locate(ABACUS).exists()


def test_a_download_that_stalls_is_given_up(machine, monkeypatch):
    script(machine / "installer", "exec sleep 5")
    monkeypatch.setattr(programs, "DOWNLOAD_SECONDS", 0.05)

    with pytest.raises(Unavailable, match="took too long"):
        programs.locate(ABACUS)


def test_another_process_that_stalls_in_its_download_is_not_waited_for_forever(machine, monkeypatch):
    monkeypatch.setattr(programs, "DOWNLOAD_SECONDS", 0.05)
    (machine / "cache/programs").mkdir(parents=True)

    with (machine / "cache/programs/abacus-3.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with pytest.raises(Unavailable, match="still downloading"):
            programs.locate(ABACUS)
