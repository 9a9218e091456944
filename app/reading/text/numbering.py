"""List the amounts of a mail, each with how sure OCR was of it."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from app.formats.model import Document, Invoice, Mail
from app.reading.text import raised_digits, ranges
from app.reading.text.letter import BODY, Amount, Sentence
from app.reading.text.passages import Passage
from app.reading.text.tokens import AMOUNT, tokenise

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
    has_raised = any(raised_digits.are_in(passage.text) for passage in passages)
    notes = raised_digits.footnotes(passage.text for passage in passages) if has_raised else set()
    for passage in passages:
        unclear = raised_digits.unclear(passage.text, notes) if has_raised else set()
        # Between the cells of a row, a dash is an empty column.
        ends = ranges.ends(passage.text) if passage.words.count(AMOUNT) > 1 and not passage.cells else set()
        for position, token in enumerate(passage.tokens):
            if token.amount:
                value = token.amount.value
                passage.amounts[position] = Amount(
                    passage,
                    *token.amount,
                    is_legible=passage.document not in scanned or value in legible,
                    is_in_a_range=value in ends,
                    has_unclear_cents=int(value) in unclear,
                )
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
