"""The words in an exported sheet, in English and German."""

from app.spreadsheets import Language

_WORDS = {
    "number": ("No.", "Nr."),
    "inquiry_id": ("Inquiry", "Anfrage"),
    "client_name": ("Client", "Klient"),
    "client_reference": ("Our reference", "Unser Zeichen"),
    "creditor_name": ("Creditor", "Gläubiger"),
    "representative": ("Representative", "Vertreter"),
    "creditor_email": ("Creditor email", "E-Mail Gläubiger"),
    "creditor_reference": ("Their reference", "Zeichen Gläubiger"),
    "former_holders": ("Formerly held by", "Früherer Gläubiger"),
    "principal": ("Principal", "Hauptforderung"),
    "interest": ("Interest", "Zinsen"),
    "costs": ("Costs", "Kosten"),
    "payments": ("Payments", "Zahlungen"),
    "total": ("Total", "Gesamtforderung"),
    "currency": ("Currency", "Währung"),
    "as_of": ("As of", "Stand"),
    "share": ("Share in %", "Anteil in %"),
    "estimate": ("Our estimate", "Unsere Schätzung"),
    "amount": ("Our estimate", "Unsere Schätzung"),
    "source": ("Source", "Quelle"),
    "letter": ("Letter", "Schreiben"),
    "sent_at": ("Sent on", "Gesendet am"),
    "days": ("Days", "Tage"),
    "note": ("Note", "Hinweis"),
    "ground": ("Ground", "Forderungsgrund"),
    "title": ("Title", "Titel"),
    "security": ("Security", "Sicherheit"),
    "is_related": ("Related person", "Nahestehende Person"),
    "is_disputed": ("Disputed", "Bestritten"),
    "interest_until": ("Interest until", "Zinsen bis"),
    "creditor_address": ("Creditor address", "Anschrift Gläubiger"),
    "representative_address": ("Representative address", "Anschrift Vertreter"),
    "may_duplicate": ("Possible duplicate of no.", "Möglicherweise doppelt mit Nr."),
    "provisional": (
        "Provisional: a debt may be counted twice",
        "Vorläufig: eine Forderung zählt vielleicht doppelt",
    ),
    "corrected": ("Corrected by hand", "Von Hand korrigiert"),
    "sum": ("Sum", "Summe"),
    "unstated": ("No figure from the creditor yet", "Noch kein Betrag vom Gläubiger"),
    "entered": ("Entered by hand", "Von Hand eingetragen"),
    "claim_request": ("Claim request", "Forderungsanfrage"),
    "settlement_offer": ("Settlement offer", "Vergleichsangebot"),
}


def translated(word: str, language: Language) -> str:
    return _WORDS[word][language == "de"]
