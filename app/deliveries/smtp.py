"""Send one mail."""

import re
import smtplib
import ssl
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from email.message import EmailMessage
from email.utils import formatdate
from uuid import UUID

from app.jobs.errors import JobError, Permanent, Refused, Throttled, Transient
from app.logs import describe
from app.settings import Settings

TIMEOUT_SECONDS = 10
LETTER_TIMEOUT_SECONDS = (
    60  # A server may scan the attachment before it answers, and giving up means a repeat.
)
_ENHANCED_STATUS = re.compile(r"\b[45]\.\d{1,3}\.\d{1,3}\b")
# Gmail and Microsoft 365 give these with a permanent code, though they say nothing of the recipient.
_OUR_QUOTA = re.compile(r"\b5\.4\.5\b|SubmissionQuotaExceeded|sending (?:quota|limit)|rate limit", re.I)
_OUR_FAULT = re.compile(
    r"\b5\.7\.60\b|SendAsDenied|relay(?:ing| access)? (?:denied|not)|to relay|sender address|authenticat",
    re.I,
)
_MAY_SEND_AS = "Check that SMTP_USER may send as REPLY_ADDRESS, to addresses outside the office."
_PORTS = {"starttls": 587, "tls": 465, "off": 25}


class Undeliverable(JobError):
    """The server will never take this letter. The message has its code, and none of its words."""


def send_letter(settings: Settings, sender: str, to: str, content: bytes) -> None:
    """Bounces go to `sender`."""
    with connection(settings, LETTER_TIMEOUT_SECONDS) as server:
        try:
            server.sendmail(sender, [to], content)
        except smtplib.SMTPRecipientsRefused as error:
            raise _refusal(settings, *error.recipients[to]) from None
        except smtplib.SMTPDataError as error:
            raise _refusal(settings, error.smtp_code, error.smtp_error) from None
        except smtplib.SMTPSenderRefused as error:
            raise Transient(
                f"The mail server answered {error.smtp_code} to REPLY_ADDRESS. {_MAY_SEND_AS}"
            ) from None


def _refusal(settings: Settings, code: int, said: bytes | str) -> JobError:
    words = said.decode(errors="replace") if isinstance(said, bytes) else said
    status = " ".join([str(code), *_ENHANCED_STATUS.findall(words)[:1]])
    if _OUR_QUOTA.search(words):
        return Throttled(f"waiting for the mail account's own limit ({status})", settings.max_backoff_seconds)
    if _OUR_FAULT.search(words) and not status.endswith(" 5.1.1"):
        return Transient(f"The mail server answered {status}. {_MAY_SEND_AS}")
    if code < 500:
        return Refused(f"The mail server has put the letter off with {status}.")
    return Undeliverable(f"The mail server refused the letter with {status}.")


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
def connection(settings: Settings, timeout: float = TIMEOUT_SECONDS) -> Iterator[smtplib.SMTP]:
    """Whatever the server says, an operator can usually put it right, so every error is `Transient`."""
    try:
        with closing(_connect(settings, timeout)) as server:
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


def _connect(settings: Settings, timeout: float) -> smtplib.SMTP:
    """A connection that is encrypted and signed in, as the settings ask."""
    if not settings.smtp_host:
        raise Permanent("SMTP_HOST is not set for this worker. Set it, then retry the job.")
    address = (settings.smtp_host, settings.smtp_port or _PORTS[settings.smtp_tls])
    if settings.smtp_tls == "tls":
        server: smtplib.SMTP = smtplib.SMTP_SSL(
            *address, timeout=timeout, context=ssl.create_default_context()
        )
    else:
        server = smtplib.SMTP(*address, timeout=timeout)
    try:
        if settings.smtp_tls == "starttls":
            server.starttls(context=ssl.create_default_context())
        if settings.smtp_user and settings.smtp_password:
            server.login(settings.smtp_user, settings.smtp_password.get_secret_value())
    except OSError:
        server.close()
        raise
    return server
