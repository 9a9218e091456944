"""What a person's decision on a review may and may not put into a client's file."""

from concurrent.futures import ThreadPoolExecutor
from uuid import UUID

import pytest

from app.ledger import inquiries
from app.reviews import reviews
from tests.support.casework import BRUNO, IMKE, a_balance, a_debt, a_reply, dump, unzipped
from tests.support.office import a_mail
from tests.support.waiting import until

IMKES, BRUNOS = a_debt(1), a_debt(2, client=BRUNO)


def export(office, client):
    return b"".join(
        unzipped(office.request("GET", f"/clients/{client}/data").raise_for_status().content).values()
    )


def erase_imke(office):
    return office.post(f"/clients/{IMKE}/erasure", {"confirm": IMKE})


def decide(office, **decision):
    (review,) = office.every("/reviews")
    office.post(f"/reviews/{review['id']}/resolve", decision)


@pytest.mark.parametrize("more", [{}, {"kind": "unrelated", "claims": []}])
def test_a_strangers_mail_that_is_ignored_stays_out_of_the_export(office, more):
    office.ask(IMKES)
    text = "Client: Mr Peter Quandt, account ZZ-998877\n\nThe total balance outstanding is EUR 4,000.00."
    office.read(a_mail(text, From=IMKES["creditor_email"], In_Reply_To=IMKES["message_id"]))

    decide(office, decision="ignore", **more)

    assert b"Quandt" not in export(office, IMKE)


def test_a_reason_does_not_carry_another_clients_name(office, database_url):
    office.ask(IMKES, BRUNOS)
    office.read(a_balance(BRUNOS, "EUR 40.00", In_Reply_To=IMKES["message_id"]))
    claims = [{"inquiry_id": "Q-2", "total": "40.00"}]

    decide(office, decision="book", claims=claims, why="Came in the thread of Imke Sandvoss")

    assert b"Came in the thread of [removed] [removed]" in export(office, BRUNO)
    erase_imke(office)
    assert "Sandvoss" not in dump(database_url)


def test_an_erasure_outlasts_a_deadlock_with_a_decision(office, db):
    office.ask(IMKES)
    office.read(a_reply(IMKES, "Please send us a signed letter of authority."))

    def is_waiting():
        with db.statements() as connection:
            ours = "datname = current_database() AND wait_event_type = 'Lock'"
            return connection.exec_driver_sql(f"SELECT 1 FROM pg_stat_activity WHERE {ours}").first()

    with ThreadPoolExecutor() as pool:
        with db.transaction() as tx:
            tx.exec_driver_sql("SET LOCAL deadlock_timeout = '1min'")  # so that the erasure is given up
            reviews.open_one(tx, UUID(office.every("/reviews")[0]["id"]))
            erasing = pool.submit(erase_imke, office)
            until(is_waiting)
            inquiries.lock_one(tx, "Q-1")

        assert erasing.result()["replies"] == 1
