"""Signals to real processes, under both ways of starting a worker."""

import os
import signal
import socket
import sys

import httpx2
import psutil
import pytest

from app.jobs.store.tables import jobs
from tests.support.office import TOKEN, a_statement
from tests.support.smtp_server import free_port
from tests.support.waiting import until

SORTROOM = ("app", "worker")
DRAMATIQ = ("dramatiq", "app.worker", "--processes", 1, "--threads", 1)
either_command = pytest.mark.parametrize("command", [SORTROOM, DRAMATIQ], ids=["sortroom", "dramatiq"])


@pytest.fixture
def more_settings(redis_server):
    return {"redis_url": redis_server.url, "concurrent_jobs": 1}


@pytest.fixture
def replies(office):
    office.ask()
    return [office.receive(a_statement(total)) for total in ("1.00", "2.00")]


@either_command
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT], ids=["term", "int"])
def test_the_running_job_finishes_and_no_other_starts(processes, queue, replies, command, number):
    with queue.replies_held_up():
        worker = processes.start(*command)
        queue.wait_for(replies[0], "processing")
        worker.signal_group(number)
        worker.wait_for("shutdown initiated")

    assert worker.wait() == 0
    assert [queue.get(job_id).status for job_id in replies] == ["completed", "queued"]
    assert worker.events("shutdown completed")


@either_command
def test_a_job_that_outlasts_the_timeout_is_put_back_uncounted(processes, queue, office, replies, command):
    with queue.replies_held_up():
        worker = processes.start(*command, shutdown_timeout=0.5)
        queue.wait_for(replies[0], "processing")
        worker.terminate()
        assert worker.wait() == 0

    job = queue.get(replies[0])
    assert (job.status, job.attempts, job.crashes) == ("queued", 0, 0)
    assert worker.events("shutdown initiated")[0]["reason"] == "SIGTERM"
    assert worker.events("shutdown at 90% of its timeout")
    assert "shutdown_jobs_put_back_total 1.0" in office.client.get("/metrics", headers=office.auth).text


@either_command
def test_a_second_signal_exits_at_once_and_loses_nothing(processes, queue, office, replies, command):
    with queue.replies_held_up():
        worker = processes.start(*command, shutdown_timeout=600)
        queue.wait_for(replies[0], "processing")
        worker.terminate()
        until(lambda: [one for one in office.get("/workers") if one["shutdown"] == "in_progress"])
        until(lambda: worker.terminate() or worker.poll() is not None)

    assert queue.count(jobs.c.status == "queued", jobs.c.attempts == 0) == 2


@either_command
def test_a_worker_stops_cleanly_with_its_servers_gone(processes, command):
    gone = {"database_url": "postgresql://u@/x?host=/none", "redis_url": f"redis://127.0.0.1:{free_port()}"}
    worker = processes.start(*command, **gone)
    worker.wait_for("poll failed")

    worker.terminate()

    assert worker.wait() == 0


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux gives a thread a process id")
def test_a_signal_is_heard_whichever_thread_the_kernel_hands_it_to(processes):
    worker = processes.start(*SORTROOM)
    worker.wait_for("worker started")

    os.kill(psutil.Process(worker.pid).threads()[-1].id, signal.SIGTERM)

    assert worker.wait(60) == 0


def test_drain_exits_when_the_queue_is_empty(processes, office, replies):
    assert processes.run("worker", "--drain", redis_url=None).returncode == 0
    assert office.balances() == {"Q-1": ("2.00", 2)}


def test_the_web_process_finishes_the_request_in_hand_and_exits_0(processes, queue):
    web, office = processes.web()
    mail = a_statement()
    head = f"POST /webhooks/email HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {TOKEN}\r\n"

    with socket.create_connection(("127.0.0.1", office.client.base_url.port), timeout=30) as connection:
        connection.sendall(f"{head}Expect: 100-continue\r\nContent-Length: {len(mail)}\r\n\r\n".encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 100")
        web.terminate()
        web.wait_for("Shutting down")
        connection.sendall(mail)
        assert connection.recv(100).startswith(b"HTTP/1.1 200")

    assert web.wait() == 0
    assert web.events("shutdown completed")
    assert queue.count() == 1


def test_readyz_shows_draining_while_healthz_stays_green(processes, queue, replies, tmp_path):
    port = free_port()
    with queue.replies_held_up(), httpx2.Client(base_url=f"http://127.0.0.1:{port}") as client:
        up = processes.start("app", "up", "--port", port, "--data-dir", tmp_path / "data")
        until(lambda: "Sortroom is up" in up.log)
        queue.wait_for(replies[0], "processing")
        assert client.get("/readyz").json()["status"] == "ready"

        up.terminate()
        up.wait_for("shutdown in progress")

        ready = client.get("/readyz")
        assert (ready.status_code, ready.json()["status"]) == (503, "draining")
        assert client.get("/healthz").status_code == 200
    assert up.wait() == 0
