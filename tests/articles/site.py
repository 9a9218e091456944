"""A publisher's site on loopback."""

import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

BEES = """Honey bees keep their hive warm in winter by shivering in a tight cluster.
The queen stays at the centre of the cluster, where the hive is warmest.
Beekeepers leave twenty kilograms of honey in the hive so that the bees do not starve.
Damp is more dangerous to honey bees than frost, so a hive needs an opening for air.
Mites weaken the winter bees, and beekeepers treat the colony against mites in December.
In spring the queen lays eggs again and the colony grows quickly."""

TIDES = """The tides rise twice a day because the moon pulls on the oceans.
Spring tides come when the sun and the moon stand in one line with the earth.
A narrow bay can funnel the water, so that its tides reach sixteen metres.
Sailors read tide tables before they enter a shallow harbour.
Tidal power stations turn the moving water into electricity."""


def a_page(text=BEES, title="Bees in winter", banner="The Country Gazette"):
    paragraphs = "".join(f"<p>{line}</p>" for line in text.splitlines())
    head = f"<head><title>{title} | Gazette</title></head>"
    return (
        f"<html>{head}<body><nav>{banner}</nav><article><h1>{title}</h1>{paragraphs}</article></body></html>"
    )


def a_digest(call):
    """What a model might answer, made of the text that it was sent."""
    title, _, text = call.text.partition("\n\n")
    questions = [{"question": f"Question {n} on {title}?", "answer": f"Answer {n}."} for n in range(4)]
    return {"summary": text[:300], "questions": questions}


class Site:
    """`serve` takes answers in turn and repeats the last: a body, a status, or (status, headers, body)."""

    def __init__(self):
        self.answers, self.visits = {}, []

    def serve(self, path, *answers):
        self.answers[path] = list(answers or [a_page()])
        return f"http://127.0.0.1:{self._http.server_port}{path}"

    def times(self, path):
        return [moment for visited, moment in self.visits if visited == path]

    def __enter__(self):
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.site = self
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.site.visits.append((self.path, time.monotonic()))
        answers = self.server.site.answers.get(self.path, [404])
        answer = answers.pop(0) if len(answers) > 1 else answers[0]
        if not isinstance(answer, tuple):
            answer = (answer, {}, "") if isinstance(answer, int) else (200, {}, answer)
        status, headers, body = answer
        self.send_response(status)
        for name, value in ({"content-type": "text/html"} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(body if isinstance(body, bytes) else body.encode())

    def log_message(self, *_):
        pass
