"""Stands between Sortroom and a test's PostgreSQL, and can stop passing bytes on without hanging up."""

import socket
import threading
from contextlib import suppress

import sqlalchemy as sa


class DatabaseProxy:
    def __init__(self, url):
        target = sa.make_url(url)
        self._path = f"{target.query['host']}/.s.PGSQL.{target.query['port']}"
        self._listener = socket.create_server(("127.0.0.1", 0))
        port = self._listener.getsockname()[1]
        self.url = f"postgresql://{target.username}@127.0.0.1:{port}/{target.database}?sslmode=disable"
        self.requests = []  # The first bytes that a client has sent in each round trip.
        self._sockets, self._silent = [], set()

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        for one in (self._listener, *self._sockets):
            with suppress(OSError), one:
                one.shutdown(socket.SHUT_RDWR)

    def silence_open_connections(self):
        self._silent = set(self._sockets)

    def _accept(self):
        with suppress(OSError):
            while True:
                client, server = self._listener.accept()[0], socket.socket(socket.AF_UNIX)
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
                if server.connect_ex(self._path):  # PostgreSQL is restarting.
                    client.close()
                    continue
                self._sockets += [client, server]
                last_speaker = [server]
                for ends in ((client, server), (server, client)):
                    threading.Thread(target=self._pass_on, args=(*ends, last_speaker), daemon=True).start()

    def _pass_on(self, source, sink, last_speaker):
        with suppress(OSError):
            while data := source.recv(65536):
                if source.family == socket.AF_INET and last_speaker[0] is sink:
                    self.requests.append(data[:200])
                last_speaker[0] = source
                if source not in self._silent:
                    sink.sendall(data)
            if source not in self._silent:
                sink.shutdown(socket.SHUT_WR)
