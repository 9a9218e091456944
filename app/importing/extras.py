"""The list's further columns: what it says of the client, the creditor and the debt."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa

from app.clients.fields import set_by_a_list
from app.clients.filing import Files
from app.clients.regrouping import DETAILS
from app.ledger.record_tables import clients, creditors, debts

_OF_THE_CLIENT = {"client_address": "address", "date_of_birth": "date_of_birth"}
_OF_A_PARTY = {"creditor_address": "holder_id", "representative_address": "agent_id"}


def apply(tx: sa.Connection, files: Files, inquiry_ids: Iterable[str]) -> None:
    """An empty cell leaves what is known, and so does any cell where a person has set the field."""
    rows: defaultdict[sa.Table, defaultdict[Any, dict[str, Any]]] = defaultdict(lambda: defaultdict(dict))
    letters = [one for one in map(files.letters.get, inquiry_ids) if one and one.listed]
    ids = [debt.id for debt in map(files.debt_of, (one.id for one in letters)) if debt]
    stored = {row["id"]: row for row in tx.execute(debts.select().where(debts.c.id.in_(ids))).mappings()}
    for letter in letters:
        debt = files.debt_of(letter.id)
        for column, value in (letter.listed or {}).items():
            if column in _OF_THE_CLIENT:
                rows[clients][letter.client][_OF_THE_CLIENT[column]] = value
            elif debt and column in DETAILS:
                rows[debts][debt.id][column] = value
            # After a sale the list may still have the seller's address.
            elif debt and column in _OF_A_PARTY and not debt.is_handed_over:
                rows[creditors][stored[debt.id][_OF_A_PARTY[column]]]["address"] = value
    rows[creditors].pop(None, None)  # An address without a name.
    for table in (clients, debts, creditors):
        set_by_a_list(tx, table, rows[table])
