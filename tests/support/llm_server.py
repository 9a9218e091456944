"""A loopback server for the real Anthropic and OpenAI SDKs, which limits and refuses as each provider does.

It follows the providers' documentation and was never compared with the live services.
"""

import json
import math
import re
import threading
import time
import zlib
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.llm_providers import Anthropic, OpenAI
from tests.support.llm_schemas import emptiest

KEY = "key-for-the-tests"
IMAGE_TOKENS = 1500
FAULTS = {"request_timeout": 408, "conflict": 409, "server_error": 500}
PROXY_PAGES = {"html_502": 502, "html_200": 200}
BAD_ANSWERS = {"misfit": '{"unasked": 1}', "not_json": "Certainly! Here is the answer."}


@dataclass
class Call:
    body: dict = field(repr=False)
    text: str
    instructions: str = field(default="", repr=False)
    schema: dict | None = field(default=None, repr=False)
    images: list = field(default_factory=list, repr=False)
    max_output_tokens: int | None = None
    inputs: list | None = field(default=None, repr=False)  # of a call for embeddings
    time: float = 0  # of arrival, on the monotonic clock
    status: int | None = None  # None while it runs, and if it got no answer
    outcome: str | None = None  # a name that `script` takes, or "invalid"
    tokens: int = 0  # charged to the budget: for Anthropic, to that of input
    output_tokens: int = 0

    @property
    def input_tokens(self):
        schema = json.dumps(self.schema) if self.schema else ""
        return math.ceil(len(self.instructions + self.text + schema) / 4) + IMAGE_TOKENS * len(self.images)


class Bucket:
    """Starts full and refills continuously."""

    def __init__(self, per_minute, size):
        self.per_minute, self.size = per_minute, size
        self._level, self._at = size, time.monotonic()

    @property
    def level(self):
        return min(self.size, self._level + (time.monotonic() - self._at) * self.per_minute / 60)

    def seconds_until(self, amount):
        return max(0, amount - self.level) * 60 / self.per_minute

    def take(self, amount):
        self._level, self._at = self.level - amount, time.monotonic()


