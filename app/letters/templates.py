"""The wording of each letter: the office's own, or else ours from `wording/`."""

import sqlalchemy as sa
from pydantic import BaseModel, Field
from sqlalchemy.dialects.postgresql import insert

from app.clients import other_clients
from app.ledger.letter_tables import letter_templates
from app.letters import fields, templating, wording
from app.letters.model import Body, Purpose, Subject
from app.translations import LANGUAGES, Language


class Wording(BaseModel, extra="forbid"):
    subject: Subject
    text: Body


class Template(Wording):
    letter: Purpose
    language: Language
    fields: list[str] = Field(description="Those that it may use.")
    changed_by: str | None = Field(description="Null while it is Sortroom's own.")


def get(tx: sa.Connection, letter: Purpose, language: Language) -> Template:
    own = tx.execute(letter_templates.select().where(_is(letter, language))).mappings().first()
    found = own or wording.of(language)[letter] | {"letter": letter, "language": language, "changed_by": None}
    return Template(**found, fields=fields.names_for(letter))


def every(tx: sa.Connection) -> list[Template]:
    return [get(tx, letter, language) for language in LANGUAGES for letter in Purpose]


def put(tx: sa.Connection, letter: Purpose, language: Language, new: Wording, by: str) -> Template:
    before = get(tx, letter, language)
    for where, template in new:
        templating.check(template, before.fields, where)
    other_clients.refuse(tx, None, f"{new.subject}\n{new.text}", f"{before.subject}\n{before.text}")
    row = insert(letter_templates).values(letter=letter, language=language, changed_by=by, **dict(new))
    tx.execute(row.on_conflict_do_update(constraint=letter_templates.primary_key, set_=dict(row.excluded)))
    return get(tx, letter, language)


def reset(tx: sa.Connection, letter: Purpose, language: Language) -> Template:
    tx.execute(letter_templates.delete().where(_is(letter, language)))
    return get(tx, letter, language)


def _is(letter: Purpose, language: Language) -> sa.ColumnElement[bool]:
    return (letter_templates.c.letter == letter.value) & (letter_templates.c.language == language)
