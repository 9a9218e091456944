"""Whether a claim's total, currency and account hold up."""

from collections.abc import Iterator, Set
from decimal import Decimal

from app.reading.doubts import Doubt
from app.reading.model import Kind
from app.reading.proposal import ProposedClaim
from app.reading.text.currencies import resolved
from app.reading.text.letter import Amount, Letter

WITH_AN_ACCOUNT = (Kind.CLAIM_STATEMENT, Kind.SETTLEMENT_ACCEPTED)
# A stray digit or a lost comma moves a figure tenfold or more. Payments may well bring a debt far down.
_FAR_ABOVE, _FAR_BELOW = 5, Decimal("0.02")


def doubts(claim: ProposedClaim, letter: Letter) -> Iterator[Doubt]:
    if claim.total and claim.kind is Kind.CLAIM_STATEMENT:
        stated = currency(claim, letter)
        if stated is None or currency_asked(claim) not in ("", stated):
            yield Doubt.UNCLEAR_CURRENCY
        yield from _doubts_about_the_total(claim, claim.total, letter)
    if claim.total and not (claim.saw_the_page or is_well_read(claim.total, claim, letter)):
        yield Doubt.UNSURE_SCAN
    # In a scan, wrong check digits mean a misread character. The IBAN is then left out.
    is_mistyped = (
        not one.is_valid and one.sentence.document not in letter.scanned for one in letter.accounts
    )
    if claim.kind in WITH_AN_ACCOUNT and any(is_mistyped):
        yield Doubt.BAD_IBAN


def _doubts_about_the_total(claim: ProposedClaim, total: Amount, letter: Letter) -> Iterator[Doubt]:
    if total.negative and all(one.negative for one in letter.sightings(total)):
        yield Doubt.CREDIT_BALANCE
    if claim.breakdown and not _is_the_sum(claim, total):
        yield Doubt.PARTS_DO_NOT_ADD_UP
    if _unsupported_ratio(claim, letter) > _FAR_ABOVE:
        yield Doubt.FAR_FROM_KNOWN
    if not adds_up(claim):
        if total.is_in_a_range and all(one.is_in_a_range for one in letter.sightings(total)):
            yield Doubt.ESTIMATE
        if total.has_unclear_cents and all(one.has_unclear_cents for one in letter.sightings(total)):
            yield Doubt.RAISED_DIGITS


def is_far_below(claim: ProposedClaim, letter: Letter) -> bool:
    return _unsupported_ratio(claim, letter) < _FAR_BELOW


def _unsupported_ratio(claim: ProposedClaim, letter: Letter) -> Decimal:
    """The total over the last known amount. It is 1 where parts or a second sighting bear the total out."""
    known = claim.inquiry.amount if claim.inquiry else None
    if (
        not (known and claim.total and claim.total.value)
        or adds_up(claim)
        or len(letter.sightings(claim.total)) > 1
    ):
        return Decimal(1)
    return claim.total.value / abs(known)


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
    """Whether a sum bears the total out. The total as its own only part does not."""
    is_a_sum = sum(abs(line.times) for line in claim.breakdown) > 1
    return is_a_sum and claim.total is not None and _is_the_sum(claim, claim.total)


def fills_a_gap(claim: ProposedClaim, demands: Set[Amount]) -> bool:
    """Whether the sum needs one of these instalments or offers. A rent may be the whole principal."""
    return any(
        line.amount in demands and (name in ("interest", "costs") or line.times == 1)
        for name, lines in claim.parts
        if name != "principal" or len(lines) > 1
        for line in lines
    )


def _is_the_sum(claim: ProposedClaim, total: Amount) -> bool:
    return sum(line.value for line in claim.breakdown) == total.value


def is_well_read(amount: Amount, claim: ProposedClaim, letter: Letter) -> bool:
    """What OCR read needs good confidence, a second sighting, or a place in a sum that is right."""
    return amount.is_legible or len(letter.sightings(amount)) > 1 or adds_up(claim)
