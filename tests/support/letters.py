"""A client's file with the office's letters, and creditors who answer them."""

import io
from email.message import EmailMessage
from email.utils import formatdate
from urllib.parse import quote

import pypdfium2 as pdfium
from reportlab.pdfgen.canvas import Canvas

from tests.support.casework import HALDEN, IMKE, NAMES, address
from tests.support.office import a_mail

OFFICE = {
    "office_name": "Harbour Debt Advice",
    "reply_address": "post@office.example",
    "booking_notices": "off",
}


def a_pdf(*pages):
    out = io.BytesIO()
    canvas = Canvas(out)
    for text in pages or ["I authorise the office to act for me."]:
        canvas.drawString(72, 760, text)
        canvas.showPage()
    canvas.save()
    return out.getvalue()


def pages_of(pdf):
    with pdfium.PdfDocument(pdf) as document:
        return [page.get_textpage().get_text_range() for page in document]


def text_of(mail):
    return mail.get_body().get_content()


def an_answer(letter, text, **headers):
    """As a mail program writes it, unless `headers` say otherwise."""
    usual = {
        "From": letter["To"],
        "To": letter["Reply-To"],
        "In_Reply_To": letter["Message-ID"],
        "Date": formatdate(),
        "subject": f"Re: {letter['Subject']}",
    }
    return a_mail(text, **usual | headers)


def a_bounce(letter):
    bounce = EmailMessage()
    bounce["From"], bounce["To"] = "Mail Delivery System <mailer-daemon@office.example>", letter["From"]
    bounce["Subject"] = "Undelivered Mail Returned to Sender"
    bounce.set_content(f"Your message could not be delivered.\n\n<{letter['To']}>: 550 5.1.1 User unknown")
    bounce.add_attachment(letter)
    bounce.set_type("multipart/report")
    bounce.set_param("report-type", "delivery-status")
    return bounce.as_bytes()


class Case:
    def __init__(self, office, smtp, client=IMKE, **person):
        self.office, self.smtp, self.client = office, smtp, client
        self.path = f"/clients/{quote(client, safe='')}"
        office.post("/clients", {"reference": client, "name": NAMES.get(client)} | person)

    @property
    def file(self):
        return self.office.get(self.path)

    @property
    def letters(self):
        return self.office.get(f"{self.path}/letters")["items"]

    @property
    def progress(self):
        progress = self.file["progress"]
        return progress["stage"], progress["next_step"]

    def debt(self, creditor=HALDEN):
        return next(one for one in self.file["debts"] if one["creditor_name"] == creditor)

    def owes(self, creditor=HALDEN, reference="HE-730001", **more):
        debt = {
            "creditor_name": creditor,
            "creditor_email": address(creditor),
            "creditor_reference": reference,
        }
        return self.office.post(f"{self.path}/debts", debt | {"currency": "EUR"} | more)["id"]

    def try_to_draft(self, letter="claim_request", **more):
        return self.office.request(
            "POST", f"{self.path}/letters", json={"letter": letter, "language": "en"} | more
        )

    def draft(self, letter="claim_request", **more):
        answer = self.try_to_draft(letter, **more)
        assert answer.is_success, answer.text
        return answer.json()["items"]

    def try_to_release(self, drafts):
        return self.office.request(
            "POST", f"{self.path}/letters/send", json={"ids": [one["id"] for one in drafts]}
        )

    def release(self, drafts):
        answer = self.try_to_release(drafts)
        assert answer.is_success, answer.text
        return answer.json()["items"]

    def send(self, letter="claim_request", **more):
        """The mails that arrive."""
        before = len(self.smtp.letters)
        self.release(self.draft(letter, **more))
        self.office.work()
        return self.smtp.letters[before:]

    def try_to_plan(self, **terms):
        return self.office.request(
            "PUT", f"{self.path}/plan", json=terms or {"type": "lump_sum", "amount": "500"}
        )

    def plan(self, **terms):
        answer = self.try_to_plan(**terms)
        assert answer.is_success, answer.text
        return answer.json()

    def authorise(self, content=None):
        return self.office.request("PUT", f"{self.path}/authority", content=content or a_pdf())

    def read(self, letter, text, **headers):
        return self.office.read(an_answer(letter, text, **headers))["result"]
