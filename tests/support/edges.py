"""A sound request for every route and page, and that request with one value at a time spoilt."""

import json
from dataclasses import dataclass, field, replace
from urllib.parse import quote, urlencode

from fastapi import FastAPI

from app.console import signin, site
from tests.support.casework import BRUNO, IMKE, ORVIK, TARN, a_balance, a_debt, a_reply
from tests.support.office import a_mail, a_statement, an_inquiry, statement_text, zendesk_headers
from tests.support.people import PASSWORD

SCHEMA = '{"type": "object", "properties": {"name": {"type": "string"}}}'
_JSON = "application/json"
_SOUND_FILES = {"/webhooks/email": a_statement(), "/api/v1/replies": a_statement("7.00")}


class Raw(str):
    """JSON as it is written, for what `json.dumps` cannot write."""


def console_description():
    """The pages are left out of ours, so they get one of their own."""
    pages = FastAPI()
    for router in (signin.router, *site.PAGES):
        pages.include_router(router)
    return pages.openapi()


def seed(office):
    """Something for every route to find. Gives sound values by name, or by name and a piece of the path."""
    debts = [a_debt(1), a_debt(2, TARN), a_debt(3, ORVIK), a_debt(4, client=BRUNO)]
    office.ask(*debts)
    booked = office.receive(a_balance(debts[0], "EUR 1,250.40"))
    doubtful = [a_reply(debts[1], "We cannot find this account. Please send us a letter of authority.")]
    doubtful += [
        a_mail(f"Our ref: XY-8841{n}\n\nThe total balance outstanding is EUR 80.00.") for n in (1, 2)
    ]
    jobs = [*map(office.receive, doubtful)]
    office.work()
    # From here on no worker runs, so the article's address is never fetched.
    question, taught, review = map({one["job_id"]: one["id"] for one in office.every("/reviews")}.get, jobs)
    claims = [{"inquiry_id": "Q-4", "total": "80.00", "evidence": [{"field": "total", "source": "body"}]}]
    claims[0]["evidence"][0] |= {"page": 1, "quote": "EUR 80.00"}
    claims[0] |= dict.fromkeys(("currency", "principal", "iban", "as_of"))
    office.post(f"/reviews/{question}/resolve", {"decision": "ignore"})
    office.post(f"/reviews/{taught}/resolve", {"decision": "book", "claims": claims})
    url = "https://publisher.example/news"
    form = {"files": {"file": b"A line of text"}, "data": {"schema": SCHEMA}}
    return {
        "job_id": booked,
        "job_id documents": office.request("POST", "/documents", **form).json()["job_id"],
        "job_id reschedule": (waiting := office.post("/articles", {"url": url})["job_id"]),
        "job_id cancel": waiting,
        "review_id": review,
        "review_id undo": taught,
        "task_id": office.every("/tasks")[0]["id"],
        "fact_id": office.every("/learned")[0]["id"],
        "booking_id": office.get("/claims/Q-1/bookings")[0]["id"],
        "user_id": office.post("/users", {"name": "other", "password": PASSWORD})["id"],
        "token_id": office.post("/tokens", {"name": "other", "scopes": ["read"]})["id"],
        "name images": "page-0-1",
        "kind kinds": "reply",
        "kind resolve": "claim_statement",
        "domain": "publisher.example",
        "url": url,
        "claims": claims,
        "body_text": statement_text(),
        **dict.fromkeys(("client", "confirm"), IMKE),
        **dict.fromkeys(("password", "current"), PASSWORD),
        **dict.fromkeys(("name", "why", "q", "creditor_name"), "halden"),
        "inquiry_id": "Q-1",
        "total": "12.50",
        "decision": "book",
        "role": "caseworker",
        "priority": 1,
        "scopes": ["read"],
        "ticket_id": "1",
    }


def sound_value(known, name, path):
    special = (value for key, value in known.items() if key in (f"{name} {part}" for part in path.split("/")))
    return next(special, known.get(name))


