import pytest
import sqlalchemy as sa

from app.replies.facsimile import Facsimile, Part, Piece, Sheet
from app.reviews import nearly_sure
from tests.support.office import a_statement

IBANS = ("DE89 3704 0044 0532 0130 00", "DE02 1203 0000 0000 2020 51")


@pytest.fixture
def more_settings():
    return {"booking_confidence": 1}


@pytest.fixture
def count(office, db, settings):
    office.ask()

    def count():
        with db.statements() as connection:
            return nearly_sure.count_nearly_sure(connection, settings)

    return count


def confirm(office, review, **changes):
    return office.request(
        "POST", f"/reviews/{review['id']}/confirm", json={"version": review["version"]} | changes
    )


def test_only_open_proposals_that_pass_every_check_and_are_close_count(office, count, monkeypatch):
    for mail in (a_statement("1.00"), a_statement("2.00"), a_statement(more="The balance is EUR 5.00.")):
        office.read(mail)
    first, second, doubtful = office.every("/reviews")
    office.post(f"/reviews/{first['id']}/postpone")

    assert count() == 1
    assert confirm(office, doubtful).status_code == confirm(office, second, version="old").status_code == 422
    monkeypatch.setattr(nearly_sure, "MARGIN", -0.01)
    assert count() == 0


def test_one_key_books_no_changed_iban(office, count):
    def asking_for(iban, total):
        return a_statement(total, more=f"Please pay to IBAN {iban}.")

    office.read(asking_for(IBANS[0], "100.00"))
    office.read(asking_for(IBANS[1], "200.00"))
    first, second = office.every("/reviews")
    assert (count(), confirm(office, first).status_code) == (2, 200)

    assert "IBAN" in confirm(office, second).json()["detail"]
    assert "changed_iban" in office.read(asking_for(IBANS[1], "300.00"))["result"]["doubts"]
    assert (count(), office.balances()) == (1, {"Q-1": ("100.00", 1)})


def test_one_key_books_no_letter_that_was_never_compared_with_the_balance(office, count):
    office.read(a_statement("100.00"))
    office.read(a_statement("900.00"))
    older, newer = office.every("/reviews")
    assert confirm(office, newer).status_code == 200

    assert "booked on this debt since" in confirm(office, older).json()["detail"]
    assert office.balances() == {"Q-1": ("900.00", 1)}


def test_a_copy_of_a_booked_letter_is_not_nearly_sure(office, count):
    mail = a_statement("100.00")
    office.read(mail)
    confirm(office, office.every("/reviews")[0]).raise_for_status()

    copy = office.read(b"X-Forwarded-By: gateway\r\n" + mail + b"\r\nChecked for viruses.\r\n")

    assert (copy["result"]["doubts"], count()) == (["low_confidence", "is_a_copy"], 0)


def test_a_suspected_legal_step_is_not_nearly_sure(office, db, count):
    office.read(a_statement("100.00"))
    assert count() == 1

    with db.transaction() as tx:
        tx.execute(sa.text("""UPDATE jobs SET result = result || '{"doubts": ["legal_step"]}'"""))

    assert count() == 0


def test_an_excerpt_of_a_long_letter_keeps_the_evidence_and_other_amounts_and_shows_its_gaps():
    lines = [[[Piece(f"line {number}")]] for number in range(30)]
    lines[10], lines[20] = [[Piece("total", field="total")]], [[Piece("fee", amount=5)]]
    letter = Facsimile(parts=[Part(name="body", sheets=[Sheet(lines=lines)])])

    shown = [line[0].text if line else "…" for line in letter.excerpt(4)]

    assert shown == ["…", "line 9", "total", "line 11", "…", "fee", "…"]
