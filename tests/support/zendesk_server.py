"""A loopback Zendesk with the quirks that its documentation and its users report.

It was never compared with a live account.
"""

import base64
import json
import re
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qsl, urlsplit
from uuid import uuid4

US, AGENT, CREDITOR, REQUESTER = 1, 2, 3, 4
USERS = {
    US: {"role": "admin", "name": "Sortroom", "email": "sortroom@office.example"},
    AGENT: {"role": "agent", "name": "Adviser", "email": "adviser@office.example"},
    CREDITOR: {"role": "end-user", "name": "Halden Energy", "email": "accounts@halden-energy.example"},
    REQUESTER: {"role": "end-user", "name": "Post room", "email": "post@office.example"},
}
CLIENT_ID, CLIENT_SECRET, API_TOKEN = "sortroom", "client-secret", "api-token"
_BASIC = "Basic " + base64.b64encode(f"{USERS[US]['email']}/token:{API_TOKEN}".encode()).decode()
_CLOSED = {"status": [{"description": "Status: closed prevents ticket update"}]}


@dataclass
class Call:
    method: str
    path: str
    query: dict
    headers: object
    body: dict | None


class Loopback:
    """Keeps its `calls`, and answers each with `answer(call)`: a status, a body and headers.

    The body is JSON, bytes, or chunks of no stated length. With no answer, the connection is dropped.
    """

    def __init__(self, answer=None, tls=None):
        self.calls = []
        self.answer = answer or self.answer
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.owner = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def serve(self):
        url, sent = urlsplit(self.path), self.rfile.read(int(self.headers.get("content-length", 0)))
        body = json.loads(sent) if sent and not url.path.endswith("/uploads") else sent
        call = Call(self.command, url.path, dict(parse_qsl(url.query)), self.headers, body)
        self.server.owner.calls.append(call)
        if not (answer := self.server.owner.answer(call)):
            return
        status, body, headers = (*answer, {})[:3]
        body = json.dumps(body).encode() if isinstance(body, dict) else body
        if isinstance(body, bytes):
            headers, body = {"Content-Length": len(body)} | headers, [body]
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.writelines(body)

    do_GET = do_PUT = do_POST = serve

    def log_message(self, *_):
        pass


@dataclass
class Ticket:
    id: int
    subject: str = "Your letter"
    status: str = "open"
    tags: list = field(default_factory=list)
    changes: int = 0
    comments: list = field(default_factory=list)
    side_events: list = field(default_factory=list)
    external_id: str | None = None
    requester: dict | None = None

    @property
    def updated_at(self):
        return _iso(1_770_000_000 + self.changes)

    @property
    def notes(self):
        return [comment for comment in self.comments if comment["author_id"] == US]


def _iso(seconds):
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"


