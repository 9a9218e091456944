"""The numbers of a client's creditors on the court's sheets. Once given, a number never changes."""

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from app.clients import register
from app.clients.model import File
from app.ledger.record_tables import creditor_numbers


def of(tx: sa.Connection, client: str) -> dict[str, int]:
    rows = tx.execute(creditor_numbers.select().where(creditor_numbers.c.client == client))
    return {row.party: row.number for row in rows}


def complete(tx: sa.Connection, file: File) -> None:
    """Give the next numbers to those that have none. Who is owed nothing is not on the sheets."""
    unnumbered = [debt for debt in file.debts if debt.creditor_number is None and debt.is_owed]
    if not unnumbered:
        return
    register.lock(tx, [file.client])
    rows = tx.execute(creditor_numbers.select().where(creditor_numbers.c.client == file.client)).all()
    numbers, present = {row.party: row.number for row in rows}, {debt.party for debt in file.debts}
    # A corrected name, or the buyer of a creditor's only claim, takes that creditor's place.
    vacant = {row.debt: row.number for row in rows if row.party not in present}
    for debt in unnumbered:
        if debt.party not in numbers:
            numbers[debt.party] = number = vacant.get(debt.id) or max(numbers.values(), default=0) + 1
            row = insert(creditor_numbers).values(
                client=file.client, party=debt.party, number=number, debt=debt.id
            )
            tx.execute(
                row.on_conflict_do_update(index_elements=["client", "number"], set_={"party": debt.party})
            )
    for debt in file.debts:
        debt.creditor_number = numbers.get(debt.party)
