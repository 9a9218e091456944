from datetime import date

import pytest

from tests.formats.builders import cii, joined, only, pdf, typeset, ubl
from tests.reading.letters import INQUIRY, booked, reply

SMALL = INQUIRY.model_copy(update={"amount": 80})
OFFICE = "post@schuldnerhilfe-nord.example"
SUPPLIES = "Anbei erhalten Sie die Rechnung für Ihre Bestellung von Toner und Kopierpapier."


def in_ubl(element):
    return ubl().replace(b"</ID>", b"</ID>" + element.encode(), 1)


def typed(syntax, code):
    return cii(code=code) if syntax == "cii" else in_ubl(f"<InvoiceTypeCode>{code}</InvoiceTypeCode>")


def bare(xml, amount="80,50"):
    return xml


def in_a_pdf(xml, amount="80,50"):
    page = [["Rechnung R-7"], ["Gesamtbetrag", f"{amount} EUR"], [f"Bitte zahlen Sie {amount} EUR."]]
    return joined(pdf(typeset(page)), embedded=xml)


each_syntax = pytest.mark.parametrize("syntax", ["cii", "ubl"])
each_wrapping = pytest.mark.parametrize("wrap", [bare, in_a_pdf])


@each_syntax
@each_wrapping
def test_an_ordinary_invoice_is_booked(syntax, wrap):
    assert booked(reply("Anbei die Rechnung.", [SMALL], attach=wrap(typed(syntax, 380)))) == {"A": "80.50"}


@each_syntax
@each_wrapping
@pytest.mark.parametrize("code", [389, 261, 381, 471, 527])
def test_an_invoice_that_its_issuer_pays_is_no_debt(syntax, wrap, code):
    reading = reply("Offen sind 80,50 EUR.", [SMALL], attach=wrap(typed(syntax, code)), threshold=0)

    assert (reading.decision, reading.doubts) == ("review", ["credit_balance"])


def test_ubls_own_document_for_self_billing_is_no_debt():
    assert reply("Anbei.", [SMALL], attach=ubl("SelfBilledInvoice")).doubts == ["credit_balance"]


@each_wrapping
@pytest.mark.parametrize(
    "xml",
    [
        cii("<DuePayableAmount>0.00</DuePayableAmount>").replace(b"100.50", b"-100.50"),
        ubl().replace(
            b"<PayableAmount>80.50", b"<TaxInclusiveAmount>-9.00</TaxInclusiveAmount><PayableAmount>0.00"
        ),
    ],
    ids=["cii", "ubl"],
)
def test_a_refund_that_has_been_paid_out_does_not_say_that_nothing_is_owed(xml, wrap):
    assert "credit_balance" in reply("Anbei.", [SMALL], attach=wrap(xml, "0,00"), threshold=0).doubts


def dated(day):
    issued = f'<IssueDateTime><DateTimeString format="102">{day}</DateTimeString></IssueDateTime>'
    return cii().replace(b"</TypeCode>", b"</TypeCode>" + issued.encode())


@each_wrapping
@pytest.mark.parametrize(
    ("xml", "issued"),
    [
        (dated("20160304"), date(2016, 3, 4)),
        (dated("20160304").replace(b"r:Exchanged", b"r:HeaderExchanged"), date(2016, 3, 4)),
        (in_ubl("<IssueDate>2016-03-04+01:00</IssueDate>"), date(2016, 3, 4)),
        (dated("20161304"), None),
        (cii(), None),
    ],
    ids=["cii", "zugferd 1", "ubl", "no such day", "none"],
)
def test_the_day_of_issue_is_read(xml, issued, wrap):
    assert only(wrap(xml)).invoice.issued == issued


def to_nobody_known(syntax, wrap, buyer, to=OFFICE, email=""):
    xml = typed(syntax, 380).replace(b"Ida Muster", buyer.encode())
    for end, address in [
        (
            "</BuyerTradeParty>",
            f"<URIUniversalCommunication><URIID>{email}</URIID></URIUniversalCommunication>",
        ),
        ("</AccountingCustomerParty>", f"<EndpointID>{email}</EndpointID>"),
    ]:
        xml = xml.replace(end.encode(), (address + end).encode())
    headers = {"From": "shop@werk.example", "To": to, "List_Unsubscribe": "<mailto:no@werk.example>"}
    return reply(SUPPLIES, [], "Ihre Bestellung", attach=wrap(xml), **headers)


@each_syntax
@each_wrapping
@pytest.mark.parametrize(
    ("buyer", "to", "email"),
    [
        ("Ida Muster", OFFICE, ""),
        ("Ida Muster", OFFICE, OFFICE),
        ("Ida Muster c/o Schuldnerhilfe Nord", OFFICE, ""),
        ("Ida Muster", f"ida@muster.example, {OFFICE}", ""),
    ],
)
def test_a_strangers_invoice_that_fits_no_inquiry_is_a_review(syntax, wrap, buyer, to, email):
    reading = to_nobody_known(syntax, wrap, buyer, to, email)

    assert (reading.decision, "no_inquiry" in reading.doubts) == ("review", True)


@each_syntax
@pytest.mark.parametrize(
    ("buyer", "email"), [("Schuldnerhilfe Nord e. V.", ""), ("AWO Schuldnerhilfe", OFFICE)]
)
def test_the_offices_own_invoice_is_ignored(syntax, buyer, email):
    assert to_nobody_known(syntax, in_a_pdf, buyer, email=email).decision == "ignore"