class ZendeskServer(Loopback):
    """`fail` queues answers for the next calls that match. `after_note` runs before a note is answered."""

    def __init__(self):
        super().__init__()
        self.tickets, self.attachments, self.tokens = {}, {}, {}
        self.is_down, self.has_side_conversations = False, True
        self.token_seconds, self.export_page = 1800, 1000
        self.after_note = lambda: True
        self.uploads = {}
        self.storage = Loopback(lambda call: (200, self._contents[call.path[1:]]))
        self._contents, self._faults, self._export, self._ids = {}, [], [], count(1000)

    def __enter__(self):
        self.storage.__enter__()
        return super().__enter__()

    def __exit__(self, *_):
        self.storage.__exit__()
        super().__exit__()

    @property
    def settings(self):
        return {
            "zendesk_url": self.url,
            "zendesk_client_id": CLIENT_ID,
            "zendesk_client_secret": CLIENT_SECRET,
        }

    def ticket(self, **fields):
        """A new one, which begins with the office's letter."""
        ticket = Ticket(next(self._ids), **fields)
        self.tickets[ticket.id] = ticket
        self.comment(ticket, "Please tell us the balance. We believe it to be EUR 900.00.", author=AGENT)
        return ticket

    def comment(self, ticket, text, *, author=CREDITOR, age=120, flags=(), **fields):
        """Returns what a trigger with ids only would send."""
        at = int(time.time()) - age
        comment = (
            {
                "id": next(self._ids),
                "type": "Comment",
                "author_id": author,
                "public": False,  # as from anyone who is neither requester nor CC
                "body": text.encode()[:65_536].decode(errors="ignore"),
                "attachments": [],
                "via": {"channel": "email", "source": {"from": {}}},
                "metadata": {"flags": list(flags), "system": {"ip_address": "203.0.113.9"}},
                "created_at": _iso(at),
            }
            | fields
        )
        ticket.comments.append(comment)
        ticket.changes += 1
        children = [{"event_type": "Change"}, comment | {"event_type": "Comment"}]
        self._export.append({"ticket_id": ticket.id, "timestamp": at, "child_events": children})
        return {"kind": "comment", "ticket_id": str(ticket.id), "comment_id": str(comment["id"])}

    def side_reply(self, ticket, text, *, author=CREDITOR, age=120, kind="reply"):
        at, sender = int(time.time()) - age, {"user_id": author, "email": USERS[author]["email"]}
        event = {"id": str(uuid4()), "type": kind, "ticket_id": ticket.id, "actor": sender, "timestamp": at}
        message = {"subject": "Re: the account", "body": text, "from": sender}
        ticket.side_events.append(event | {"created_at": _iso(at), "message": message})
        return {"kind": "side_conversation", "ticket_id": str(ticket.id)}

    def attachment(self, name, content, **fields):
        number = next(self._ids)
        self._contents[f"secret{number}"] = content
        self.attachments[number] = {
            "id": number,
            "file_name": name,
            "size": len(content),
            "content_url": f"{self.url}/attachments/token/secret{number}/?name=file",
            "malware_scan_result": "malware_not_found",
        } | fields
        return self.attachments[number]

    def fail(self, pattern, *answers):
        self._faults += [(pattern, answer) for answer in answers]

    def called(self, pattern):
        return [call for call in self.calls if re.search(pattern, f"{call.method} {call.path}")]

    def answer(self, call):
        if self.is_down:
            return 503, b"<html>Maintenance</html>"
        for fault in self._faults:
            if re.search(fault[0], f"{call.method} {call.path}"):
                self._faults.remove(fault)
                return fault[1](call) if callable(fault[1]) else fault[1]
        if call.path == "/oauth/tokens":
            return self._grant(call.body)
        offered = call.headers.get("Authorization", "")
        scope, ends_at = self.tokens.get(offered.removeprefix("Bearer "), ("read tickets:write", 0))
        if offered != _BASIC and ends_at < time.time():
            is_anonymous = call.path.endswith("/me") and not offered.startswith("Bearer")
            return (200, {"user": {"id": None}}) if is_anonymous else (401, {"error": "invalid_token"})
        if "," in scope:
            return 403, {"error": {"title": "Forbidden"}}
        try:
            return self._route(call)
        except KeyError:
            return 404, {"error": "RecordNotFound"}

    def _grant(self, body):
        given = [body[name] for name in ("grant_type", "client_id", "client_secret")]
        if given != ["client_credentials", CLIENT_ID, CLIENT_SECRET]:
            return 401, {"error": "invalid_client"}
        token = uuid4().hex
        self.tokens[token] = body["scope"], time.time() + self.token_seconds
        return 201, {"access_token": token, "expires_in": self.token_seconds}

    def _route(self, call):
        match call.method, *call.path.removeprefix("/api/v2").strip("/").split("/"):
            case "GET", "users", user:
                number = US if user == "me" else int(user)
                return 200, {"user": {"id": number} | USERS[number]}
            case "GET", "attachments", "token", token:
                return 302, b"", {"Location": f"{self.storage.url}/{token}"}
            case "GET", "attachments", number:
                return 200, {"attachment": self.attachments[int(number)]}
            case "POST", "uploads":
                self.uploads[token := uuid4().hex] = call.query["filename"], call.body
                return 201, {"upload": {"token": token}}
            case "GET", "tickets":
                wanted = (
                    one for one in self.tickets.values() if one.external_id == call.query["external_id"]
                )
                return 200, {"tickets": [{"id": one.id, "external_id": one.external_id} for one in wanted]}
            case "POST", "tickets":
                return self._create(call.body["ticket"])
            case "GET", "incremental", "ticket_events":
                return self._exported("ticket_events", self._export, call)
            case "GET", "tickets", "side_conversations", "events":
                events = [event for ticket in self.tickets.values() for event in ticket.side_events]
                return self._exported("events", events, call) if self.has_side_conversations else (403, b"No")
            case method, "tickets", number, *rest:
                return self._on_ticket(self.tickets[int(number)], method, rest, call)
        return 404, {"error": "InvalidEndpoint"}

    def _create(self, new):
        """Without a submitter, the requester is the first comment's author."""
        ticket = Ticket(
            next(self._ids), **{name: new[name] for name in ("subject", "tags", "external_id", "requester")}
        )
        self.tickets[ticket.id], comment = ticket, new["comment"]
        text = re.sub(r"\{\{.*?\}\}", "EXPANDED", comment["html_body"])
        files = [self.attachment(*self.uploads.pop(token)) for token in comment["uploads"]]
        self.comment(
            ticket,
            text,
            author=new.get("submitter_id", CREDITOR),
            public=comment["public"],
            attachments=files,
        )
        return self.after_note() and (201, {"ticket": {"id": ticket.id}})

    def _on_ticket(self, ticket, method, rest, call):
        if method != "GET" and ticket.status == "closed":
            return 422, {"error": "RecordInvalid", "details": _CLOSED}
        match method, *rest:
            case ["GET"]:
                shown = ("id", "subject", "status", "tags", "updated_at")
                return 200, {"ticket": {name: getattr(ticket, name) for name in shown}}
            case "GET", "comments":
                return 200, _page_of_comments(ticket, call.query)
            case "GET", "side_conversations":
                return 200, {"side_conversations": [{"id": "thread"}] * bool(ticket.side_events)}
            case "GET", "side_conversations", _, "events":
                page = int(call.query.get("page", 0))
                more = (
                    f"{self.url}{call.path}?page={page + 1}" if ticket.side_events[page * 2 + 2 :] else None
                )
                return 200, {"events": ticket.side_events[page * 2 :][:2], "next_page": more}
            case "PUT" | "POST", "tags":
                ticket.tags = [*ticket.tags * (method == "PUT"), *call.body["tags"]]
                ticket.changes += 1
                return 200, {"tags": ticket.tags}
            case ["PUT"]:
                return self._update(ticket, call.body["ticket"])
        return 404, {"error": "InvalidEndpoint"}

    def _update(self, ticket, change):
        if change.get("safe_update") and change["updated_stamp"] != ticket.updated_at:
            return 409, {"error": "UpdateConflict"}
        ticket.tags = change.get("tags", ticket.tags)
        text = re.sub(r"\{\{.*?\}\}", "EXPANDED", change["comment"]["body"])
        self.comment(ticket, text, author=US, public=change["comment"].get("public", True))
        return self.after_note() and (200, {"ticket": {"id": ticket.id}})

    def _exported(self, name, events, call):
        start, latest = int(call.query["start_time"]), time.time() - 60
        if start > latest:
            return 422, {"error": "InvalidValue", "description": "StartTimeTooRecent"}
        due = sorted(
            (one for one in events if start <= one["timestamp"] <= latest), key=lambda one: one["timestamp"]
        )
        page = due[: self.export_page]
        if name == "ticket_events" and call.query.get("include") != "comment_events":
            page = [event | {"child_events": []} for event in page]
        end = page[-1]["timestamp"] if page else None
        more = end and f"{self.url}{call.path}?start_time={end}"
        return 200, {name: page, "end_time": end, "next_page": more, "end_of_stream": len(due) == len(page)}


def _page_of_comments(ticket, query):
    comments = ticket.comments[:: -1 if query.get("sort") == "-created_at" else 1]
    start = int(query.get("page[after]", 0))
    end = start + min(int(query.get("page[size]", 100)), 100)
    with_inline = query.get("include_inline_images") == "true"
    page = [
        comment
        | {"attachments": [one for one in comment["attachments"] if with_inline or not one.get("inline")]}
        for comment in comments[start:end]
    ]
    return {"comments": page, "meta": {"has_more": end < len(comments), "after_cursor": str(end)}}