class LlmServer:
    """Keeps what it is asked in `calls`, and answers with `answer(call)` or, for embeddings, `embed(text)`.

    A token is four characters. Requests are paced by the second, and tokens by the minute.
    `script` queues outcomes for the next calls, one each:

    | | both | Anthropic only | OpenAI only |
    | too fast | rate_limit (with `retry_after` seconds) | | slow_down, throttled (with none) |
    | passing fault | request_timeout, conflict, server_error, overloaded, dropped | | |
    | no money | no_money, low_credit, spend_limit | payment_required | project_spend_limit, usage_limit |
    | bad key or model | bad_key, forbidden, bad_model | | |
    | too long | too_long, over_budget | body_too_large, grammar_too_large | |
    | stops short | refusal, cut_off | context_window, schema_enforcement_failed | content_filter |
    | nonsense | html_502, html_200, misfit, not_json | | |
    | answers | ok, hang (sets `hanging`, and answers after `release()`) | | |
    """

    def __init__(self, provider, *, rpm=None, tpm=None):
        self.provider = provider
        self.rpm, self.tpm = rpm or 600_000, tpm or 1_000_000_000
        self.calls = []
        self.answer = lambda call: emptiest(call.schema or {})
        self.embed = bag_of_words
        self.retry_after = 1
        self.hanging = threading.Event()
        self._released = threading.Event()
        self._api = {"anthropic": Anthropic, "openai": OpenAI}[provider]()
        self._api.errors |= {name: self._api.error(code, name, "api_error") for name, code in FAULTS.items()}
        self.buckets = {name: Bucket(self.tpm, self.tpm) for name in self._api.token_buckets}
        self.buckets["requests"] = Bucket(self.rpm, max(1, self.rpm / 60))
        self._script = deque()
        self._lock = threading.Lock()

    @property
    def settings(self):
        return {
            "llm_provider": self.provider,
            "llm_model": self._api.model,
            f"{self.provider}_api_key": KEY,
            f"{self.provider}_base_url": f"http://127.0.0.1:{self._http.server_port}{self._api.base_path}",
            "llm_rate_limit_rpm": self.rpm,
            "llm_rate_limit_tpm": self.tpm,
        }

    def script(self, *names):
        known = {*self._api.errors, *self._api.stops, *PROXY_PAGES, *BAD_ANSWERS, "dropped", "hang", "ok"}
        assert known.issuperset(names), f"{self.provider} has only these outcomes: {sorted(known)}"
        self._script.extend(names)

    def release(self):
        self._released.set()

    def __enter__(self):
        self._http = _Http(("127.0.0.1", 0), _Handler)
        self._http.llm = self
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.release()
        self._http.shutdown()
        self._http.server_close()

    def get(self, path, headers):
        if not _has_key(headers):
            return self._api.errors["bad_key"]
        model = self._api.describe(self._api.model)
        found = {"/v1/models": {"data": [model], "has_more": False}, f"/v1/models/{model['id']}": model}
        return (200, found[path]) if path in found else self._api.errors["bad_model"]

    def post(self, path, headers, body):
        """Status, body and headers. With no status, the connection is to be dropped."""
        if path == self._api.chat_path:
            call = Call(body, **self._api.read(body))
        elif path == "/v1/embeddings" and self.provider == "openai":
            inputs = [body["input"]] if isinstance(body["input"], str) else body["input"]
            call = Call(body, "\n".join(inputs), inputs=inputs)
        else:
            return self._api.error(404, f"No route for {path}")
        faults = "; ".join(self._api.faults(call))
        with self._lock:
            call.time = time.monotonic()
            if not _has_key(headers):
                call.outcome, wait = "bad_key", 0
            else:
                call.outcome, wait = ("invalid", 0) if faults else self._admit(call)
            self.calls.append(call)
        call.status, answer = self._api.error(400, faults) if call.outcome == "invalid" else self._run(call)
        retry = {"retry-after": math.ceil(wait)} if call.outcome in self._api.retry_after_on else {}
        return call.status, answer, retry | self._limit_headers()

    def _admit(self, call):
        """The call's outcome, and the seconds to wait if that is a rate limit."""
        costs = self._api.charged_before(call)
        tokens = max(costs.values())
        if tokens > self.tpm:
            return "over_budget", 60
        costs["requests"] = 1
        if wait := max(self.buckets[name].seconds_until(cost) for name, cost in costs.items()):
            if self.provider == "openai":  # where a refused request counts too
                self.buckets["requests"].take(min(1, self.buckets["requests"].level))
            return "rate_limit", wait
        outcome = self._script.popleft() if self._script else "ok"
        if self.provider == "openai" or outcome not in self._api.errors:
            call.tokens = tokens
            for name, cost in costs.items():
                self.buckets[name].take(cost)
        return outcome, self.retry_after

    def _run(self, call):
        if call.outcome in self._api.errors:
            return self._api.errors[call.outcome]
        if call.outcome in PROXY_PAGES:
            return PROXY_PAGES[call.outcome], "<html><body><h1>The gateway has a problem</h1></body></html>"
        if call.outcome == "dropped":
            return None, None
        if call.outcome == "hang":
            self.hanging.set()
            self._released.wait()
        return 200, self._complete(call) if call.inputs is None else self._embeddings(call)

    def _complete(self, call):
        text = BAD_ANSWERS.get(call.outcome) or json.dumps(self.answer(call))
        if call.outcome in self._api.stops:
            text = "I cannot help with that." if call.outcome == "refusal" else text[: len(text) // 2]
        elif call.max_output_tokens and len(text) > 4 * call.max_output_tokens:
            text, call.outcome = text[: 4 * call.max_output_tokens], "cut_off"
        call.output_tokens = math.ceil(len(text) / 4)
        with self._lock:
            for name, cost in self._api.charged_after(call).items():
                self.buckets[name].take(cost)
        return self._api.answer(call, text, call.outcome)

    def _embeddings(self, call):
        data = [
            {"object": "embedding", "index": index, "embedding": self.embed(text)}
            for index, text in enumerate(call.inputs)
        ]
        usage = {"prompt_tokens": call.input_tokens, "total_tokens": call.input_tokens}
        return {"object": "list", "model": call.body["model"], "data": data, "usage": usage}

    def _limit_headers(self):
        headers = {}
        for name, bucket in self.buckets.items():
            remaining, full_in = max(0, int(bucket.level)), bucket.seconds_until(bucket.size)
            headers |= self._api.limit_headers(name, bucket.per_minute, remaining, full_in)
        return headers


def bag_of_words(text, dimensions=256):
    """A unit vector that is near those of texts with the same words."""
    vector = [0.0] * dimensions
    for word in re.findall(r"\w+", text.lower()) or [""]:
        vector[zlib.crc32(word.encode()) % dimensions] += 1
    length = math.hypot(*vector)
    return [part / length for part in vector]


def _has_key(headers):
    return headers.get("authorization") == f"Bearer {KEY}" or headers.get("x-api-key") == KEY


class _Http(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError, json.JSONDecodeError):  # a worker may be killed in mid-request
            super().handle()

    def do_GET(self):
        self._send(*self.server.llm.get(self.path.partition("?")[0], self.headers))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self._send(*self.server.llm.post(self.path, self.headers, body))

    def _send(self, status, body, headers=None):
        if status is None:
            self.close_connection = True
            return
        kind, text = ("text/html", body) if isinstance(body, str) else ("application/json", json.dumps(body))
        self.send_response(status)
        for name, value in {"content-type": kind, "content-length": len(text), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass
