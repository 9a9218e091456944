"""A letter as a mail. Its stored copy lacks only the bytes of the authority, which is stored once."""

import base64
from datetime import datetime
from email import policy
from email.headerregistry import Address
from email.message import EmailMessage

from app.letters import mail_addresses
from app.letters.letterhead import Letterhead
from app.letters.model import Letter, Route
from app.letters.wording import phrase
from app.reading.matching import codes
from app.settings import Settings

MEDIA_TYPE = "message/rfc822"
_POLICY = policy.SMTP.clone(cte_type="7bit")


def message_id(settings: Settings, code: str) -> str:
    return codes.message_id(code, (settings.reply_address or "sortroom.invalid").rpartition("@")[2])


def render(letter: Letter, head: Letterhead, settings: Settings, route: Route) -> bytes:
    """For a ticket, Zendesk sets the sender and the reply address itself."""
    message = EmailMessage(_POLICY)
    if route is Route.SMTP and settings.reply_address:
        message["From"] = Address(head.name, addr_spec=settings.reply_address)
        tagged = mail_addresses.with_tag(settings.reply_address, letter.code)
        message["Reply-To"] = tagged if settings.reply_plus_address else settings.reply_address
    message["To"] = letter.to
    message["Subject"] = letter.subject.replace("=?", "= ?")  # or it would be taken for an encoded word
    message["Date"] = datetime.now(settings.zone)
    message["Message-ID"] = message_id(settings, letter.code)
    message.set_content("\n\n".join(filter(None, (letter.text, head.signature))))
    if letter.has_authority:
        name = f"{phrase(letter.language, 'authority_name')}.pdf"
        message.add_attachment(b"", maintype="application", subtype="pdf", filename=name)
    return message.as_bytes()


def whole(copy: bytes, authority: bytes) -> bytes:
    """The same bytes each time."""
    if not authority:
        return copy
    start, last_boundary, end = copy.rpartition(b"\r\n--")
    return start + base64.encodebytes(authority).replace(b"\n", b"\r\n") + last_boundary + end
