"""Letters for the post, the authority, and the sheets for the court."""

import io
from random import Random

import pypdfium2 as pdfium
import pytest
from openpyxl import load_workbook
from PIL import Image
from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.pdfgen.canvas import Canvas

from app.clients import addresses
from tests.support.casework import HALDEN, ORVIK, TARN
from tests.support.letters import a_pdf, pages_of
from training import printing

POST = {"creditor_email": "", "address": "Unit 4, 1 Grid Road, Leeds, LS1 4AB"}
MM = 72 / 25.4


def to_print(office, **query):
    return office.request("GET", "/letters/print", params=query)


def a_photo():
    out = io.BytesIO()
    Image.new("RGB", (3000, 4000), "ivory").save(out, "JPEG")
    return out.getvalue()


def a_locked_pdf():
    out = io.BytesIO()
    canvas = Canvas(out, encrypt=StandardEncryption("secret"))
    canvas.showPage()
    canvas.save()
    return out.getvalue()


def test_creditors_without_a_mail_address_get_one_pdf_until_they_are_posted(case, office, letterhead):
    case.authorise(a_photo()).raise_for_status()
    case.owes(HALDEN, **POST)
    case.owes("Şişli Łódź Иванов", "", **POST)
    case.owes(TARN, "TB-556677")
    assert to_print(office).status_code == 404

    assert len(case.send()) == 1
    waiting = office.get("/letters", state="to_print")["items"]
    pages = pages_of(to_print(office).content)

    firsts = [page for page in pages if "Dear Sir" in page]
    assert [
        one["code"] in page and one["recipient"] in page for one, page in zip(waiting, firsts, strict=True)
    ] == [True] * 2
    assert pages.count("") == 2  # the authority, behind each
    office.post("/letters/posted", {"ids": [one["id"] for one in waiting]})
    assert ({one["state"] for one in case.letters}, to_print(office).status_code) == ({"sent"}, 404)


def test_printed_on_both_sides_no_two_letters_share_a_sheet(case, office, letterhead):
    case.owes(HALDEN, **POST)
    case.owes(TARN, "TB-556677", **POST)
    case.release(case.draft("breakdown_request", debt_ids=[one["id"] for one in case.file["debts"]]))

    pages = pages_of(to_print(office, both_sides=True).content)

    assert ["Dear Sir" in page for page in pages] == [True, False, True, False]


@pytest.mark.parametrize(("layout", "window"), [("din_5008", (20, 62.7, 105, 90)), ("uk", (20, 57, 100, 81))])
def test_the_window_shows_the_whole_address_and_nothing_of_the_client(
    case, office, letterhead, layout, window
):
    letterhead(layout=layout)
    name = "The Amalgamated Northern Gas, Light and Coke Company of Leeds Ltd"
    case.owes(name, **POST)
    case.release(case.draft())
    left, top, right, bottom = (one * MM for one in window)

    with pdfium.PdfDocument(to_print(office).content) as pdf:
        height = pdf[0].get_height()
        shown = pdf[0].get_textpage().get_text_bounded(left, height - bottom, right, height - top)

    assert shown.split() == f"{name} Unit 4 1 Grid Road Leeds LS1 4AB".split()


def test_the_printed_code_survives_a_scanner(case, office, letterhead):
    case.owes(reference="", **POST)
    [letter] = case.release(case.draft())
    text = f"Collections\n\nYour reference: {letter['code']}\n\nDear Sir or Madam,\n\nImke Sandvoss\n\n"
    text += "Thank you for your letter. The total balance outstanding is EUR 1,250.40.\n\nYours faithfully"
    scan = printing.scanned(printing.printed(text, Random(1)), Random(1))

    job_id = office.request("POST", "/replies", content=scan).json()["job_id"]
    office.work()

    best = office.job(job_id)["result"]["candidates"][0]
    assert ([best["inquiry_id"]], "code" in best["signals"]) == (letter["inquiry_ids"], True)


def test_a_drafts_preview_says_that_it_is_one(case, office, letterhead):
    case.owes()
    [draft] = case.draft()

    assert "DRAFT" in pages_of(office.request("GET", f"/letters/{draft['id']}/copy").content)[0]
    assert to_print(office, ids=draft["id"]).status_code == 409


def test_a_letter_on_paper_needs_the_offices_address(case):
    case.owes(**POST)

    assert "office_address is missing" in case.try_to_draft().text


