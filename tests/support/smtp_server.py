import asyncio
import socket
from email import message_from_bytes, policy

from aiosmtpd.controller import Controller


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class SmtpServer:
    """Keeps what it is sent in `mails`. Answers with each of `refusals` first."""

    def __init__(self, **options):
        self.port = free_port()
        self.mails = []
        self.envelopes = []
        self.refusals = []
        self.refused_addresses = {}
        self.after_taking = lambda: None
        self.is_hung = False
        self._options = options
        self._controller = None

    @property
    def settings(self):
        return {
            "smtp_host": "127.0.0.1",
            "smtp_port": self.port,
            "smtp_tls": "off",
            "admin_email": "admin@office.example",
        }

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.refused_addresses:
            return self.refused_addresses[address]
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        while self.is_hung:
            await asyncio.sleep(0.05)
        if self.refusals:
            return self.refusals.pop(0)
        self.mails.append(message_from_bytes(envelope.content, policy=policy.default))
        self.envelopes.append(envelope)
        return await asyncio.to_thread(self.after_taking) or "250 OK"

    @property
    def letters(self):
        """Without Sortroom's notices to the office."""
        return [mail for mail in self.mails if not mail["Auto-Submitted"]]

    def start(self):
        self._controller = Controller(
            self, hostname="127.0.0.1", port=self.port, ready_timeout=30, **self._options
        )
        self._controller.start()

    def stop(self):
        if self._controller:
            self._controller.stop()
            self._controller = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
