"""A made-up inquiry, and replies to it."""

from dataclasses import replace
from datetime import date
from email.message import EmailMessage

from app.formats.files import open_file
from app.formats.model import Cell, Document, Line, Mail, Page
from app.reading.case import prepare
from app.reading.decide import decide
from app.reading.index import InquiryIndex
from app.reading.model import Inquiry
from app.reading.reader import read
from app.reading.readers import rules
from app.settings import BOOKING_CONFIDENCE

INQUIRY = Inquiry(
    id="A",
    client_name="Jörg Vollmer",
    client_reference="DA-77/26",
    creditor_name="Quellbank AG",
    creditor_email="debts@quellbank.example",
    creditor_reference="5501 7734 92",
    amount="999.00",
    sent_at=date(2026, 3, 1),
    message_id="<a@office.example>",
)
OFFER = INQUIRY.model_copy(update={"letter": "settlement_offer"})


def mail_of(body, subject="Re: Vollmer, 5501773492", attach=None, **headers):
    message = EmailMessage()
    headers = {"From": "desk@quellbank.example", "Date": "Tue, 10 Mar 2026 09:00 +0100"} | headers
    for name, value in (headers | {"Subject": subject}).items():
        message[name.replace("_", "-")] = value
    message.set_content(body)
    for content in [attach] if isinstance(attach, bytes) else attach or []:
        message.add_attachment(content, "application", "octet-stream", filename="letter")
    return open_file(message.as_bytes())


def reply(body, inquiries=(INQUIRY,), *more, threshold=BOOKING_CONFIDENCE, **headers):
    mail = mail_of(body, *more, **headers)
    return read(mail, InquiryIndex(inquiries).candidates(mail), threshold=threshold)


def by_the_rules(body, inquiries=(INQUIRY,)):
    """As if they read alone. Their findings are the trained reader's features, and its reasons."""
    case = prepare(mail_of(body), inquiries)
    return decide(case, [replace(rules.examine(case).proposal, confidence=1)], threshold=0)


def scan_of(*lines, confidence, subject="Re: Vollmer, 5501773492"):
    """A reply whose attachment OCR has read as these lines."""
    page = Page(tuple(Line((Cell(line, confidence=confidence),)) for line in lines), number=1)
    return Mail(subject=subject, sender="desk@quellbank.example", attachments=(Document("scan", (page,)),))


def scanned(*lines, **how):
    mail = scan_of(*lines, **how)
    return read(mail, InquiryIndex([INQUIRY]).candidates(mail))


def booked(reading):
    """Each booked inquiry's total, or nothing under a review."""
    claims = reading.claims if reading.decision == "book" else []
    return {claim.inquiry_id: str(claim.total) for claim in claims}
