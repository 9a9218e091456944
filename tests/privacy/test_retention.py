import pytest
import sqlalchemy as sa

from app.jobs.store.tables import jobs
from tests.support.casework import BRUNO, IMKE, TARN, a_balance, a_debt, a_reply
from tests.support.office import a_mail

DEBT, LOAN, HIS = a_debt(1), a_debt(2, TARN), a_debt(3, client=BRUNO)


def an_absence(debt):
    return a_mail(
        "I am out of the office until Monday.", In_Reply_To=debt["message_id"], Auto_Submitted="auto-replied"
    )


@pytest.fixture
def age(db):
    def age(days):
        with db.transaction() as tx:
            for table, column in (
                ("jobs", "finished_at"),
                ("reviews", "resolved_at"),
                ("tasks", "closed_at"),
            ):
                tx.execute(sa.text(f"UPDATE {table} SET {column} = {column} - interval '{days} days'"))

    return age


@pytest.fixture
def post(office):
    """Job ids by what became of the mail."""
    office.ask(DEBT, LOAN, HIS)
    mails = {
        "booked": a_balance(DEBT, "EUR 5.00"),
        "ignored": an_absence(DEBT),
        "ignored, his": an_absence(HIS),
        "task": a_reply(LOAN, "Please send us a signed letter of authority."),
        "waiting": a_mail("The total balance outstanding is EUR 9.00.", From="who@far.example"),
    }
    received = {name: office.receive(mail) for name, mail in mails.items()}
    office.work()
    [question] = [review for review in office.every("/reviews") if review["job_id"] == received["task"]]
    office.post(f"/reviews/{question['id']}/resolve", {"decision": "ignore"})
    return received


def with_an_original(office, post):
    return {
        name
        for name, job_id in post.items()
        if office.request("GET", f"/replies/{job_id}/original").is_success
    }


def test_by_default_only_old_ignored_mail_goes(office, post, age):
    age(179)
    assert office.post("/retention")["ignored_mail"] == 0

    age(5000)
    assert office.post("/retention", dry_run=True)["ignored_mail"] == 2
    assert with_an_original(office, post) == set(post)

    office.post("/retention")
    assert with_an_original(office, post) == {"booked", "task", "waiting"}


@pytest.mark.parametrize("more_settings", [{"keep_originals_days": 30, "keep_ignored_days": 30}])
def test_originals_expire_if_asked_but_not_under_a_hold_and_the_booking_stays(office, post, age):
    age(31)
    office.request("PUT", f"/clients/{IMKE}/hold", json={"why": "Court case"}).raise_for_status()
    assert office.post("/retention")["held"] == 2
    assert with_an_original(office, post) == set(post) - {"ignored, his"}

    office.request("DELETE", f"/clients/{IMKE}/hold").raise_for_status()
    office.post("/retention")

    assert with_an_original(office, post) == {"task", "waiting"}
    assert "EUR 5.00" in office.get(f"/clients/{IMKE}")["debts"][0]["source"]["evidence"]["quote"]


@pytest.mark.parametrize("more_settings", [{"keep_ignored_days": 0}])
def test_zero_days_keeps_for_ever(office, post, age):
    age(5000)

    office.post("/retention")

    assert with_an_original(office, post) == set(post)


class TestWithACallback:
    @pytest.fixture
    def more_settings(self, callback):
        return callback.settings

    def test_a_worker_empties_old_payloads_by_itself(self, office, post, age, processes, db):
        age(181)

        processes.start("app", "worker").wait_for("retention applied")

        with db.statements() as connection:
            left = connection.scalars(sa.select(jobs.c.payload).where(jobs.c.kind == "delivery")).all()
        assert left == [{"destination": "callback"}]
        assert office.post("/jobs/retry", kind="delivery", status="completed") == {"retried": 0}
