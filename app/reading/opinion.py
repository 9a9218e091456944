"""What a second reader says of a mail, and how far that may go.

It can stop a booking. To make one, it can only point at an amount that stands in the mail and that the
rules had no name for; the rules then read again, with all their checks.
"""

from collections.abc import Sequence
from decimal import Decimal

from pydantic import BaseModel

from app.reading.model import Kind
from app.reading.readers.rules import arithmetic, unnamed
from app.reading.readers.rules.figures import Figure
from app.reading.readers.rules.labels import DEBT, UNNAMED
from app.reading.vocabulary.senses import Role

_OPEN_TO_NAMING = (*UNNAMED, Role.ITEM, Role.DEMAND)


class Stated(BaseModel):
    total: Decimal | None = None
    principal: Decimal | None = None
    interest: Decimal | None = None
    costs: Decimal | None = None
    payments: Decimal | None = None


class Opinion(BaseModel):
    kind: Kind
    claims: list[Stated]
    needs_person: bool = False
    saw_the_page: bool = False

    @property
    def totals(self) -> list[Decimal]:
        if self.kind is Kind.NO_CLAIM:
            return [Decimal(0)] * max(len(self.claims), 1)
        return sorted(claim.total for claim in self.claims if claim.total is not None)


def name_figures(opinion: Opinion, figures: Sequence[Figure]) -> None:
    """An amount that the mail's own words make an instalment, an offer or a quotation keeps that role."""
    roles = {"total": Role.TOTAL, "principal": Role.PRINCIPAL, "interest": Role.INTEREST, "costs": Role.COSTS}
    for claim in opinion.claims:
        for name, role in (roles | {"payments": Role.PAYMENT}).items():
            for figure in figures:
                if figure.value == getattr(claim, name) and figure.role in _OPEN_TO_NAMING:
                    figure.role, figure.is_suggested = role, True


def is_borne_out(total: Figure, figures: Sequence[Figure], hint: Decimal | None) -> bool:
    """A model may pick any number on the page, or one that it is told to. So more must speak for it."""
    if not total.is_suggested:
        return True
    rivals = [one for one in figures if one.value > total.value and one.role in (*DEBT, *_OPEN_TO_NAMING)]
    is_a_sum = arithmetic.has_breakdown(total, figures) and arithmetic.adds_up(total, figures)
    is_likely = (
        total.value != hint
        and unnamed.is_likely(total.value, hint)
        and not any(
            unnamed.is_likely(one.value, hint)
            for one in figures
            if one.role in _OPEN_TO_NAMING and one.value != hint
        )
    )
    return not rivals and (is_a_sum or is_likely)
