import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from standardwebhooks import Webhook

from tests.support.office import SECRET
from tests.support.smtp_server import free_port


class CallbackServer:
    """Verifies what it is sent, and keeps it in `calls` with its id. Answers with each of `answers` first."""

    def __init__(self):
        self.port = free_port()
        self.calls = []
        self.answers = []
        self.may_answer = threading.Event()
        self.may_answer.set()
        self.settings = {"callback_url": f"http://127.0.0.1:{self.port}/booked", "callback_secret": SECRET}

    def start(self):
        owner = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["content-length"]))
                owner.calls.append(
                    (self.headers["webhook-id"], Webhook(SECRET).verify(body, dict(self.headers)))
                )
                owner.may_answer.wait()
                status, headers = owner.answers.pop(0) if owner.answers else (204, {})
                with suppress(OSError):
                    self.send_response(status)
                    for name, value in headers.items():
                        self.send_header(name, value)
                    self.end_headers()

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self):
        self.may_answer.set()
        self._server.shutdown()
        self._server.server_close()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
