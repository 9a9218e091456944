"""Tell which column holds which field, from German or English headings or the user's own mapping."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from app.errors import BadInput
from app.formats.text import clean
from app.importing.inquiry_list.model import CELL_CHARACTERS, Cell, quoted
from app.reading.text.words import fold

# A heading after the bar is vague, and counts only where no column has a plainer one.
_SYNONYMS = {
    "id": """inquiry id, inquiry no, enquiry id, enquiry no, request id, anfrage id, anfrage nr, anfragen nr,
        vorgang id, vorgangs id, vorgang nr, vorgangs nr, forderungs id
        | inquiry, enquiry, anfrage, vorgang, kennung, key, nr""",
    "client_name": """client, debtor, debtor name, full name, klient, klientin, klient in, klient name,
        klientenname, name klient, schuldner, schuldnerin, schuldner in, schuldnername, name schuldner,
        mandant, mandant name, mandantenname, ratsuchende, ratsuchender, name vorname
        | name, customer, customer name, kunde, kundenname""",
    "first_name": "given name, forename, client first name, vorname, vornamen, klient vorname",
    "last_name": "surname, family name, client last name, nachname, familienname, zuname, klient nachname",
    "client_reference": """client no, client id, our reference, case no, case reference, file no,
        unser zeichen, unser aktenzeichen, unsere referenz, eigenes aktenzeichen, aktenzeichen klient,
        klient aktenzeichen, klient referenz, klientenreferenz, klienten nr, klient nr, mandanten nr,
        akten nr, fall nr | aktenzeichen, akte""",
    "creditor_name": """creditor, gläubiger, gläubigerin, gläubiger in, gläubigername, name gläubiger
        | company, lender, firma""",
    "creditor_email": """creditor mail, creditor email address, gläubiger email, gläubiger mail,
        email gläubiger, gläubiger email adresse, email adresse gläubiger
        | email, mail, email address, email adresse""",
    "creditor_reference": """creditor account, their reference, your reference, account no,
        account reference, gläubiger aktenzeichen, aktenzeichen gläubiger, gläubigerzeichen,
        zeichen gläubiger, gläubiger referenz, referenz gläubiger, ihr zeichen, fremdes aktenzeichen
        | account, customer no, contract no, kunden nr, vertrags nr, konto nr, forderungs nr""",
    "representative": """creditor representative, represented by, vertreter, vertreterin, vertreten durch,
        gläubigervertreter, vertreter gläubiger, bevollmächtigter | agency, inkassobüro""",
    "amount": """balance, amount owed, last known balance, betrag, forderungsbetrag, forderungshöhe,
        forderungssumme, gesamtforderung, saldo | debt, total, outstanding, forderung, summe, schulden""",
    "currency": "currency code, ccy, währung, whg",
    "letter": """letter type, schreiben, anschreiben, brief, briefart, brieftyp, art schreiben
        | type, kind, art, typ""",
    "sent_at": """sent, sent on, date sent, sent date, letter date, gesendet, gesendet am, versendet,
        versendet am, versandt am, verschickt am, angeschrieben am, versanddatum, sendedatum, briefdatum
        | date, datum""",
    "message_id": "mail id, email id, nachrichten id, nachricht id",
}
# These came later. No heading is vague, and none is an error twice, so that every older list is still taken.
FURTHER = {
    "debt_id": "debt no, debt key, schuld id, schuld nr",
    "ticket_id": "ticket, ticket no, zendesk ticket, zendesk ticket id, zendesk id",
    "metadata": "metadaten",
    "client_address": "debtor address, anschrift klient, klient anschrift, anschrift schuldner",
    "date_of_birth": "client date of birth, birth date, dob, born on, geburtsdatum, geboren am",
    "creditor_address": "creditor postal address, anschrift gläubiger, gläubigeranschrift",
    "representative_address": "agent address, anschrift vertreter, vertreter anschrift",
    "ground": "ground of claim, forderungsgrund, schuldgrund",
    "title": "enforcement title, judgment, vollstreckungstitel, schuldtitel",
    "security": "collateral, sicherheit, sicherheiten",
    "is_related": "related, related person, nahestehend, nahestehende person",
    "is_disputed": "disputed, bestritten",
    "interest_until": "interest to, zinsen bis, zinsen berechnet bis",
}
_SYNONYMS |= FURTHER
_SHORT_FORMS = {"no": "nr", "number": "nr", "ref": "reference", "az": "aktenzeichen", "des": "", "of": ""}
_UNIT = re.compile(r"\(.*\)|\[.*\]|\b(?:in )?(?:eur|euro|chf|gbp|usd)\b")
_CHOSEN, _EXACT, _PLAIN, _VAGUE = range(4)


@lru_cache(maxsize=1024)
def key(text: str) -> str:
    """A few words, without their case, punctuation and ways of spelling an umlaut."""
    words = re.findall("[a-z0-9]+", fold(clean(text[:CELL_CHARACTERS])))
    joined = "".join(_SHORT_FORMS.get(word, word) for word in words)
    return re.sub("(?<=[aou])e", "", joined.replace("nummer", "nr").replace("number", "nr"))


_KNOWN = {
    key(heading): (rank, field)
    for field, synonyms in _SYNONYMS.items()
    for rank, group in enumerate([field, *synonyms.split("|")], _EXACT)
    for heading in group.split(",")
}


def mapping(pairs: Iterable[str]) -> dict[str, str]:
    """Parse each FIELD=HEADING. An empty heading leaves the field out."""
    columns = {}
    for pair in pairs:
        field, equals, heading = map(str.strip, pair.partition("="))
        if not equals or field not in _SYNONYMS:
            fields = ", ".join(_SYNONYMS)
            raise BadInput(f"The column {quoted(pair)} is not FIELD=HEADING. The fields are {fields}.")
        columns[field] = heading
    return columns


def _meaning(heading: Cell, chosen: Mapping[str, str]) -> tuple[int, str] | None:
    if not isinstance(heading, str) or not heading.strip() or len(heading) > CELL_CHARACTERS:
        return None
    for field, wanted in chosen.items():
        if clean(heading).casefold().split() == clean(wanted).casefold().split():
            return _CHOSEN, field
    known = _KNOWN.get(key(heading)) or _KNOWN.get(key(_UNIT.sub("", heading.lower())))
    return known if known and known[1] not in chosen else None


def likeness(row: Sequence[Cell], chosen: Mapping[str, str]) -> int:
    """How many fields the row would name if it were the header."""
    return len({meaning[1] for cell in row if (meaning := _meaning(cell, chosen))} - FURTHER.keys())


def positions(header: Sequence[Cell], chosen: Mapping[str, str]) -> dict[str, int]:
    claims = defaultdict(list)
    for position, heading in enumerate(header):
        if meaning := _meaning(heading, chosen):
            claims[meaning[1]].append((meaning[0], position))
    found = {}
    for field, rivals in claims.items():
        (rank, found[field]), *others = sorted(rivals)
        if others and others[0][0] == rank and field not in FURTHER:
            both = " and ".join(quoted(str(header[at])) for at in (found[field], others[0][1]))
            raise BadInput(
                f"The columns {both} could both be {field}. "
                f"Rename one, or choose with the option column: {field}=HEADING."
            )
    # Beside "Vorname", a column "Name" holds the surname.
    if "client_name" in found and "last_name" not in found and "first_name" in found:
        found["last_name"] = found.pop("client_name")
    if "client_name" in found and "last_name" in found:
        prefers_parts = "last_name" in chosen or min(claims["client_name"])[0] == _VAGUE
        for field in ("client_name",) if prefers_parts else ("first_name", "last_name"):
            found.pop(field, None)
    return found


def missing(found: Iterable[str], chosen: Mapping[str, str]) -> list[str]:
    have = {*found, "client_name"} if "last_name" in found else set(found)
    needed = dict.fromkeys(["id", "client_name", *(field for field in chosen if chosen[field])])
    return [field for field in needed if field not in have]