def test_a_name_that_cannot_be_printed_stops_the_draft(case, letterhead):
    case.owes("東京 Trading", **POST)

    assert "The typeface has no 京 東" in case.try_to_draft().json()["detail"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"Signed, Imke", "no PDF"),
        (a_pdf()[:300], "damaged"),
        (a_locked_pdf(), "password"),
        (a_pdf(*"1234567"), "6 pages"),
    ],
    ids=["text", "cut off", "locked", "long"],
)
def test_an_authority_that_cannot_be_enclosed_is_refused_with_the_cause(case, content, cause):
    refused = case.authorise(content)

    assert refused.is_client_error and cause in refused.text


@pytest.mark.parametrize(
    ("typed", "street", "town"),
    [
        ("Postweg 4, 20095 Hamburg", "Postweg 4", "20095 Hamburg"),
        ("Postweg 4 20095 Hamburg", "Postweg 4", "20095 Hamburg"),
        ("Haus B\r\nPostweg 4\r\nA-1010 Wien\r\nÖsterreich", "Haus B, Postweg 4", "A-1010 Wien, Österreich"),
        ("1 Grid Road, Leeds, LS1 4AB", "1 Grid Road", "Leeds, LS1 4AB"),
        ("1200 Grid Road, Leeds LS1 4AB", "1200 Grid Road", "Leeds LS1 4AB"),
        ("Hamburg", "Hamburg", ""),
    ],
)
def test_an_address_is_split_into_street_and_town(typed, street, town):
    assert addresses.parts(typed) == (street, town)


def sheets(case):
    book = load_workbook(io.BytesIO(case.office.request("GET", f"{case.path}/schedule").content))
    tables = {}
    for sheet in book.worksheets[1:]:
        rows = list(sheet.values)
        start = next(at for at, row in enumerate(rows) if row[0] == "No.")
        tables[sheet.title] = [dict(zip(rows[start], row, strict=True)) for row in rows[start + 1 :]]
    return tables


def test_a_creditor_has_one_number_on_both_sheets_and_keeps_it(case, office):
    case.owes(TARN, "TB-556677", total="100.00")
    case.owes(TARN, "TB-990011", total="200.00")
    gone = case.owes(ORVIK, "OM-448811", total="50.00")
    sheets(case)

    case.owes(HALDEN, estimate="100.00")
    office.request("DELETE", f"/inquiries/{gone}")
    office.request("PATCH", f"/creditors/{case.debt(TARN)['holder']['id']}", json={"name": "Aaron Bank"})

    claims, creditors, _ = sheets(case).values()
    assert [(row["No."], row["Creditor"], row["All of this creditor's claims"]) for row in claims] == [
        (2, "Aaron Bank", None),
        (2, "Aaron Bank", 300),
        (3, HALDEN, 100),
        (None, "Sum, provisional", 400),
    ]
    assert [(row["No."], row["Share in %"]) for row in creditors] == [(2, 75), (3, 25), (None, None)]
    assert claims[2]["Ground"] == "The amount is estimated"


def test_the_sheets_list_what_is_missing_until_it_is_entered(case, office):
    def gaps():
        return [one["what"] for one in office.get(f"{case.path}/schedule/gaps")["items"]]

    inquiry_id = case.owes(address="Postfach 12, 20095 Hamburg")
    assert gaps() == ["client_address", "plan", "total", "ground", "street", "legal_representative"]
    *_, lacking = pages_of(office.request("GET", f"{case.path}/schedule?format=pdf").content)
    assert "takes no PO box" in lacking and len(sheets(case)["Still missing"]) == 6

    figures = {"total": "110", "principal": "100", "interest": "10", "why": "a call"}
    office.post(f"/claims/{inquiry_id}/bookings", figures)
    details = {"ground": "Strom", "interest_until": "2026-03-01", "title": "Urteil", "is_disputed": True}
    office.request("PATCH", f"/debts/{case.debt()['id']}", json=details)
    entry = {"address": "Postweg 4, 20095 Hamburg", "legal_representative": "Ute Brandt"}
    office.request("PATCH", f"/creditors/{case.debt()['holder']['id']}", json=entry)
    office.request("PATCH", case.path, json={"address": "Mühlweg 1, 34117 Kassel"})
    case.plan()

    assert gaps() == []
    six, seven = pages_of(office.request("GET", f"{case.path}/schedule?format=pdf&language=de").content)
    assert f"1 {HALDEN} 100,00 10,00 01.03.2026 110,00 Strom; Bestritten x 110,00 EUR" in " ".join(
        six.split()
    )
    assert "Postweg 4 20095 Hamburg HE-730001 Ute Brandt 110,00 EUR 100,00" in " ".join(seven.split())
