"""What the XML of an e-invoice rules out, whatever its pages or the mail around it say."""

import re
from collections.abc import Iterator, Sequence

from app.formats.model import Invoice, Mail
from app.reading.doubts import Doubt
from app.reading.model import NOISE, Kind
from app.reading.proposal import Proposal
from app.reading.text.words import WORD, fold

_CARE_OF = re.compile(r"\bc/o\b")
_TELLING = 5  # Letters. A shorter word may be in a name and a domain by chance.


def doubts(proposal: Proposal, mail: Mail) -> Iterator[Doubt]:
    for invoice in filter(None, (document.invoice for document in mail.attachments)):
        if proposal.kind in NOISE:
            if not _is_to_the_office(invoice, mail.recipients):
                fits = any(fit.is_enough for fit in proposal.match.fits)
                yield Doubt.UNCLEAR_KIND if fits else Doubt.NO_INQUIRY
        elif proposal.kind in (Kind.CLAIM_STATEMENT, Kind.NO_CLAIM) and (
            invoice.is_credit_note or invoice.payable < 0
        ):
            yield Doubt.CREDIT_BALANCE


def _is_to_the_office(invoice: Invoice, recipients: Sequence[str]) -> bool:
    """The office is known only by where the mail went. A client may be among the recipients, too."""
    domains = {address.rpartition("@")[2].lower() for address in recipients}
    return bool(domains) and all(_is_the_buyers(domain, invoice) for domain in domains)


def _is_the_buyers(domain: str, invoice: Invoice) -> bool:
    """The buyer's address is not enough: a client's bills may be sent to the office."""
    name = fold(invoice.buyer)
    if _CARE_OF.search(name):
        return False
    words, label = WORD.findall(name), max(domain.split(".")[:-1], key=len, default="")
    if invoice.buyer_email.endswith(f"@{domain}"):
        return label in words or any(len(word) >= _TELLING and word in label for word in words)
    joined = label.replace("-", "")
    return len(joined) >= _TELLING and (set(label.split("-")) <= set(words) or _is_a_run(joined, words))


def _is_a_run(letters: str, words: Sequence[str]) -> bool:
    return any(
        "".join(words[start : start + length]) == letters
        for start in range(len(words))
        for length in (2, 3, 4)
    )
