"""A proposed claim as a reading shows it: each field with the words that it came from."""

from datetime import date
from decimal import Decimal

from app.reading.checks import figures
from app.reading.model import Claim, Kind
from app.reading.proposal import ProposedClaim
from app.reading.text.letter import Letter, Sentence


def written_out(proposed: ProposedClaim, letter: Letter, sent: date | None) -> Claim:
    """A detail that does not hold up is left out, and does not stop the booking."""
    claim = Claim(inquiry_id=proposed.inquiry.id if proposed.inquiry else None, kind=proposed.kind)

    def give(name: str, value: object, *sentences: Sentence) -> None:
        setattr(claim, name, value)
        claim.evidence += (sentence.evidence(name) for sentence in dict.fromkeys(sentences))

    if proposed.said_in:
        claim.evidence.append(proposed.said_in.evidence("kind"))
    if proposed.kind is Kind.NO_CLAIM and proposed.said_in:
        give("total", Decimal("0.00"), proposed.said_in)
        stated = figures.currency(proposed, letter) if proposed.total else None
        claim.currency = figures.currency_asked(proposed) or stated
    elif proposed.kind is Kind.CLAIM_STATEMENT and proposed.total:
        give("total", proposed.total.value, proposed.total.sentence)
        claim.currency = figures.currency(proposed, letter)
        for name, lines in proposed.parts:
            if all(figures.is_well_read(line.amount, proposed, letter) for line in lines):
                give(name, sum(line.value for line in lines), *(line.amount.sentence for line in lines))
        # A day in the future would outrank every later booking.
        if proposed.as_of and (sent is None or proposed.as_of.day <= sent):
            give("as_of", *proposed.as_of)
    if proposed.account and proposed.account.is_valid and proposed.kind in figures.WITH_AN_ACCOUNT:
        give("iban", proposed.account.iban, proposed.account.sentence)
    return claim
