"""Whom letters go to: one for each creditor, by mail if an address works, or else on paper."""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass

from app.clients import creditors
from app.clients.creditors import Creditor
from app.clients.model import Debt
from app.letters import mail_addresses
from app.letters.model import Note
from app.reading.matching.keys import name_words
from app.reading.text.words import WORD, fold


@dataclass(frozen=True)
class Recipient:
    debts: Sequence[Debt]
    name: str
    to: str | None
    address: str
    notes: Sequence[Note] = ()

    @property
    def creditor_name(self) -> str:
        return self.debts[0].creditor_name


def of(debts: Iterable[Debt], bounced: Set[str], *, can_mail: bool) -> list[Recipient]:
    """A creditor gets a further letter only for debts that another agent collects, or that a spouse owes."""
    groups = defaultdict(list)
    for debt in debts:
        groups[
            debt.creditor_key, creditors.key_of(debt.representative), frozenset(name_words(debt.debtor_name))
        ].append(debt)
    return [_recipient(own, bounced, can_mail) for own in groups.values()]


def _recipient(debts: Sequence[Debt], bounced: Set[str], can_mail: bool) -> Recipient:
    holder, agent = debts[0].holder, debts[0].agent
    listed = [debt.creditor_email for debt in debts]
    not_the_holders = [one for one in listed if not (holder and _is_the_holders(one, holder))]
    if agent and (agent.email or agent.address or any(not_the_holders)):
        name, address, written = debts[0].representative, agent.address, [agent.email, *not_the_holders]
    else:
        name, address = debts[0].creditor_name, holder.address if holder else ""
        written = [*listed, holder.email if holder and _may_use_the_books(holder) else ""]
    usable = list(filter(None, map(mail_addresses.first_in, written)))
    working = [one for one in usable if one.lower() not in bounced]
    is_on_paper = address and not (working and can_mail)
    # With no other way, even one that has bounced is worth a try.
    to = None if is_on_paper else next(iter(working or usable), None)
    notes = {
        Note.BOUNCED_BEFORE: to and to not in working,
        Note.FROM_THE_BOOK: to and not agent and to not in map(mail_addresses.first_in, listed),
        Note.MAY_BE_DOUBLED: any(debt.may_duplicate for debt in debts),
    }
    return Recipient(debts, name, to, address, [note for note, applies in notes.items() if applies])


def _is_the_holders(email: str, holder: Creditor) -> bool:
    """A debt has one mail address, which may be its agent's."""
    words = (word for word in WORD.findall(fold(holder.name)) if len(word) > 3)
    return email == holder.email or next(words, "@") in email.lower().rpartition("@")[2]


def _may_use_the_books(holder: Creditor) -> bool:
    """A private lender's mail address may have come with another client's debt to a namesake."""
    return not holder.address or "email" in holder.entered or creditors.is_a_company(holder.name)
