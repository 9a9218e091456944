"""The little of IMAP that the mailbox needs. The folder is opened read-only, so nothing in it can change."""

import base64
import imaplib
import re
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date
from typing import Any

from app.errors import Unauthorized, Unavailable
from app.intake.oauth import Tokens
from app.logs import describe
from app.settings import MEGABYTE, Settings

TIMEOUT_SECONDS = 20  # below SHUTDOWN_TIMEOUT's default
CHUNK_BYTES = MEGABYTE
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


class Session:
    """An open folder. Whatever goes wrong with the server is raised as `Unavailable`."""

    def __init__(self, imap: imaplib.IMAP4, folder: str) -> None:
        self._imap = imap
        status, counts = imap.select(_quoted(_utf7(folder)), readonly=True)
        if status != "OK":
            raise Unavailable(f"The mailbox has no folder {folder!r} that can be opened. Check IMAP_FOLDER.")
        self.count = int(counts[-1] or 0)
        self.uid_validity = int(imap.response("UIDVALIDITY")[1][-1] or 0)

    def last_uid(self) -> int:
        return max(self._search("UID *"), default=0)

    def uids(self, after: int, since: date | None = None) -> list[int]:
        arrived = f" SINCE {since.day}-{_MONTHS[since.month - 1]}-{since.year}" if since else ""
        # `7:*` includes the last mail even where its UID is below 7.
        return sorted(uid for uid in self._search(f"UID {after + 1}:*{arrived}") if uid > after)

    def has(self, uid: int) -> bool:
        self._imap.untagged_responses.clear()
        with _translated():
            self._imap.noop()  # until told of a removal, a session may go on listing the mail
        return uid in self._search(f"UID {uid}")

    def chunks(self, uid: int) -> Iterator[bytes]:
        """Goes by what arrives, since the size that Exchange announces is an estimate."""
        offset = 0
        while True:
            chunk = self._fetch(uid, offset)
            offset += len(chunk)
            yield chunk
            if len(chunk) < CHUNK_BYTES:
                return

    def _fetch(self, uid: int, offset: int) -> bytes:
        for item in self._ask("FETCH", str(uid), f"(BODY.PEEK[]<{offset}.{CHUNK_BYTES}>)"):
            # Among the answers may be news of flags that a person has just set.
            if isinstance(item, tuple) and b"BODY[]" in item[0].upper():
                return bytes(item[1])
            if isinstance(item, bytes) and re.search(rb'BODY\[\](<\d+>)? ""', item, re.IGNORECASE):
                return b""
        if offset and self.has(uid):  # past the end of a mail that fills its last chunk
            return b""
        raise Unavailable(
            "The mail server did not hand over a mail that it lists. If that lasts, see its log."
        )

    def _search(self, criteria: str) -> list[int]:
        lines = self._ask("SEARCH", criteria) if self.count else []
        return [int(uid) for line in lines if line for uid in line.split()]

    def _ask(self, command: str, *arguments: str) -> list[Any]:
        with _translated():
            status, answer = self._imap.uid(command, *arguments)
        if status != "OK":
            raise Unavailable(f"The mail server refused a {command}. If that lasts, see its log.")
        return answer


@contextmanager
def opened(settings: Settings, tokens: Tokens) -> Iterator[Session]:
    host, context = str(settings.imap_host), _tls_context(settings)
    with _translated():
        imap = (
            imaplib.IMAP4_SSL(host, settings.imap_port or 993, ssl_context=context, timeout=TIMEOUT_SECONDS)
            if settings.imap_tls == "tls"
            else imaplib.IMAP4(host, settings.imap_port or 143, timeout=TIMEOUT_SECONDS)
        )
    try:
        with _translated():
            if settings.imap_tls == "starttls":
                imap.starttls(context)
            _sign_in(imap, settings, tokens)
            session = Session(imap, settings.imap_folder)
        yield session
        with suppress(OSError, imaplib.IMAP4.error):
            imap.logout()
    finally:
        with suppress(OSError):
            imap.shutdown()


def _tls_context(settings: Settings) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=settings.imap_ca_file)
    except OSError:
        raise Unavailable("IMAP_CA_FILE cannot be read. Point it at a certificate in PEM form.") from None


def _sign_in(imap: imaplib.IMAP4, settings: Settings, tokens: Tokens) -> None:
    user = str(settings.imap_user)
    try:
        if settings.imap_password is None:
            _authenticate(imap, "XOAUTH2", f"user={user}\1auth=Bearer {tokens.current()}\1\1")
        elif (user + (password := settings.imap_password.get_secret_value())).isascii():
            imap.login(_quoted(user), password)
        else:
            _authenticate(imap, "PLAIN", f"\0{user}\0{password}")
    except imaplib.IMAP4.abort:
        raise
    except imaplib.IMAP4.error:
        tokens.forget()
        remedy = (
            "Check IMAP_USER, IMAP_PASSWORD and IMAP_TLS. Microsoft 365 takes only OAuth2."
            if settings.imap_password
            else "Check IMAP_USER and IMAP_OAUTH_SCOPE, and that the application may read this mailbox."
        )
        raise Unauthorized(f"The mail server refused the sign-in. {remedy}") from None


def _authenticate(imap: imaplib.IMAP4, mechanism: str, credentials: str) -> None:
    # A second challenge holds the server's complaint, and wants an empty answer.
    answers = iter([credentials.encode()])
    imap.authenticate(mechanism, lambda _: next(answers, b""))


@contextmanager
def _translated() -> Iterator[None]:
    """Never in the server's own words, which may quote a mail."""
    try:
        yield
    except ssl.SSLCertVerificationError as error:
        raise Unavailable(
            f"The mail server's certificate is not trusted: {error.verify_message.rstrip('.')}. "
            "Check IMAP_HOST, or name the certificate's issuer in IMAP_CA_FILE."
        ) from None
    except (OSError, imaplib.IMAP4.error) as error:
        raise Unavailable(
            f"The mail server does not answer as it should ({describe(error)}). "
            "Check that it runs, and IMAP_HOST, IMAP_PORT and IMAP_TLS."
        ) from None


def _quoted(text: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'


def _utf7(name: str) -> str:
    """IMAP's own spelling of a folder's name (RFC 3501, 5.1.3)."""

    def shifted(run: re.Match[str]) -> str:
        return f"&{base64.b64encode(run[0].encode('utf-16-be'), b'+,').decode().rstrip('=')}-"

    return re.sub(r"[^ -~]+", shifted, name.replace("&", "&-"))
