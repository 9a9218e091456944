"""The XML of e-invoices: ZUGFeRD 1, and CII (ZUGFeRD 2, Factur-X) and UBL, the two syntaxes of XRechnung."""

import re
from contextlib import suppress
from datetime import date
from decimal import Decimal
from xml.etree.ElementTree import Element

from app.formats import markup, text
from app.formats.model import Cell, Document, Found, Invoice, Line, Page, Unread, Unreadable
from app.formats.opener import Opener

_CREDIT_ROOTS = {"CreditNote", "SelfBilledInvoice", "SelfBilledCreditNote"}
_ROOTS = {"CrossIndustryDocument", "CrossIndustryInvoice", "Invoice", *_CREDIT_ROOTS}
# The type codes of UNTDID 1001 under which the issuer claims nothing.
_CREDIT_NOTES = {"81", "83", "262", "296", "308", "381", "396", "420", "458", "503", "532"}
_SELF_BILLED = {"261", "389", "471", "473", "500", "501", "502", "527"}
_ISSUED = (
    "ExchangedDocument/IssueDateTime/DateTimeString",
    "HeaderExchangedDocument/IssueDateTime/DateTimeString",
    "IssueDate",
)
_DAY = re.compile(r"\d{4}-?\d\d-?\d\d")
_BUYER_EMAIL = (
    ".//BuyerTradeParty/URIUniversalCommunication/URIID",
    ".//BuyerTradeParty//EmailURIUniversalCommunication/URIID",
    "AccountingCustomerParty//ElectronicMail",
    "AccountingCustomerParty//EndpointID",
)
_NUMBER = re.compile(r"[-+]?\d{1,12}(?:\.\d{1,12})?")
_DETAILS = {
    "Seller": (
        ".//SellerTradeParty/Name",
        "AccountingSupplierParty//RegistrationName",
        "AccountingSupplierParty//PartyName/Name",
    ),
    "Customer": (
        ".//BuyerTradeParty/Name",
        "AccountingCustomerParty//RegistrationName",
        "AccountingCustomerParty//PartyName/Name",
    ),
    "Customer number": (".//BuyerTradeParty/ID", "AccountingCustomerParty//PartyIdentification/ID"),
    "Invoice number": ("ExchangedDocument/ID", "HeaderExchangedDocument/ID", "ID"),
    "Your reference": (".//BuyerReference",),
    "Contract number": (".//ContractReferencedDocument/IssuerAssignedID", "ContractDocumentReference/ID"),
    "Payment reference": (".//PaymentReference", "PaymentMeans/PaymentID"),
    "Note": (
        "ExchangedDocument/IncludedNote/Content",
        "HeaderExchangedDocument/IncludedNote/Content",
        "Note",
    ),
}


def read(data: bytes, name: str, opener: Opener) -> Found:
    root = _root(data, opener)
    invoice = _invoice(root)
    details = [*((label, _first(root, *paths)) for label, paths in _DETAILS.items()), ("IBAN", invoice.iban)]
    lines = tuple(Line((Cell(f"{label}:", 0, 1), Cell(value, 1, 2))) for label, value in details if value)
    return [Document(name, (Page(lines),), invoice=invoice)]


def parse(data: bytes, opener: Opener) -> Invoice:
    return _invoice(_root(data, opener))


def _root(data: bytes, opener: Opener) -> Element:
    if len(data) > opener.limits.text_bytes:
        raise Unreadable(Unread.TOO_LARGE)
    return markup.parse(data)


def _invoice(root: Element) -> Invoice:
    if root.tag not in _ROOTS:
        raise Unreadable(Unread.UNSUPPORTED)
    payable, quote = _payable(root)
    iban = _first(
        root, ".//PayeePartyCreditorFinancialAccount/IBANID", "PaymentMeans/PayeeFinancialAccount/ID"
    )
    code = _first(root, "ExchangedDocument/TypeCode", "HeaderExchangedDocument/TypeCode", "InvoiceTypeCode")
    currency = _first(root, ".//InvoiceCurrencyCode", "DocumentCurrencyCode").upper()
    is_negative = _first(root, ".//GrandTotalAmount", "LegalMonetaryTotal/TaxInclusiveAmount").startswith("-")
    return Invoice(
        payable=payable,
        currency=currency,
        iban=iban.replace(" ", "").upper() if re.match(r"[A-Za-z]{2}\d\d", iban) else None,
        is_credit_note=root.tag in _CREDIT_ROOTS or code in _CREDIT_NOTES | _SELF_BILLED or is_negative,
        quote=f"{quote} {currency}".strip(),
        issued=_issued(root),
        buyer=_first(root, *_DETAILS["Customer"]),
        buyer_email=_first(root, *_BUYER_EMAIL).lower(),
    )


def _issued(root: Element) -> date | None:
    if day := _DAY.match(_first(root, *_ISSUED)):
        with suppress(ValueError):
            return date.fromisoformat(day[0])
    return None


def _payable(root: Element) -> tuple[Decimal, str]:
    for element in ("DuePayableAmount", "PayableAmount"):
        if stated := _first(root, f".//{element}"):
            return _amount(stated), f"{element} {stated}"
    # ZUGFeRD 1 may leave the subtraction to the reader.
    total, prepaid = _first(root, ".//GrandTotalAmount"), _first(root, ".//TotalPrepaidAmount")
    if not total:  # Some other XML that calls itself an invoice.
        raise Unreadable(Unread.UNSUPPORTED)
    less = f" less TotalPrepaidAmount {prepaid}" if prepaid else ""
    return _amount(total) - _amount(prepaid or "0"), f"GrandTotalAmount {total}{less}"


def _amount(stated: str) -> Decimal:
    if not _NUMBER.fullmatch(stated):
        raise Unreadable(Unread.DAMAGED)
    return Decimal(stated).quantize(Decimal("0.01"))


def _first(root: Element, *paths: str) -> str:
    values = (" ".join(text.clean(root.findtext(path) or "").split()) for path in paths)
    return next(filter(None, values), "")
