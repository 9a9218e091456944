"""Figures that a caller of `read` holds to be the mail's, such as those that another program extracted."""

from decimal import Decimal

from pydantic import BaseModel

from app.reading.model import Kind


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
