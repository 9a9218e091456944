"""Send one mail."""

import smtplib
import ssl
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from email.message import EmailMessage
from email.utils import formatdate
from uuid import UUID

from app.jobs.errors import Permanent, Refused, Transient
from app.logs import describe
from app.settings import Settings

TIMEOUT_SECONDS = 10
_PORTS = {"starttls": 587, "tls": 465, "off": 25}


def send(settings: Settings, delivery_id: UUID, to: str, subject: str, text: str) -> None:
    message = EmailMessage()
    message["From"] = settings.smtp_from or settings.admin_email
    message["To"] = to
    message["Subject"] = " ".join(f"[Sortroom] {subject}".split())
    message["Date"] = formatdate()
    message["Message-ID"] = f"<{delivery_id}@sortroom>"  # the same on a repeat, so that mailboxes can drop it
    message["Auto-Submitted"] = "auto-generated"
    message.set_content(text)
    with connection(settings) as server:
        server.send_message(message)


@contextmanager
def connection(settings: Settings) -> Iterator[smtplib.SMTP]:
    """Whatever the server says, an operator can usually put it right, so every error is `Transient`."""
    try:
        with closing(_connect(settings)) as server:
            yield server
            with suppress(OSError):  # the mail is accepted: a rude goodbye must not send it again
                server.quit()
    except smtplib.SMTPAuthenticationError:
        raise Transient("The mail server refused the login. Check SMTP_USER and SMTP_PASSWORD.") from None
    except smtplib.SMTPRecipientsRefused:
        raise Refused("The mail server refused the address. Check ADMIN_EMAIL and OFFICE_EMAIL.") from None
    except smtplib.SMTPResponseException as error:
        raise (Refused if isinstance(error, smtplib.SMTPDataError) else Transient)(
            f"The mail server answered {error.smtp_code}. Check SMTP_FROM, and its log."
        ) from None
    except OSError as error:
        raise Transient(
            f"No mail could be sent ({describe(error)}). Check SMTP_HOST, SMTP_PORT and SMTP_TLS."
        ) from None


def _connect(settings: Settings) -> smtplib.SMTP:
    """A connection that is encrypted and signed in, as the settings ask."""
    if not settings.smtp_host:
        raise Permanent("SMTP_HOST is not set for this worker. Set it, then retry the job.")
    address = (settings.smtp_host, settings.smtp_port or _PORTS[settings.smtp_tls])
    if settings.smtp_tls == "tls":
        server: smtplib.SMTP = smtplib.SMTP_SSL(
            *address, timeout=TIMEOUT_SECONDS, context=ssl.create_default_context()
        )
    else:
        server = smtplib.SMTP(*address, timeout=TIMEOUT_SECONDS)
    try:
        if settings.smtp_tls == "starttls":
            server.starttls(context=ssl.create_default_context())
        if settings.smtp_user and settings.smtp_password:
            server.login(settings.smtp_user, settings.smtp_password.get_secret_value())
    except OSError:
        server.close()
        raise
    return server
