"""`sortroom up` and `sortroom demo`, as processes, far from the checkout."""

import os
import pty
import re
import signal
import socket
import stat
import subprocess
import sys
from contextlib import contextmanager

import psutil
from dotenv import dotenv_values

from app.local.demo.client import Client
from app.local.demo.show import INQUIRIES, SAMPLES
from app.settings import Settings

SORTROOM = [sys.executable, "-c", "from app.cli import main; main()"]


def environment(**settings):
    return {
        name: value for name, value in os.environ.items() if name.lower() not in Settings.model_fields
    } | settings


@contextmanager
def up(folder, stderr=None, **settings):
    """Yields the process and its address. The data folder is given as a relative path."""
    command = [*SORTROOM, "up", "--port", "0", "--data-dir", "data"]
    with subprocess.Popen(
        command, cwd=folder, env=environment(**settings), stdout=subprocess.PIPE, stderr=stderr, text=True
    ) as process:
        try:
            greeting = next(line for line in process.stdout if "is up at" in line)
            yield process, re.search(r"http://[\d.]+:\d+", greeting)[0]
        finally:
            process.terminate()


def test_the_demo_books_the_samples_and_ignores_the_users_settings(tmp_path):
    (tmp_path / ".env").write_text("MAX_RETRIES=many\n")
    scratch = tmp_path / "tmp"
    scratch.mkdir()
    settings = environment(
        DATABASE_URL=f"postgresql:///none?host={tmp_path}", SMTP_PORT="none", TMPDIR=str(scratch)
    )

    demo = subprocess.run([*SORTROOM, "demo"], cwd=tmp_path, env=settings, capture_output=True, text=True)

    assert demo.returncode == 0, demo.stderr
    booked, waiting, set_aside = re.split("Waits for a person|Set aside", demo.stdout)
    assert re.findall(r"A-\d+", booked) == [f"A-{number}" for number in range(101, 109)]
    totals = ["642.17", "1,849.36", "0.00", "8,246.43", "358.94", "2,362.75", "437.08"]
    assert re.findall(r"(\S+) (?:EUR|GBP)", booked) == totals
    assert re.findall(r"A-\d+", waiting) == ["A-109", "A-110", "A-111"]
    assert "automatic reply" in set_aside
    assert "Balances booked: 12." in set_aside
    assert "2 declined, 1 silent, 9 accepted." in set_aside
    assert max(map(len, demo.stdout.splitlines())) <= 80
    assert list(scratch.iterdir()) == []


def test_on_a_terminal_the_demo_serves_until_ctrl_c_and_leaves_no_process(tmp_path, survivors):
    screen, terminal = pty.openpty()
    with subprocess.Popen([*SORTROOM, "demo"], cwd=tmp_path, stdout=terminal, start_new_session=True) as demo:
        os.close(terminal)
        try:
            shown = b""
            while b"Ctrl-C" not in shown:
                shown += os.read(screen, 4096)
            token, address = re.search(r"Bearer ([\w-]+).*?(http://[\d.:]+)", shown.decode(), re.S).groups()
            reviews = Client(address, "", token).get("reviews")["items"]
            family = psutil.Process(demo.pid).children(recursive=True)
        finally:
            os.killpg(demo.pid, signal.SIGINT)
    os.close(screen)

    assert len(reviews) == 3
    assert demo.returncode == 0
    assert survivors(family) == []


def test_up_keeps_bookings_and_secrets_over_a_kill_and_leaves_no_process(tmp_path, survivors):
    secrets_file = tmp_path / "data" / "secrets.env"
    with up(tmp_path) as (first, address):
        secrets = dotenv_values(secrets_file)
        client = Client(address, secrets["WEBHOOK_SECRET"], secrets["API_TOKEN"])
        client.add_inquiries(INQUIRIES.read_bytes())
        client.finished_job(client.post_mail("one", (SAMPLES / "04-pdf.eml").read_bytes()))
        family = psutil.Process(first.pid).children(recursive=True)
        first.kill()
    assert survivors(family) == []

    with up(tmp_path, API_TOKEN="the-token-that-the-user-has-set") as (second, address):
        client = Client(address, secrets["WEBHOOK_SECRET"], "the-token-that-the-user-has-set")
        claims = client.get("claims")["items"]
        client.post_mail("two", (SAMPLES / "01-prose.eml").read_bytes())
        family = psutil.Process(second.pid).children(recursive=True)

    assert [claim["total"] for claim in claims] == ["8246.43"]
    assert second.returncode == 0
    assert survivors(family) == []
    assert dotenv_values(secrets_file) == secrets
    assert stat.S_IMODE(secrets_file.stat().st_mode) == 0o600


def test_a_taken_port_is_explained_before_anything_is_made(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        command = [*SORTROOM, "up", "--port", port, "--data-dir", "data"]
        refused = subprocess.run(command, cwd=tmp_path, env=environment(), capture_output=True, text=True)

    assert refused.returncode != 0
    assert f"Port {port} is in use" in refused.stderr
    assert "Traceback" not in refused.stderr
    assert not (tmp_path / "data").exists()


def test_up_ends_and_says_so_when_its_postgresql_has_ended(tmp_path):
    with (tmp_path / "log").open("w") as log, up(tmp_path, stderr=log) as (process, _):
        server = int((tmp_path / "data/postgres/cluster/postmaster.pid").read_text().split()[0])
        os.kill(server, signal.SIGQUIT)

        assert process.wait(20) == 1

    assert "sortroom: PostgreSQL has ended" in (tmp_path / "log").read_text()
