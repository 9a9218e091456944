"""The twelve invented creditors of the demo's case, and how they answer the letters that they get."""

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from pathlib import Path

from reportlab.pdfgen.canvas import Canvas

from app.translations.notation import Notation

CLIENT = {
    "reference": "B-2041/26",
    "name": "Marlene Ostertag",
    "address": "Quellenweg 17, 34128 Kassel",
    "date_of_birth": "1981-04-09",
}


@dataclass(frozen=True)
class Creditor:
    name: str
    email: str
    address: str
    representative: str
    reference: str
    principal: str
    interest: str
    costs: str
    habit: str  # `agency`, `late` (it answers only a reminder), `paper`, or none

    @property
    def total(self) -> Decimal:
        return Decimal(self.principal) + Decimal(self.interest) + Decimal(self.costs)

    @property
    def statement(self) -> str:
        parts = {"Hauptforderung": self.principal, "Zinsen": self.interest, "Kosten": self.costs}
        euros = Notation("de", "EUR").money
        rows = "".join(f"{name}: {euros(Decimal(amount))}\n" for name, amount in parts.items())
        return self._letter(
            f"die Forderung setzt sich wie folgt zusammen:\n\n{rows}Gesamtforderung: {euros(self.total)}"
        )

    @property
    def acceptance(self) -> str:
        return self._letter("wir stimmen dem vorgelegten Schuldenbereinigungsplan zu.")

    @property
    def refusal(self) -> str:
        return self._letter("wir lehnen den vorgelegten Schuldenbereinigungsplan ab.")

    def _letter(self, text: str) -> str:
        case = f"{CLIENT['name']}, Aktenzeichen {self.reference}"
        closing = f"Mit freundlichen Grüßen\n{self.representative or self.name}\n"
        return "\n\n".join([case, "Sehr geehrte Damen und Herren,", text, closing])


def every() -> list[Creditor]:
    with (Path(__file__).with_name("samples") / "creditors.csv").open(encoding="utf-8", newline="") as rows:
        return [Creditor(**row) for row in csv.DictReader(rows)]


def addressee_of(letter: EmailMessage, creditors: Sequence[Creditor]) -> Creditor:
    return next(one for one in creditors if one.reference in letter["Subject"])


def reply(letter: EmailMessage, text: str) -> bytes:
    """As a mail program answers."""
    mail = EmailMessage()
    mail["From"], mail["To"], mail["Subject"] = letter["To"], letter["Reply-To"], f"AW: {letter['Subject']}"
    mail["Date"], mail["Message-ID"] = formatdate(), make_msgid(domain="creditor.example")
    mail["In-Reply-To"] = letter["Message-ID"]
    mail.set_content(text)
    return mail.as_bytes()


def on_paper(creditor: Creditor, code: str, day: str, text: str) -> bytes:
    out = io.BytesIO()
    page = Canvas(out)
    lines = page.beginText(70, 780)
    lines.setFont("Helvetica", 11, leading=16)
    lines.textLines(f"{creditor.name}\n{creditor.address}\n\nDatum: {day}\nIhr Zeichen: {code}\n\n{text}")
    page.drawText(lines)
    page.save()
    return out.getvalue()
