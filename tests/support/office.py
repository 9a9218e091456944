"""An office's side of the API, and the mail that its creditors write."""

import base64
import hmac
import json
from contextlib import contextmanager
from datetime import UTC, datetime
from email.message import EmailMessage
from uuid import uuid4

from app.deliveries.alerts import MailAlerts
from app.jobs.broker import connect
from app.jobs.shutdown import Shutdown
from app.jobs.worker import service
from app.kinds import job_kinds

SECRET = "whsec_" + base64.b64encode(b"a secret for the tests, 32 bytes").decode()
TOKEN = "token-for-the-tests"


def an_inquiry(number=1, **changes):
    return {
        "id": f"Q-{number}",
        "client_name": "Imke Sandvoss",
        "client_reference": f"AZ-{number + 4000}/26",
        "creditor_name": "Halden Energy Ltd",
        "creditor_email": "accounts@halden-energy.example",
        "creditor_reference": f"HE-{number + 730000}",
        "currency": "EUR",
        "message_id": f"<letter-{number}@office.example>",
    } | changes


def a_mail(text, subject="Your letter", **headers):
    mail = EmailMessage()
    defaults = {
        "From": "accounts@halden-energy.example",
        "Subject": subject,
        "Date": "Tue, 10 Mar 2026 09:00:00 +0100",
        "Message_ID": f"<{uuid4()}@halden-energy.example>",
    }
    for name, value in (defaults | headers).items():
        if value:
            mail[name.replace("_", "-")] = value
    mail.set_content(text)
    return mail.as_bytes()


def statement_text(total="1,250.40", number=1, more=""):
    case = f"Imke Sandvoss, account HE-{number + 730000}"
    return f"{case}\n\nThe total balance outstanding is EUR {total}.\n{more}"


def a_statement(total="1,250.40", number=1, more="", **headers):
    return a_mail(statement_text(total, number, more), **headers)


def zendesk_headers(body, secret=SECRET, at=None):
    timestamp = f"{at or datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"
    signature = base64.b64encode(hmac.digest(secret.encode(), timestamp.encode() + body, "sha256")).decode()
    return {"x-zendesk-webhook-signature": signature, "x-zendesk-webhook-signature-timestamp": timestamp}


@contextmanager
def working(settings, kinds=None, *, broker=None, **options):
    """A worker in this process."""
    shutdown = Shutdown(settings.shutdown_timeout)
    broker, kinds = broker or connect(settings), kinds or job_kinds(settings)
    service.start(settings, broker, shutdown, kinds, MailAlerts(settings), **options)
    try:
        yield shutdown
    finally:
        shutdown.run()


def drain(settings, kinds=None, **options):
    with working(settings, kinds, drain=True, **options) as shutdown:
        assert shutdown.wait(90), "the queue did not run empty"


class Office:
    def __init__(self, client, settings):
        self.client = client
        self.settings = settings
        self.auth = {"Authorization": f"Bearer {TOKEN}"}

    def request(self, method, path, **arguments):
        return self.client.request(method, f"/api/v1{path}", headers=self.auth, **arguments)

    def get(self, path, **query):
        return self.request("GET", path, params=query).raise_for_status().json()

    def post(self, path, body=None, **query):
        return self.request("POST", path, json=body, params=query).raise_for_status().json()

    def every(self, path, **query):
        page = self.get(path, limit=1000, **query)
        items = page["items"]
        while page["next"]:
            page = self.get(path, limit=1000, cursor=page["next"], **query)
            items += page["items"]
        return items

    def ask(self, *inquiries):
        assert not self.post("/inquiries", list(inquiries or [an_inquiry()]))["refused"]

    def post_mail(self, mail):
        return self.client.post("/webhooks/email", content=mail, headers=self.auth)

    def post_zendesk(self, payload):
        body = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        return self.client.post("/webhooks/zendesk", content=body, headers=zendesk_headers(body))

    def receive(self, mail):
        return self.post_mail(mail).raise_for_status().json()["job_id"]

    def work(self):
        drain(self.settings)

    def read(self, mail):
        """The job of this mail, once it has been worked."""
        job_id = self.receive(mail)
        self.work()
        return self.job(job_id)

    def job(self, job_id):
        return self.get(f"/jobs/{job_id}")

    def is_idle(self):
        waiting = ("queued", "scheduled", "processing", "queued")
        return not any(self.get("/jobs", status=status, limit=1)["items"] for status in waiting)

    def balances(self):
        return {claim["inquiry_id"]: (claim["total"], claim["bookings"]) for claim in self.every("/claims")}
