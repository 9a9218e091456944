import csv
import io
from datetime import datetime

import pytest
from openpyxl import load_workbook

from tests.support.casework import BRUNO, IMKE, TARN, a_balance, a_debt, a_list, unzipped

DEBT, LOAN = a_debt(1), a_debt(2, TARN)
FORMULAS = ['=HYPERLINK("x")', "+1+cmd|' /C calc'!A0", "@SUM(A1)", "Acme;=1+1", "Acme,-2+cmd|x!A0", " =1"]


def schedule(office, form, language="en"):
    path = f"/clients/{IMKE}/schedule?format={form}&language={language}"
    return office.request("GET", path).raise_for_status().content


@pytest.fixture
def answered(office):
    office.ask(DEBT, LOAN)
    mails = [a_balance(DEBT, "EUR 12.05"), a_balance(LOAN, "EUR 1,200.00")]
    for mail in mails:
        office.receive(mail)
    office.work()
    return mails


@pytest.mark.parametrize(
    ("language", "separator", "expected"),
    [
        ("en", ",", {"Creditor": "Halden Energy Ltd", "Total": "12.05", "As of": "2026-03-10"}),
        ("de", ";", {"Gläubiger": "Halden Energy Ltd", "Gesamtforderung": "12,05", "Stand": "10.03.2026"}),
    ],
)
def test_a_csv_is_written_as_the_excel_of_its_language_reads_it(
    office, answered, language, separator, expected
):
    content = schedule(office, "csv", language)

    first, _, total = csv.DictReader(io.StringIO(content.decode("utf-8-sig")), delimiter=separator)

    assert content.startswith(b"\xef\xbb\xbf")
    assert expected.items() <= first.items()
    assert {"1212.05", "1212,05"} & set(total.values())


def test_a_workbook_has_numbers_and_dates(office, answered):
    heading, first, _, total = load_workbook(io.BytesIO(schedule(office, "xlsx"))).active.values

    row = dict(zip(heading, first, strict=True))
    assert (row["Total"], row["Share in %"], row["As of"]) == (12.05, 0.99, datetime(2026, 3, 10))  # noqa: DTZ001
    assert total[heading.index("Total")] == 1212.05


def test_no_text_becomes_a_formula_even_in_the_wrong_excel(office):
    office.ask(
        *(
            a_debt(number, creditor_reference=text) | {"creditor_name": text}
            for number, text in enumerate(FORMULAS)
        )
    )

    cells = [cell for row in load_workbook(io.BytesIO(schedule(office, "xlsx"))).active for cell in row]
    texts = [schedule(office, "csv", language).decode() for language in ("en", "de")]

    assert "@SUM(A1)" in {cell.value for cell in cells}
    assert {cell.data_type for cell in cells} == {"s", "n"}
    split = (
        cell
        for text in texts
        for mark in ",;"
        for row in csv.reader(io.StringIO(text), delimiter=mark)
        for cell in row
    )
    assert [cell for cell in split if cell.lstrip().startswith(("=", "+", "-", "@"))] == []


def test_the_zip_has_the_originals_but_none_that_names_another_client(office, answered):
    other = a_debt(3, client=BRUNO)
    office.ask(other)
    office.read(a_list((DEBT, "EUR 13.00"), (other, "EUR 99.00")))

    members = unzipped(schedule(office, "zip"))

    originals = {name: content for name, content in members.items() if name.startswith("originals/")}
    assert list(originals.values()) == answered
    assert [name[:26] for name in originals] == ["originals/01-halden-energy", "originals/02-tarn-bank-plc"]
    assert b"01-halden-energy" in members["left-out.txt"]
    assert "schedule.xlsx" in members
