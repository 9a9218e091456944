"""A mail server on loopback that keeps what it is sent, so that the demo's letters go nowhere."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager
from email import message_from_bytes, policy
from email.message import EmailMessage
from queue import SimpleQueue

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import Envelope


class PostBox:
    def __init__(self) -> None:
        self.letters: SimpleQueue[EmailMessage] = SimpleQueue()
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port: int = free.getsockname()[1]

    async def handle_DATA(self, server: object, session: object, envelope: Envelope) -> str:
        mail = message_from_bytes(envelope.original_content or b"", EmailMessage, policy=policy.default)
        if not mail["Auto-Submitted"]:  # Sortroom's notices to the office are.
            self.letters.put(mail)
        return "250 OK"


@contextmanager
def listening() -> Iterator[PostBox]:
    box = PostBox()
    server = Controller(
        box, hostname="127.0.0.1", port=box.port, ready_timeout=30, server_hostname="localhost"
    )
    server.start()
    try:
        yield box
    finally:
        server.stop()
