import csv
import io

import pytest
import sqlalchemy as sa
from python_calamine import CalamineWorkbook

from app.ledger.tables import bookings
from tests.support.office import a_mail, a_statement, an_inquiry

FORMULA = '=HYPERLINK("x")'


@pytest.fixture(autouse=True)
def _three_bookings(office):
    office.ask(*(an_inquiry(number) for number in (1, 2, 4)), an_inquiry(3, creditor_name=FORMULA))
    for number in (1, 2, 3):
        office.receive(a_statement(f"{number}0.50", number))
    office.work()


def test_claims_are_paged_and_filtered(office):
    first = office.get("/claims", limit=2)
    last = office.get("/claims", limit=2, cursor=first["next"])

    assert [claim["inquiry_id"] for claim in first["items"] + last["items"]] == ["Q-1", "Q-2", "Q-3"]
    assert last["next"] is None
    assert [claim["total"] for claim in office.every("/claims", client_reference="AZ-4002/26")] == ["20.50"]
    assert office.every("/claims", changed_since="2999-01-01T00:00:00Z") == []


def test_an_answer_to_an_offer_leaves_the_balance_standing(office):
    office.ask(an_inquiry(letter="settlement_offer"))
    office.read(a_mail("Imke Sandvoss, account HE-730001\n\nWe accept your settlement offer."))

    [claim] = office.every("/claims", inquiry_id="Q-1")
    assert (claim["total"], claim["settlement"], claim["bookings"]) == ("10.50", "settlement_accepted", 2)


def test_no_text_in_an_export_becomes_a_formula(office):
    as_csv = office.request("GET", "/claims?format=csv").content.decode("utf-8-sig")
    as_xlsx = office.request("GET", "/claims?format=xlsx").content

    row = list(csv.DictReader(io.StringIO(as_csv)))[2]
    assert (row["creditor_name"], row["total"]) == (f"'{FORMULA}", "30.50")
    heading, *rows = CalamineWorkbook.from_filelike(io.BytesIO(as_xlsx)).get_sheet_by_index(0).to_python()
    row = dict(zip(heading, rows[2], strict=True))
    assert (row["creditor_name"], row["total"]) == (FORMULA, 30.5)


@pytest.mark.parametrize("change", [bookings.update().values(total=1), bookings.delete()])
def test_the_database_refuses_to_change_a_booking(db, change):
    with pytest.raises(sa.exc.IntegrityError, match="only ever added"), db.transaction() as tx:
        tx.execute(change)
