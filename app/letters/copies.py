"""A letter as a file: the exact copy of one that has gone out, a draft's preview, and the PDF to print."""

from collections.abc import Collection, Iterator
from functools import cache, partial
from typing import NamedTuple
from uuid import UUID

import sqlalchemy as sa

from app.api.accounts import audit
from app.clients import file
from app.db import Database
from app.errors import Conflict, NotFound
from app.formats import enclosures
from app.ledger.letter_tables import letters
from app.letters import authorities, fields, letterhead, mail, store
from app.letters.model import Letter, Route, State
from app.settings import Settings

MOST_IN_A_PDF = 50
PDF = "application/pdf"


class Copy(NamedTuple):
    name: str
    media_type: str
    content: bytes


def of(db: Database, settings: Settings, letter_id: UUID, by: str) -> Copy:
    with db.transaction() as tx:
        letter = store.get(tx, letter_id)
        audit.record(tx, by, "open_letter", letter.client)
        if letter.state is State.DRAFT:
            return Copy(f"draft-{letter.code}.pdf", PDF, _preview(tx, settings, letter))
        if letter.route is not Route.PAPER:
            return Copy(f"{letter.code}.eml", mail.MEDIA_TYPE, as_mail(tx, letter_id))
        documents = _on_paper(tx, [letter_id])
    return Copy(f"{letter.code}.pdf", PDF, enclosures.joined(documents) if documents[1:] else documents[0])


def as_mail(tx: sa.Connection, letter_id: UUID) -> bytes:
    row = tx.execute(sa.select(*letters.c["copy", "authority_id"]).where(letters.c.id == letter_id)).one()
    return mail.whole(row.copy, authorities.content(tx, row.authority_id))


def to_print(tx: sa.Connection, client: str | None = None) -> list[Letter]:
    """The oldest, as many as go into one PDF."""
    whose = letters.c.client == client if client else sa.true()
    return store.find(tx, store.is_in(State.TO_PRINT), whose, limit=MOST_IN_A_PDF)


def for_printing(
    db: Database, ids: Collection[UUID], client: str | None, by: str, *, both_sides: bool
) -> bytes:
    """Without `ids`, those that wait to be printed. Each has its authority behind it."""
    with db.transaction() as tx:
        chosen = store.by_id(tx, ids, client) if ids else to_print(tx, client)
        if not chosen:
            raise NotFound("No letter waits to be printed. Release one that goes on paper first.")
        _refuse_what_is_not_on_paper(chosen)
        for whose in sorted({one.client for one in chosen}):
            audit.record(tx, by, "print_letters", whose)
        documents = _on_paper(tx, [one.id for one in chosen])
    return enclosures.joined(documents, for_both_sides=both_sides)


def mark_posted(tx: sa.Connection, ids: Collection[UUID]) -> list[Letter]:
    _refuse_what_is_not_on_paper(store.by_id(tx, ids))
    tx.execute(
        letters.update()
        .where(letters.c.id.in_(ids), letters.c.sent_at.is_(None))
        .values(sent_at=sa.func.now())
    )
    return store.by_id(tx, ids)


def for_export(db: Database, client: str) -> Iterator[tuple[str, list[bytes]]]:
    """Each letter that has gone out, and each authority. A letter on paper comes without its enclosure."""
    with db.statements() as connection:
        for letter in store.find(connection, letters.c.client == client, ~store.IS_A_DRAFT):
            if letter.route is Route.PAPER:
                yield f"letters/{letter.code}.pdf", _on_paper(connection, [letter.id])[:1]
            else:
                yield f"letters/{letter.code}.eml", [as_mail(connection, letter.id)]
        for at, authority_id in enumerate(authorities.every(connection, client), 1):
            yield f"letters/authority-{at}.pdf", [authorities.content(connection, authority_id)]


def _refuse_what_is_not_on_paper(chosen: Collection[Letter]) -> None:
    if any(one.route is not Route.PAPER or one.cancelled_by for one in chosen):
        raise Conflict("Only a released letter on paper is printed and posted. Choose those.")


def _on_paper(tx: sa.Connection, ids: Collection[UUID]) -> list[bytes]:
    printable = cache(partial(authorities.content, tx, printable=True))
    rows = tx.execute(
        sa.select(*letters.c["copy", "authority_id"]).where(letters.c.id.in_(ids)).order_by(letters.c.id)
    )
    return [
        document for row in rows.all() for document in (row.copy, printable(row.authority_id)) if document
    ]


def _preview(tx: sa.Connection, settings: Settings, draft: Letter) -> bytes:
    from app.letters import paper

    whose = file.load(tx, draft.client)
    debts = [debt for debt in whose.debts if debt.id in draft.debt_ids]
    theirs = fields.reference(debts[0]) if len(debts) == 1 else ""
    return paper.render(
        draft, letterhead.in_use(tx, settings), settings, whose.reference, theirs, is_a_preview=True
    )
