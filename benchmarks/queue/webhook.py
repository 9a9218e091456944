"""Signed, distinct Zendesk payloads over 32 connections, against one uvicorn process and no worker."""

import asyncio
import base64
import hmac
import json
import re
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial

import psutil
import uvloop

from app import db
from benchmarks.queue.figures import Figures, Rounds, Target, interleaved, latencies
from benchmarks.queue.stage import PATIENCE_SECONDS, Spoilt, Stage

CONNECTIONS = 32
WARM_UP = 200
REQUESTS = 3000
SECRET = "benchmark"
HOST = "127.0.0.1"

# The application, and the table in which it keeps a reply.
APPS = {"sortroom": ("app.main:app", "jobs"), "orm": ("benchmarks.queue.orm_route:app", "replies")}

_LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)


def _request(n: int) -> bytes:
    text = f"Unsere Forderung zum Zeichen {n} beträgt 358,94 €.\n" * 20
    body = json.dumps(
        {"ticket_id": n, "comment_id": n, "subject": f"Zeichen {n}", "body_text": text}
    ).encode()
    timestamp = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    signature = base64.b64encode(hmac.digest(SECRET.encode(), timestamp.encode() + body, "sha256")).decode()
    return (
        f"POST /webhooks/zendesk HTTP/1.1\r\nHost: {HOST}\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n"
        f"X-Zendesk-Webhook-Signature: {signature}\r\n"
        f"X-Zendesk-Webhook-Signature-Timestamp: {timestamp}\r\n\r\n"
    ).encode() + body


async def _converse(port: int, requests: Iterator[bytes], waits: list[float]) -> None:
    reader, writer = await asyncio.open_connection(HOST, port)
    for request in requests:
        began = time.perf_counter()
        writer.write(request)
        head = await reader.readuntil(b"\r\n\r\n")
        if not (head.startswith(b"HTTP/1.1 200") and (length := _LENGTH.search(head))):
            raise Spoilt(f"The webhook answered {head.splitlines()[0].decode()}.")
        await reader.readexactly(int(length[1]))
        waits.append(time.perf_counter() - began)
    writer.close()


async def _load(port: int, numbers: range) -> Figures:
    requests = iter([_request(n) for n in numbers])
    waits: list[float] = []
    began = time.perf_counter()
    async with asyncio.timeout(PATIENCE_SECONDS):
        await asyncio.gather(*(_converse(port, requests, waits) for _ in range(CONNECTIONS)))
    return {"requests/s": len(waits) / (time.perf_counter() - began)} | latencies(waits)


def _ports(pid: int) -> list[int]:
    sockets = psutil.Process(pid).net_connections("tcp")
    return [socket.laddr.port for socket in sockets if socket.status == psutil.CONN_LISTEN]


def trial(servers: Stage, name: str) -> Figures:
    application, table = APPS[name]
    options = (f"--host={HOST}", "--port=0", "--no-access-log")
    with servers.fresh() as stage:
        db.migrate(stage.database_url)
        stage.sql("CHECKPOINT")
        with stage.python("uvicorn", application, *options, WEBHOOK_SECRET=SECRET) as server:
            stage.wait_until(lambda: _ports(server.pid), server)
            [port] = _ports(server.pid)
            uvloop.run(_load(port, range(WARM_UP)))
            figures = uvloop.run(_load(port, range(WARM_UP, WARM_UP + REQUESTS)))
        [(stored,)] = stage.sql(f"SELECT count(*) FROM {table} WHERE status = 'queued'")
    if stored != WARM_UP + REQUESTS:
        raise Spoilt(f"{name} stored {stored} of {WARM_UP + REQUESTS} replies.")
    return figures


def measure(servers: Stage, runs: int) -> tuple[Rounds, list[Target]]:
    rounds = interleaved({name: partial(trial, servers, name) for name in APPS}, runs)
    return rounds, [
        Target("requests/s, sortroom / orm", rounds.ratio("sortroom", "orm", "requests/s"), "at least", 3),
        Target("p99 ms, sortroom", rounds.median("sortroom", "p99 ms"), "under", 150),
    ]
