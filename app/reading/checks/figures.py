"""Whether a claim's total, currency and account hold up."""

from collections.abc import Iterator

from app.reading.doubts import Doubt
from app.reading.model import Kind
from app.reading.proposal import ProposedClaim
from app.reading.text.currencies import resolved
from app.reading.text.letter import Amount, Letter

WITH_AN_ACCOUNT = (Kind.CLAIM_STATEMENT, Kind.SETTLEMENT_ACCEPTED)


def doubts(claim: ProposedClaim, letter: Letter) -> Iterator[Doubt]:
    if claim.total and claim.kind is Kind.CLAIM_STATEMENT:
        stated = currency(claim, letter)
        if stated is None or currency_asked(claim) not in ("", stated):
            yield Doubt.UNCLEAR_CURRENCY
    if claim.total and not (claim.saw_the_page or is_well_read(claim.total, claim, letter)):
        yield Doubt.UNSURE_SCAN
    # In a scan, wrong check digits mean a misread character. The IBAN is then left out.
    is_mistyped = (
        not one.is_valid and one.sentence.document not in letter.scanned for one in letter.accounts
    )
    if claim.kind in WITH_AN_ACCOUNT and any(is_mistyped):
        yield Doubt.BAD_IBAN


def currency_asked(claim: ProposedClaim) -> str:
    return claim.inquiry.currency.upper() if claim.inquiry else ""


def currency(claim: ProposedClaim, letter: Letter) -> str | None:
    """The total's own, else the only one that the mail names, else the inquiry's."""
    asked = currency_asked(claim)
    written = {claim.total.currency} if claim.total and claim.total.currency else letter.currencies
    named = {resolved(one, asked) for one in written}
    if not named:
        return asked or None
    return named.pop() if len(named) == 1 else None


def adds_up(claim: ProposedClaim) -> bool:
    if not (claim.total and claim.breakdown):
        return False
    return sum(line.value for line in claim.breakdown) == claim.total.value


def is_well_read(amount: Amount, claim: ProposedClaim, letter: Letter) -> bool:
    """What OCR read needs good confidence, a second sighting, or a place in a sum that is right."""
    return amount.is_legible or len(letter.sightings(amount)) > 1 or adds_up(claim)
