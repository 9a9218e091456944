"""A plan, as the API takes and gives it."""

from datetime import date, datetime
from decimal import Decimal
from enum import StrEnum
from typing import Annotated, Self
from uuid import UUID

from pydantic import BaseModel, Field, model_validator

from app.clients.fields import Day, Text
from app.reading.model import Money, MoneySum

MOST_MONTHS = 360


class PlanType(StrEnum):
    LUMP_SUM = "lump_sum"
    MONTHLY = "monthly"
    FLEXIBLE = "flexible"  # It fixes only the shares of whatever becomes attachable.


class Terms(BaseModel):
    type: PlanType
    amount: Annotated[Money, Field(gt=0)] | None = Field(None, description="The lump sum, or each month's.")
    months: int | None = Field(None, ge=1, le=MOST_MONTHS)
    currency: str | None = Field(None, description="Needed only if the debts have several, or none.")
    starts_on: Day = Field(None, description="The day of the first payment.")
    circumstances: Text = Field("", description="What the offer says of the client's family and income.")


class NewTerms(Terms, extra="forbid"):
    @model_validator(mode="after")
    def _fit_the_type(self) -> Self:
        wanted = {"amount": self.type is not PlanType.FLEXIBLE, "months": self.type is not PlanType.LUMP_SUM}
        for name, is_wanted in wanted.items():
            if is_wanted and getattr(self, name) is None:
                raise ValueError(f"a plan of the type {self.type} needs {name}")
            if not is_wanted and getattr(self, name) is not None:
                raise ValueError(f"a plan of the type {self.type} has no {name}; leave it out")
        return self


class Share(BaseModel):
    debt_id: UUID
    creditor_name: str
    claim: Money
    is_estimate: bool = Field(description="The creditor has stated no total, so the office's figure counts.")
    percent: Decimal = Field(description="Of all the claims. Together they are exactly 100.")
    amount: Money | None = Field(
        description="Of the plan's `amount`. Null in a flexible plan, as are the rest."
    )
    total: MoneySum | None = Field(description="All the payments on this debt.")
    quota: Decimal | None = Field(description="`total`, as per cent of `claim`.")


class Figures(BaseModel):
    currency: str | None = None
    total_debt: MoneySum | None = None
    total_offered: MoneySum | None = None
    quota: Decimal | None = None
    shares: list[Share] = []
    left_out: list[UUID] = Field([], description="Debts in another currency than the plan's.")

    @property
    def exceeds_the_debt(self) -> bool:
        return (self.total_offered or 0) > (self.total_debt or 0)

    def share_of(self, debt_id: UUID) -> Share | None:
        return next((one for one in self.shares if one.debt_id == debt_id), None)


class Plan(Figures, Terms):
    id: UUID
    version: int
    made_by: str
    frozen_at: datetime | None = Field(description="When its first offer was released.")
    offered_on: date | None
    obstacle: str | None = Field(None, description="What to settle before it has figures again.")
    is_outdated: bool = Field(False, description="It is frozen, and the debts have changed since.")
