"""The web process, with ten requests of each costly sort at once. One process takes them all in turn."""

import json
import socket
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from itertools import chain
from pathlib import Path
from uuid import uuid4

import httpx2

from app.db import Database
from app.settings import MEGABYTE
from benchmarks.memory import gauge, inputs
from benchmarks.memory.stage import Bench, Scene
from benchmarks.queue.stage import Spoilt
from tests.documents import books
from tests.formats import builders as build
from tests.support import people
from tests.support.office import TOKEN, Office, an_inquiry, statement_text

WEB_MB, AT_ONCE, CLAIMS, STALLED = 200, 10, 10_000, 300


def measure(bench: Bench) -> None:
    with bench.scene(llm_reads="none") as scene:
        office, sent = scene.office, bench.files({"scan": inputs.PICTURES["scan"]})["scan"]
        bench.report("web: idle", gauge.size(scene.web.pid), WEB_MB)

        def ten(title: str, request: Callable[[], object], at_once: int = AT_ONCE) -> None:
            if bench.wants(title := f"web: {title}"):
                with gauge.peak(scene.web.pid) as peak, ThreadPoolExecutor(at_once) as pool:
                    for future in [pool.submit(request) for _ in range(at_once)]:
                        future.result()
                bench.report(title, peak, WEB_MB)

        def post(path: str, **body: object) -> None:
            office.request("POST", path, **body).raise_for_status()

        def as_form(path: str, **fields: str) -> None:
            content = b"".join(_unique(sent))
            post(path, files={"file": ("letter", content)}, data=fields)

        def take_in(listed: Path, **query: bool) -> None:
            answer = office.request("POST", "/inquiries", content=_pieces(listed), params=query)
            if answer.raise_for_status().json()["refused"]:
                raise Spoilt(f"Rows of the {listed.name} were refused.")

        def download(path: str, **query: str) -> None:
            with office.client.stream("GET", f"/api/v1{path}", params=query, headers=office.auth) as answer:
                if sum(map(len, answer.raise_for_status().iter_bytes())) < 100_000:
                    raise Spoilt(f"{path} gave next to nothing.")

        if any(bench.wants(f"web: download {what}") for what in ("an original", "a schedule", "the claims")):
            job_id = _fill_the_ledger(scene)
            ten("download an original", partial(download, f"/replies/{job_id}/original"))
            ten("download a schedule", partial(download, "/clients/AZ-4001/26/schedule", format="zip"))
            ten("download the claims", partial(download, "/claims", format="xlsx"))
        ten("mail webhook", lambda: office.receive(_unique(sent)))
        ten("JSON, also from Zendesk", partial(_parsed_whole, office))
        ten("/replies, raw", lambda: post("/replies", content=_unique(sent)))
        ten("/replies, as a form", partial(as_form, "/replies"))
        ten("/documents", partial(as_form, "/documents", schema=json.dumps(books.SCHEMA)))
        if bench.wants(title := f"web: {STALLED} stalled uploads"):
            with gauge.peak(scene.web.pid) as peak, ThreadPoolExecutor(STALLED) as pool:
                answers = Counter(pool.map(partial(_stall, office), range(STALLED)))
            bench.report(title, peak, WEB_MB, str(dict(answers)))
        ten("40 sign-ins", _signing_in(scene), at_once=40)
        for form, makers in inputs.LISTS.items():
            if bench.wants(f"web: /inquiries, {form}"):
                longest, widest = bench.files(makers).values()
                lists = [partial(take_in, widest)] * (AT_ONCE - 1) + [partial(take_in, longest, dry_run=True)]
                ten(f"/inquiries, {form}", lambda lists=lists: lists.pop()())


def _stall(office: Office, _: int) -> str:
    """Send just under what would go to disk, then nothing. Returns the answer's status."""
    head = f"POST /webhooks/email HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {TOKEN}\r\nContent-Length: "
    with socket.create_connection(("127.0.0.1", office.client.base_url.port), timeout=120) as connection:
        with suppress(ConnectionError):
            connection.sendall(f"{head}{9 * MEGABYTE}\r\n\r\n".encode() + b"x" * (MEGABYTE - 1))
        with suppress(ConnectionError):
            return connection.recv(12).decode()[-3:]
    return "closed"


def _pieces(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(partial(file.read, MEGABYTE), b"")


def _unique(mail: Path) -> Iterator[bytes]:
    return chain([f"Message-ID: <{uuid4()}@bank.example>\n".encode()], _pieces(mail))


def _parsed_whole(office: Office) -> None:
    """Empty objects cost most in memory, and are refused. One long text is taken."""
    headers = office.auth | {"Content-Type": "application/json"}
    ticket = b'{"ticket_id": "1", "comment_id": "%d", "body_text": ' % (uuid4().int % 10**9)
    office.client.post("/api/v1/articles", content=b"[%s{}]" % (b"{}," * 340_000), headers=headers)
    office.post_zendesk(ticket + b'"", "x": [%s{}]}' % (b"{}," * 1_390_000))
    office.post_zendesk(ticket + b'"%s"}' % (b"word " * 830_000)).raise_for_status()


def _signing_in(scene: Scene) -> Callable[[], None]:
    with closing(Database(scene.stage.database_url)) as db:
        names = [people.add_user(db, f"adviser{number}") and f"adviser{number}" for number in range(40)]

    def sign_in() -> None:
        with httpx2.Client(base_url=scene.office.client.base_url, timeout=None) as browser:
            if people.submit(browser, names.pop()).status_code != 303:
                raise Spoilt("A sign-in was refused.")

    return sign_in


def _fill_the_ledger(scene: Scene) -> str:
    """Book a mail of the largest size, and copy its booking to many more inquiries."""
    others = (an_inquiry(number, id=f"B-{number}", client_name="Bruno Kern") for number in range(2, CLAIMS))
    scene.office.ask(an_inquiry(), *others)
    letter = build.pdf(build.typeset([[line] for line in statement_text().splitlines()]))
    files = {"letter.pdf": inputs.padded(letter, inputs.ATTACHED)}
    job_id = scene.office.receive(build.mail(files=files, From="accounts@halden-energy.example"))
    scene.processes.run("worker", "--drain")
    copied = "kind, total, b.currency, as_of, evidence, b.message_id, received_at"
    scene.stage.sql(
        f"INSERT INTO bookings (inquiry_id, {copied.replace('b.', '')}) "
        f"SELECT i.id, {copied} FROM inquiries i JOIN bookings b ON b.inquiry_id <> i.id; ANALYZE"
    )
    return job_id
