"""How the office appears on its letters."""

from typing import Literal

import sqlalchemy as sa
from pydantic import BaseModel, Field
from sqlalchemy.dialects.postgresql import insert

from app.clients import addresses
from app.errors import BadInput
from app.ledger.letter_tables import letterhead
from app.letters.model import Lines, one_line
from app.settings import Settings
from app.spreadsheets import Language

MOST_LINES = 4


class Letterhead(BaseModel, extra="forbid"):
    name: Lines = Field("", description="By default, `OFFICE_NAME`.")
    address: Lines = Field("", description="Postal. A letter on paper needs it.")
    contact: Lines = Field("", description="Such as the phone number and the office's hours.")
    footer: Lines = Field("", description="Such as the office's legal details.")
    language: Language = Field("de", description="Of a first letter to a creditor.")
    layout: Literal["din_5008", "uk"] = "din_5008"

    @property
    def signature(self) -> str:
        """What follows the text in a mail."""
        return "\n".join(filter(None, (", ".join(addresses.lines(self.address)), self.contact, self.footer)))


def stored(tx: sa.Connection) -> Letterhead:
    return Letterhead(**tx.scalar(sa.select(letterhead.c.fields)) or {})


def in_use(tx: sa.Connection, settings: Settings) -> Letterhead:
    own = stored(tx)
    return own.model_copy(update={"name": one_line(own.name or settings.office_name or "")})


def put(tx: sa.Connection, new: Letterhead) -> Letterhead:
    from app import pdfs

    for name, lines in (
        ("address", addresses.lines(new.address)),
        *((name, getattr(new, name).splitlines()) for name in ("contact", "footer")),
    ):
        if len(lines) > MOST_LINES:
            raise BadInput(f"{name}: the letterhead has room for {MOST_LINES} lines. Shorten it.")
    if lacking := pdfs.unprintable(new.name + new.signature):
        raise BadInput(f"The letterhead cannot be printed with {' '.join(lacking)}. Leave that out.")
    row = insert(letterhead).values(fields=new.model_dump())
    tx.execute(
        row.on_conflict_do_update(constraint=letterhead.primary_key, set_={"fields": row.excluded.fields})
    )
    return new
