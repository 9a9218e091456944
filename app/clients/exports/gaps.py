"""What the court's schedule asks for, and the file does not have yet."""

from collections.abc import Iterator
from enum import StrEnum

from pydantic import BaseModel, Field

from app.clients import addresses, creditors
from app.clients.model import Debt, File


class Lack(StrEnum):
    CLIENT_ADDRESS = "client_address"
    PLAN = "plan"
    DUPLICATE = "duplicate"
    TOTAL = "total"
    BREAKDOWN = "breakdown"
    PARTS_DIFFER = "parts_differ"
    INTEREST_UNTIL = "interest_until"
    GROUND = "ground"
    UNCONFIRMED = "unconfirmed"
    ADDRESS = "address"
    STREET = "street"
    LEGAL_REPRESENTATIVE = "legal_representative"
    AGENT_ADDRESS = "agent_address"
    AGENT_REFERENCE = "agent_reference"


class Gap(BaseModel):
    what: Lack
    inquiry_id: str | None = Field(None, description="The debt's. Null if it is about the client.")
    creditor_number: int | None = None
    creditor_name: str = ""
    reference: str = ""


def listed(file: File) -> list[Debt]:
    """The debts that the sheets have, by their creditors' numbers. Who is owed nothing is no creditor."""
    return sorted((debt for debt in file.debts if debt.is_owed), key=lambda debt: debt.creditor_number or 0)


def of(file: File) -> list[Gap]:
    gaps = [Gap(what=Lack.CLIENT_ADDRESS)] * (not file.address) + [Gap(what=Lack.PLAN)] * (not file.plan)
    seen = set()
    for debt in listed(file):
        lacks = [
            *_of_the_claim(debt),
            *(one for one in _of_the_parties(debt) if (debt.party, one) not in seen),
        ]
        seen |= {(debt.party, one) for one in lacks}
        whose = debt.model_dump(include={"inquiry_id", "creditor_number", "creditor_name"})
        gaps += (Gap(what=one, reference=debt.creditor_reference, **whose) for one in lacks)
    return gaps


def _of_the_claim(debt: Debt) -> Iterator[Lack]:
    if debt.may_duplicate:
        yield Lack.DUPLICATE
    if debt.total is None:
        yield Lack.TOTAL
    elif debt.principal is None:
        yield Lack.BREAKDOWN
    elif debt.principal + (debt.interest or 0) + (debt.costs or 0) != debt.total:
        yield Lack.PARTS_DIFFER
    if debt.interest and not debt.interest_until:
        yield Lack.INTEREST_UNTIL
    if not debt.ground:
        yield Lack.GROUND
    if debt.agent and debt.references[1:] and not debt.agent_reference:
        yield Lack.AGENT_REFERENCE
    if debt.proposals:
        yield Lack.UNCONFIRMED


def _of_the_parties(debt: Debt) -> Iterator[Lack]:
    address = debt.holder.address if debt.holder else ""
    if addresses.is_a_po_box(address):
        yield Lack.STREET
    elif not addresses.parts(address).town:
        yield Lack.ADDRESS
    if debt.holder and creditors.is_a_company(debt.creditor_name) and not debt.holder.legal_representative:
        yield Lack.LEGAL_REPRESENTATIVE
    if debt.agent and not debt.agent.address:
        yield Lack.AGENT_ADDRESS
