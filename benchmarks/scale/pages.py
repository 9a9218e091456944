"""Time every route that answers a GET, through a real server."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import product
from statistics import median
from urllib.parse import quote, urlencode

import httpx2
from fastapi.routing import iter_route_contexts

from app.jobs.states import Status
from app.kinds import NAMES
from app.replies.tables import Outcome
from app.settings import Settings
from app.web import create_app
from benchmarks.queue.stage import Spoilt, Stage

TARGET_MS = 200
# Enough for psycopg to prepare a statement, and for PostgreSQL then to change its plan.
REPEATS = 13
# Neither pages nor lists: each goes through all of one client's mail. They are timed with the erasure.
APART = {
    f"/api/v1/clients/{{client:path}}/{action}" for action in ("schedule", "data", "erasure", "mentions")
}
APART.add("/clients/mentions/{client:path}")
# The seed has no file of several letters, no letter of our own, no authority and no plan.
APART |= {"/api/v1/replies/{job_id}/letters", "/mail/{job_id}/letters", "/clients/letter/{letter_id}"}
APART |= {f"/api/v1/letters/{rest}" for rest in ("print", "{letter_id}", "{letter_id}/copy")}
APART |= {f"/api/v1/clients/{{client:path}}/{part}" for part in ("authority", "plan")}

Query = dict[str, object]


@dataclass(frozen=True)
class Timing:
    route: str
    url: str
    first_ms: float
    median_ms: float
    slowest_ms: float
    """Of the repeats after the first, which also compiles templates and fetches from the disk."""


def _each(name: str, *values: object) -> list[Query]:
    return [{name: value} for value in values]


def _crossed(*choices: list[Query]) -> list[Query]:
    """Every combination, with each choice also left out."""
    ways = product(*([{}, *choice] for choice in choices))
    return [{name: value for part in way for name, value in part.items()} for way in ways]


def _cases(stage: Stage) -> tuple[dict[str, object], dict[str, list[Query]]]:
    """Values for the paths, and the queries of each list, which the API and the console share."""

    def one(query: str) -> str:
        return str(stage.sql(f"SELECT {query} LIMIT 1")[0][0])

    def deep(table: str, order: str = "id") -> list[Query]:
        return _each("cursor", one(f"{order.split()[0]} FROM {table} ORDER BY {order} OFFSET 1000"))

    client = one("client FROM inquiries GROUP BY 1 ORDER BY count(*) DESC, 1")
    inquiry, name, reference = stage.sql(
        f"SELECT id, client_name, creditor_reference FROM inquiries WHERE client = '{client}' ORDER BY id"
    )[0]
    creditors = [
        one(f"creditor_name FROM inquiries GROUP BY 1 ORDER BY count(*) {way}") for way in ("DESC", "")
    ]
    waiting = one("job_id FROM reviews WHERE resolved_at IS NULL ORDER BY id")
    document = one("id FROM jobs WHERE kind = 'document' AND parent_id IS NULL")
    values = {
        "client": client,
        "inquiry_id": inquiry,
        "job_id": waiting,
        "document": document,
        "review_id": one(f"id FROM reviews WHERE job_id = '{waiting}'"),
        "task_id": one("id FROM tasks WHERE closed_at IS NULL"),
        "name": "page-0-1",
        "domain": "paper1.example",
    }

    old_jobs, last_inquiries = deep("jobs"), deep("inquiries", "id DESC")
    latest = datetime.fromisoformat(one("booked_at FROM bookings ORDER BY id DESC")).astimezone(UTC)
    since = [(latest - timedelta(hours=hours)).isoformat() for hours in (-1, 0.1, 1, 6, 24, 24 * 40)]
    names = _each("q", "a", name.split()[-1], name, client, reference, "nobody", "a e i o u r z nobody")
    words = _each("q", "balance", "tentha", "hundredthab", name, reference, "nowhere", "even odd", "former")
    words += _each("q", "former latter", "former tentha", "bal*", "1*")
    reviews = _crossed(_each("status", "postponed", "resolved"), deep("reviews") + deep("reviews", "id DESC"))
    unanswered = _crossed(_each("days", 0, 60, 365), last_inquiries)
    mail = _crossed(words, _each("outcome", *Outcome), _each("kind", "question", "bounce"))
    mail += _crossed(words, old_jobs)
    claims = [
        *_each("inquiry_id", inquiry),
        *_each("client_reference", client),
        *_each("creditor_name", *creditors, "nobody"),
    ]
    changes = _crossed(_each("currency", "EUR", "CHF", "USD"), _each("changed_since", *since))
    audit = _crossed(
        _each("who", "clerk1", "founder", "nobody"),
        _each("object_id", client, "reply", "nothing"),
        deep("audit_entries"),
    )
    return values, {
        "/jobs": _crossed(_each("kind", *NAMES), _each("status", *Status), old_jobs),
        "/inquiries": _crossed(_each("client_reference", client, "nobody"), last_inquiries),
        "/inquiries/search": names,
        "/claims": _crossed(claims, last_inquiries) + changes + [claims[2] | change for change in changes],
        "/reviews": reviews,
        "/learned": _crossed(deep("learned_facts")),
        "/tasks": _crossed(deep("tasks WHERE closed_at IS NULL")),
        "/clients": _crossed(names, deep("inquiries", "client DESC")),
        "/reminders": unanswered + _each("client", client),
        "/replies": mail,
        "/documents": _crossed(old_jobs),
        "/articles": _crossed(_each("domain", "paper1.example"), deep("articles")),
        "/articles/by-url": _each("url", "https://paper1.example/1"),
        "/articles/related": _each("q", "debts", "part 7", "nothing"),
        "/llm/calls": _crossed(_each("job_id", waiting, document), deep("llm_calls")),
        "/llm/usage": _crossed(_each("days", 366)),
        "/audit": audit,
        "/upload/fates": _each("job", waiting),
    }


_SAME_LIST = {
    "/mail": "/replies",
    "/users/audit": "/audit",
    "/clients/tasks": "/tasks",
    "/clients/unanswered": "/reminders",
}


def urls(stage: Stage) -> Iterator[tuple[str, str]]:
    values, queries = _cases(stage)
    for route in iter_route_contexts(create_app(Settings(_env_file=None)).routes):
        if "GET" not in (route.methods or ()) or route.path in APART:
            continue
        own = values | ({"job_id": values["document"]} if "/documents/" in route.path else {})
        path = route.path.replace(":path", "").format_map({k: quote(str(v), safe="") for k, v in own.items()})
        name = route.path.removeprefix("/api/v1")
        for query in dict.fromkeys(map(urlencode, queries.get(_SAME_LIST.get(name, name), [{}]))):
            yield route.path, f"{path}?{query}".removesuffix("?")


def milliseconds(client: httpx2.Client, url: str) -> float:
    began = time.perf_counter()
    answer = client.get(url, follow_redirects=True)
    if answer.status_code != 200 or (answer.history and answer.url.path == "/sign-in"):
        raise Spoilt(f"{url} answered {answer.status_code} from {answer.url.path}: {answer.text[:300]}")
    return (time.perf_counter() - began) * 1000


def measure(stage: Stage, person: httpx2.Client, only: str = "", repeats: int = REPEATS) -> Iterator[Timing]:
    for route, url in urls(stage):
        if only in route:
            first, *rest = (milliseconds(person, url) for _ in range(repeats))
            yield Timing(route, url, first, median(rest), max(rest))
