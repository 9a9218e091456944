"""List the amounts of a mail, each with how sure OCR was of it."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from app.formats.model import Document, Invoice, Mail
from app.reading.text.letter import BODY, Amount, Sentence
from app.reading.text.passages import Passage
from app.reading.text.tokens import tokenise

CONFIDENT = 0.88


class Numbered(NamedTuple):
    sentences: list[Sentence]
    amounts: list[Amount]
    scanned: frozenset[int]
    payable: dict[int, Amount]


def documents(mail: Mail) -> Iterator[tuple[int, Document]]:
    return enumerate((mail.body, *mail.attachments), BODY)


def number(mail: Mail, passages: Sequence[Passage]) -> Numbered:
    """Each passage is given its own amounts, too."""
    scanned, legible = _scans(mail)
    for passage in passages:
        for position, token in enumerate(passage.tokens):
            if token.amount:
                is_legible = passage.document not in scanned or token.amount.value in legible
                passage.amounts[position] = Amount(passage, *token.amount, is_legible)
    sentences: list[Sentence] = list(passages)
    amounts = [amount for passage in passages if not passage.is_ours for amount in passage.amounts.values()]
    payable = {at: _payable(one.invoice, at, one.name) for at, one in documents(mail) if one.invoice}
    sentences += (amount.sentence for amount in payable.values())
    return Numbered(sentences, [*amounts, *payable.values()], scanned, payable)


def _scans(mail: Mail) -> tuple[frozenset[int], set[Decimal]]:
    """The documents that OCR read, and the figures of which it was sure."""
    scanned, legible = set(), set()
    for position, document in documents(mail):
        for cell in (cell for page in document.pages for line in page.lines for cell in line.cells):
            if cell.confidence is None:
                continue
            scanned.add(position)
            if cell.confidence >= CONFIDENT:
                legible |= {token.amount.value for token in tokenise(cell.text) if token.amount}
    return frozenset(scanned), legible


def _payable(invoice: Invoice, document: int, name: str) -> Amount:
    stated = Sentence(document=document, source=name, page=None, text=invoice.quote)
    is_credit = invoice.is_credit_note or invoice.payable < 0
    return Amount(stated, abs(invoice.payable), invoice.currency, is_credit)
