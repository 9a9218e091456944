"""A real Dovecot on loopback, unprivileged, with its own certificate and an OAuth2 provider beside it."""

import grp
import imaplib
import json
import pwd
import shutil
import socket
import subprocess
import tempfile
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl
from uuid import uuid4

from app.local.accounts import server_account
from app.local.daemon import Daemon
from tests.support.loopback_daemon import free_port

DOVECOT = Path("/usr/sbin/dovecot")
IS_INSTALLED = Path("/usr/lib/dovecot/imap").exists()
PASSWORDS = {"office": 'pass "word\\', "buero": "Schlüssel"}

# In the words of Dovecot 2.3.
_CONFIG = """
base_dir = {folder}/run
state_dir = {folder}/state
log_path = /dev/stderr
protocols = imap
listen = 127.0.0.1
default_internal_user = {user}
default_internal_group = {group}
default_login_user = {user}
first_valid_uid = 1
ssl_cert = <{folder}/certificate.pem
ssl_key = <{folder}/key.pem
auth_mechanisms = plain xoauth2
auth_failure_delay = 0
mail_location = maildir:{folder}/mail/%u
mail_fsync = never
passdb {{
  driver = oauth2
  mechanisms = xoauth2
  args = {folder}/oauth2.conf
}}
passdb {{
  driver = passwd-file
  mechanisms = plain
  args = {folder}/users
}}
userdb {{
  driver = static
  args = uid={uid} gid={gid} home={folder}/mail/%u allow_all_users=yes
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {port}
  }}
  inet_listener imaps {{
    port = {tls_port}
  }}
}}
"""


class Provider(ThreadingHTTPServer):
    """Grants tokens, and tells Dovecot whether one is valid. Each refresh token works once."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Endpoints)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.valid = set()
        self.grants = []
        self.lifetime = 3600
        self.refresh_token = "first"

    def grant(self, form):
        if (form.get("client_id"), form.get("client_secret")) != ("sortroom", "client-secret"):
            return 401, {"error": "invalid_client"}
        more = {}
        if form["grant_type"] == "refresh_token":
            if form["refresh_token"] != self.refresh_token:
                return 400, {"error": "invalid_grant"}
            more["refresh_token"] = self.refresh_token = uuid4().hex
        self.grants.append(form["grant_type"])
        self.valid.add(token := uuid4().hex)
        return 200, {"access_token": token, "expires_in": self.lifetime, **more}

    def introspect(self, form):
        return 200, {"active": "true" if form["token"] in self.valid else "false", "username": "office"}


class _Endpoints(BaseHTTPRequestHandler):
    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        status, answer = (self.server.grant if self.path == "/token" else self.server.introspect)(form)
        body = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Dovecot:
    def __enter__(self):
        # Not pytest's folder, which is closed to other users and too deep for a socket.
        self.folder = Path(tempfile.mkdtemp(prefix="dovecot-", dir="/tmp"))
        self.certificate = self.folder / "certificate.pem"
        self.port, self.tls_port = free_port(), free_port()
        self.provider = Provider()
        threading.Thread(target=self.provider.serve_forever, args=(0.02,), daemon=True).start()
        self._account = server_account()
        self._configure()
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        self.provider.shutdown()
        self.provider.server_close()
        print(self._daemon.last_words())  # shown when a test fails
        shutil.rmtree(self.folder, ignore_errors=True)

    def start(self):
        command = [DOVECOT, "-F", "-c", self.folder / "dovecot.conf"]
        self._daemon = Daemon(command, self.folder / "dovecot.log", account=self._account)
        assert self._daemon.wait_until(self._greets, 30), self._daemon.last_words()

    def stop(self):
        self._daemon.stop()

    @contextmanager
    def person(self, folder="INBOX"):
        """Somebody's mail program, with the folder open."""
        with imaplib.IMAP4("127.0.0.1", self.port, timeout=30) as imap:
            imap.login("office", PASSWORDS["office"])
            imap.create(folder)
            imap.select(folder)
            yield imap

    def deliver(self, *mails, folder="INBOX", flags=None, arrived=None):
        with self.person(folder) as imap:
            for mail in mails:
                assert imap.append(folder, flags, arrived, mail)[0] == "OK"

    def files(self):
        """The inbox on disk. A file's name ends in its flags."""
        return sorted((self.folder / "mail/office").glob("[cn][ue][rw]/*"))

    def renumber(self):
        """What a restore from a backup does: a new UIDVALIDITY, and UIDs from 1."""
        self.stop()
        for index in (self.folder / "mail/office").glob("dovecot[.-]*"):
            if "uidvalidity" not in index.name:
                index.unlink()
        self.start()

    def _greets(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port), timeout=5) as client:
            return client.recv(4) == b"* OK"
        return False

    def _configure(self):
        request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=dovecot"
        files = "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out certificate.pem"
        subprocess.run(f"{request} {files}".split(), cwd=self.folder, check=True, capture_output=True)
        uid, gid = self._account.uid, self._account.gid
        names = {"user": pwd.getpwuid(uid).pw_name, "group": grp.getgrgid(gid).gr_name}
        (self.folder / "dovecot.conf").write_text(_CONFIG.format(**vars(self), **names, uid=uid, gid=gid))
        (self.folder / "users").write_text(
            "".join(f"{user}:{{PLAIN}}{password}\n" for user, password in PASSWORDS.items()), "utf-8"
        )
        (self.folder / "oauth2.conf").write_text(
            f"introspection_mode = post\nintrospection_url = {self.provider.url}/introspect\n"
            "username_attribute = username\nactive_attribute = active\nactive_value = true\n"
        )
        self._account.take(self.folder)