@dataclass(frozen=True)
class Call:
    method: str
    template: str
    path: dict = field(default_factory=dict)
    query: dict = field(default_factory=dict)
    header: dict = field(default_factory=dict)
    body: object = None
    media_type: str = _JSON

    def __str__(self):
        return f"{self.method} {self.url} {self.header or ''} {self.content or ''}"[:400]

    @property
    def url(self):
        path = self.template.format(**{name: quote(_bytes(one), safe="") for name, one in self.path.items()})
        query = urlencode({name: _bytes(one) for name, one in self.query.items() if one is not None})
        return f"{path}?{query}".removesuffix("?")

    @property
    def content(self):
        if self.body is None or isinstance(self.body, bytes):
            return self.body
        if self.media_type == _JSON:
            return _json(self.body).encode()
        if "urlencoded" in self.media_type:
            return urlencode({name: _bytes(one) for name, one in self.body.items()}).encode()
        form = self.body
        parts = [b'name="file"; filename="%s"\r\n\r\n%s' % (_bytes(form["filename"]), _bytes(form["file"]))]
        parts += [b'name="schema"\r\n\r\n' + _bytes(form["schema"])] if "schema" in form else []
        return (
            b"".join(b"--b\r\nContent-Disposition: form-data; %s\r\n" % one for one in parts) + b"--b--\r\n"
        )

    def send(self, client, headers):
        own = {name: _bytes(one).strip()[:2000] for name, one in self.header.items() if one is not None}
        own = {name: bytes(byte for byte in one if byte >= 32 and byte != 127) for name, one in own.items()}
        own = {"content-type": self.media_type} | zendesk_headers(self.content or b"") | headers | own
        return client.request(
            self.method, self.url, content=self.content, headers=own, follow_redirects=False
        )

    def spoilt(self, values):
        for place in ("path", "query", "header", "body"):
            for value in values:
                for changed in _with_one(getattr(self, place), value):
                    yield replace(self, **{place: changed})


def calls(description, known):
    for template, operations in description["paths"].items():
        for method, operation in operations.items():
            call = Call(method.upper(), template)
            for one in operation.get("parameters", ()):
                sound = sound_value(known, one["name"], template) if one.get("required") else None
                getattr(call, one["in"])[one["name"]] = sound
            bodies = operation.get("requestBody", {}).get("content", {})
            yield from (_with_body(call, *one, description, known) for one in bodies.items())
            yield from () if bodies else (call,)


def _with_body(call, media_type, described, description, known):
    schema = described["schema"].get("anyOf", [described["schema"]])[0]
    if "$ref" in schema:
        schema = description["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
    file = _SOUND_FILES.get(call.template, b"id,client_name\nQ-9,Ada Brandt\n")
    if media_type.startswith("multipart/"):
        form = {"file": file, "filename": "a.txt"} | (
            {"schema": SCHEMA} if "schema" in schema["properties"] else {}
        )
        return replace(call, body=form, media_type=f"{media_type}; boundary=b")
    if schema["type"] == "object":
        body = {name: sound_value(known, name, call.template) for name in schema["properties"]}
    else:
        body = [an_inquiry(9, amount="1.00", sent_at="2026-01-02")] if media_type == _JSON else file
    return replace(call, body=body, media_type=media_type)


def _with_one(node, value):
    """Each copy of `node` in which one member, at any depth, is `value`."""
    members = node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ()
    for key, member in members:
        for new in (value, *_with_one(member, value)):
            yield node | {key: new} if isinstance(node, dict) else [*node[:key], new, *node[key + 1 :]]


def _bytes(value):
    return value if isinstance(value, bytes) else str(value).encode(errors="surrogatepass")


def _json(node):
    """A member that is None is left out, and so has its default."""
    if isinstance(node, dict):
        members = (f"{json.dumps(name)}: {_json(one)}" for name, one in node.items() if one is not None)
        return f"{{{', '.join(members)}}}"
    if isinstance(node, list):
        return f"[{', '.join(map(_json, node))}]"
    return node if isinstance(node, Raw) else json.dumps(node)
