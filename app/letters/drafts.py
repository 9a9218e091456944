"""Write, edit and discard drafts. Drafting twice gives the same drafts, and keeps a person's edits."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any
from uuid import UUID

import sqlalchemy as sa
from pydantic import BaseModel, Field
from uuid_utils.compat import uuid7

from app.clients import addresses, other_clients, register, reminders
from app.db import Database
from app.errors import BadInput, Conflict, NotFound
from app.ledger.letter_tables import letters
from app.letters import fields, letterhead, mail_addresses, store, templates, templating
from app.letters.composing import REMINDERS, Composed, Composer
from app.letters.letterhead import Letterhead
from app.letters.model import (
    MOST_AT_ONCE,
    Body,
    Drafts,
    Letter,
    Lines,
    Purpose,
    State,
    Stopped,
    Subject,
    one_line,
)
from app.letters.templating import Missing
from app.reading.matching import codes
from app.settings import LONGEST_DAYS, Settings
from app.spreadsheets import Language


class Reminding(BaseModel, extra="forbid"):
    language: Language | None = Field(
        None, description="By default that of the last letter, or the letterhead's."
    )
    days: int | None = Field(
        None, ge=0, le=LONGEST_DAYS, description="Remind only those who have had this long."
    )


class Wanted(Reminding):
    letter: Purpose = Field(description="`reminder` covers both requests and offers.")
    debt_ids: list[UUID] | None = Field(
        None, max_length=1000, description="Only for these, and even if they have had this letter."
    )


class Changes(BaseModel, extra="forbid"):
    """What is left out stays as it is."""

    subject: Subject | None = None
    text: Body | None = None
    to: Lines | None = Field(None, description="Empty for a letter on paper.")
    address: Lines | None = None


def draft(tx: sa.Connection, settings: Settings, client: str, wanted: Wanted, by: str) -> Drafts:
    """A letter that lacks a value is listed under `stopped`, and the others are drafted."""
    composer, drafted = Composer(tx, settings, client), Drafts(items=[])
    picked = None if wanted.debt_ids is None else composer.picked(wanted.debt_ids)
    for purpose in REMINDERS if wanted.letter is Purpose.REMINDER else [wanted.letter]:
        waiting = [one for one in composer.letters if one.state is State.DRAFT and one.letter is purpose]
        debts = composer.due(purpose, wanted.days) if picked is None else composer.eligible(purpose)
        ids = {one.id for one in debts if picked is None or one in picked}
        touched = [one for one in waiting if not ids.isdisjoint(one.debt_ids)]
        kept = {one.id for one in touched if one.edited_by}
        # A draft is written anew with all its debts, and an edited one is left as it is.
        ids |= {debt_id for one in touched for debt_id in one.debt_ids}
        ids -= {debt_id for one in touched if one.edited_by for debt_id in one.debt_ids}
        composed = composer.compose(
            purpose, [one for one in composer.eligible(purpose) if one.id in ids], wanted.language
        )
        for letter in composed:
            try:
                kept.add(_store(tx, composer, letter, waiting, by))
            except Missing as missing:
                whose = {"client": client, "creditor_name": letter.recipient.creditor_name}
                drafted.stopped.append(Stopped(**whose, field=missing.field, detail=str(missing)))
        covered = {debt_id for letter in composed for debt_id in letter.debt_ids}
        _delete(
            tx,
            [one.id for one in waiting if one.id not in kept and _is_superseded(tx, composer, one, covered)],
        )
        drafted.items += store.by_id(tx, kept)
    return drafted


def refuse_if_all_stopped(drafted: Drafts) -> Drafts:
    if drafted.stopped and not drafted.items:
        causes: dict[str, list[str]] = {}
        for one in drafted.stopped:
            causes.setdefault(one.detail, []).append(one.creditor_name)
        raise BadInput(
            "\n".join(f"Not drafted for {', '.join(names)}: {detail}" for detail, names in causes.items())
        )
    return drafted


def remind_all(db: Database, settings: Settings, wanted: Reminding, by: str) -> Drafts:
    """From the list of the unanswered. Each client has a transaction, so that no file is locked for long."""
    days = settings.reminder_after_days if wanted.days is None else wanted.days
    with db.statements() as connection:
        waiting = store.find(connection, store.is_in(State.DRAFT), letters.c.letter.in_(REMINDERS))
    due = (one.client for one in reminders.every(db, days, zone=settings.zone))
    whole = Drafts(items=[])
    for client in dict.fromkeys([*(one.client for one in waiting), *due]):
        if len(whole.items) >= MOST_AT_ONCE:
            return whole.model_copy(update={"has_more": True})
        with suppress(NotFound), db.transaction() as tx:  # The client may have been erased meanwhile.
            own = draft(
                tx, settings, client, Wanted(letter=Purpose.REMINDER, language=wanted.language, days=days), by
            )
            whole.items += own.items
            whole.stopped += own.stopped
    return whole


def current(tx: sa.Connection, composer: Composer, drafts: Sequence[Letter]) -> dict[UUID, Composed]:
    """By id, without those whose debts, figures or recipient have changed since they were drafted."""
    facts = sa.select(letters.c.id, letters.c.facts).where(letters.c.id.in_(one.id for one in drafts))
    stored = {row.id: row.facts for row in tx.execute(facts)}
    return {one.id: now for one in drafts if (now := composer.again(one)) and now.facts == stored[one.id]}


def edit(tx: sa.Connection, settings: Settings, letter_id: UUID, changes: Changes, by: str) -> Letter:
    before = _locked_draft(tx, letter_id)
    given = changes.model_dump(exclude_none=True)
    if "to" in given:
        given["to"] = mail_addresses.first_in(given["to"])
        if changes.to and not given["to"]:
            raise BadInput("to: this is no mail address. Give one, or leave it empty for a letter on paper.")
    if unfilled := templating.fields_in(f"{changes.subject} {changes.text}") & fields.REMEDIES.keys():
        raise BadInput(f"{{{min(unfilled)}}} is filled in only in a template. In a draft, write it out.")
    if "subject" in given:
        given["subject"] = _with_code(given["subject"], before.code)
    if different := {name: value for name, value in given.items() if value != getattr(before, name)}:
        after = before.model_copy(update=different)
        check_route(letterhead.in_use(tx, settings), vars(after))
        known = "\n".join([before.subject, before.text, before.address])
        other_clients.refuse(tx, before.client, "\n".join([after.subject, after.text, after.address]), known)
        tx.execute(
            letters.update()
            .where(letters.c.id == letter_id)
            .values(**different, edited_by=by, edited_at=sa.func.clock_timestamp())
        )
    return store.get(tx, letter_id)


def discard(tx: sa.Connection, letter_id: UUID) -> None:
    _delete(tx, [_locked_draft(tx, letter_id).id])


def check_route(head: Letterhead, letter: dict[str, Any]) -> None:
    """A letter on paper needs two addresses, and must be printable."""
    if letter["to"]:
        return
    if not addresses.lines(letter["address"]):
        raise Missing(
            "creditor_address",
            "creditor_address is missing. Give the creditor a mail or a postal address, in the address book.",
        )
    if not head.address:
        raise Missing(
            "office_address",
            "office_address is missing, and a letter on paper needs it. Enter it in the letterhead.",
        )
    from app.letters import paper

    paper.check(letter["recipient"], letter["address"], f"{head.name} {letter['subject']} {letter['text']}")


def _store(
    tx: sa.Connection, composer: Composer, letter: Composed, waiting: Sequence[Letter], by: str
) -> UUID:
    """Returns the id of the draft for these debts: a new one, or the one that is there."""
    own = [one for one in waiting if not set(one.debt_ids).isdisjoint(letter.debt_ids)]
    code = own[0].code if own and own[0].debt_ids == letter.debt_ids else codes.new()
    template, values = templates.get(tx, letter.purpose, letter.language), letter.values | {"code": code}
    row = {
        "creditor_name": letter.recipient.creditor_name,
        "recipient": letter.recipient.name,
        "to": letter.recipient.to,
        "address": letter.recipient.address,
        "subject": _with_code(one_line(templating.fill(template.subject, values, fields.REMEDIES)), code),
        "text": templating.fill(template.text, values, fields.REMEDIES),
        "language": letter.language,
        "notes": [note.name for note in letter.notes],
        "facts": letter.facts,
    }
    check_route(composer.head, row)
    same = sa.select(letters.c.id).filter_by(code=code, **row)
    if own and tx.scalar(same):
        return own[0].id
    # A new id, so that nobody releases words that they have not seen.
    _delete(tx, [one.id for one in own])
    letter_id = uuid7()
    ids = {
        "id": letter_id,
        "client": composer.file.client,
        "debt_ids": letter.debt_ids,
        "authority_id": letter.authority_id,
    }
    tx.execute(letters.insert().values(**row, **ids, letter=letter.purpose, code=code, drafted_by=by))
    return letter_id


def _is_superseded(tx: sa.Connection, composer: Composer, draft: Letter, covered: Collection[UUID]) -> bool:
    if draft.edited_by:
        return False
    return any(one in covered for one in draft.debt_ids) or not current(tx, composer, [draft])


def _with_code(subject: str, code: str) -> str:
    return subject if code in subject else f"{subject} [{code}]"


def _locked_draft(tx: sa.Connection, letter_id: UUID) -> Letter:
    register.lock(tx, [store.get(tx, letter_id).client])
    if (letter := store.get(tx, letter_id)).state is not State.DRAFT:
        raise Conflict("This letter has been released, and its copy stays as it is.")
    return letter


def _delete(tx: sa.Connection, ids: Collection[UUID]) -> None:
    tx.execute(letters.delete().where(letters.c.id.in_(ids), store.IS_A_DRAFT))
