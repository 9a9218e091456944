"""The numbers of a client's creditors on the court's sheets. Once given, a number never changes."""

import sqlalchemy as sa

from app.clients import register
from app.clients.model import File
from app.ledger.record_tables import creditor_numbers


def of(tx: sa.Connection, client: str) -> dict[str, int]:
    rows = tx.execute(creditor_numbers.select().where(creditor_numbers.c.client == client))
    return {row.party: row.number for row in rows}


def complete(tx: sa.Connection, file: File) -> None:
    """Give the next numbers to those that have none. Who is owed nothing is not on the sheets."""
    unnumbered = [debt for debt in file.debts if debt.creditor_number is None and debt.total != 0]
    if not unnumbered:
        return
    register.lock(tx, [file.client])
    numbers = of(tx, file.client)
    for debt in unnumbered:
        if debt.party not in numbers:
            numbers[debt.party] = max(numbers.values(), default=0) + 1
            row = {"client": file.client, "party": debt.party, "number": numbers[debt.party]}
            tx.execute(creditor_numbers.insert(), row)
    for debt in file.debts:
        debt.creditor_number = numbers.get(debt.party)
