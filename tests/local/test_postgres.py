import os
import signal
import stat
import subprocess
import sys
from contextlib import contextmanager

import psutil
import psycopg
import pytest

from app.errors import Conflict, Unavailable
from app.local import programs
from app.local.postgres import Postgres

OWNER = """
import pathlib, signal, sys
from app.local.postgres import Postgres
signal.signal(signal.SIGINT, lambda *_: print("interrupted", flush=True))
with Postgres(pathlib.Path(sys.argv[1]), durable=False) as postgres:
    print(postgres.url, flush=True)
    sys.stdin.read()
"""


def ask(url, query):
    with psycopg.connect(url) as connection:
        return connection.execute(query).fetchone()[0]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A cluster with one row in it, at a long path with odd characters, below a closed folder."""
    closed = tmp_path_factory.mktemp("closed")
    closed.chmod(0o700)
    folder = closed / ("Büro's $data " + "x" * 120)
    with Postgres(folder, durable=False) as postgres, psycopg.connect(postgres.url) as connection:
        connection.execute("create table kept as select 'Ärger' as word")
    return folder


@contextmanager
def owner_of(folder):
    command = [sys.executable, "-c", OWNER, folder]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes, start_new_session=True) as owner:
        yield owner, owner.stdout.readline().strip()


def test_data_and_address_hold_over_a_restart(folder):
    with Postgres(folder) as postgres:
        url = postgres.url
        postgres.restart()

        assert ask(url, "select lower(word) from kept") == "ärger"
        assert ask(url, "show fsync") == "on"
        assert int(ask(url, "show max_connections")) >= 100


def test_the_database_is_private_and_opens_no_folder(folder):
    with Postgres(folder, durable=False) as postgres:
        assert ask(postgres.url, "show listen_addresses") == ""
        sockets = ask(postgres.url, "show unix_socket_directories")
        assert stat.S_IMODE(os.lstat(sockets).st_mode) == 0o700

    assert not os.path.lexists(sockets)
    assert stat.S_IMODE(folder.parent.stat().st_mode) == 0o700


def test_a_folder_in_use_is_refused_and_its_server_left_alone(folder):
    with Postgres(folder, durable=False) as first:
        with pytest.raises(Conflict, match="in use by another Sortroom"):
            Postgres(folder).start()

        assert ask(first.url, "select count(*) from kept") == 1


def test_ctrl_c_reaches_only_the_owner(folder):
    with owner_of(folder) as (owner, url):
        os.killpg(owner.pid, signal.SIGINT)

        assert owner.stdout.readline() == "interrupted\n"
        assert ask(url, "select count(*) from kept") == 1


def test_a_killed_owner_leaves_no_process(folder, survivors):
    with owner_of(folder) as (owner, _):
        family = psutil.Process(owner.pid).children(recursive=True)
        assert "postgres" in [process.name() for process in family]
        owner.kill()

    assert survivors(family) == []


@pytest.mark.parametrize("generations", [2, 3], ids=["server-orphaned", "server-killed"])
def test_the_next_start_recovers_from_a_kill(folder, survivors, generations):
    with owner_of(folder) as (owner, _):
        [keeper] = psutil.Process(owner.pid).children()
        [server] = keeper.children()
        for process in [keeper, owner, server][:generations]:
            process.kill()

    with Postgres(folder, durable=False) as postgres:
        assert ask(postgres.url, "select count(*) from kept") == 1
        assert survivors([server]) == []


def test_a_pid_that_went_to_another_program_does_not_block_the_start(folder):
    (folder / "cluster" / "postmaster.pid").write_text(f"{os.getpid()}\n")

    with Postgres(folder, durable=False) as postgres:
        assert ask(postgres.url, "select count(*) from kept") == 1


def test_old_data_asks_for_the_major_version_that_wrote_it(tmp_path, monkeypatch):
    (tmp_path / "cluster").mkdir()
    (tmp_path / "cluster" / "PG_VERSION").write_text("16\n")

    def offline(program):
        raise Unavailable(f"wanted {program.version} of {list(program.majors)}")

    monkeypatch.setattr(programs, "locate", offline)
    with pytest.raises(Unavailable, match=r"wanted 16 of \[16\]"):
        Postgres(tmp_path).start()


def test_a_file_in_place_of_the_folder_is_explained(tmp_path):
    (tmp_path / "data").touch()

    with pytest.raises(Unavailable, match="Cannot keep data in"):
        Postgres(tmp_path / "data").start()
