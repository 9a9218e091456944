import io
import json
import re
from email import message_from_bytes, policy
from uuid import UUID

import pytest
from pymongo import MongoClient
from sqlalchemy import Connection
from sqlalchemy.exc import IntegrityError

from app.deliveries import zendesk_note
from app.deliveries.outbox import Outbox
from app.documents.tables import records
from app.jobs.admin import control
from app.jobs.store import files
from app.ledger.tables import bookings
from app.replies import removal
from app.replies.accept import MESSAGE
from app.zendesk.messages import Message
from tests.formats.builders import pdf, typeset
from tests.support.casework import (
    BRUNO,
    IMKE,
    ORVIK,
    TARN,
    a_balance,
    a_debt,
    a_list,
    a_reply,
    case,
    dump,
    unzipped,
)
from tests.support.office import a_mail, drain

HERS = [a_debt(1, id="IMKE-A"), a_debt(2, TARN, id="IMKE-B"), a_debt(3, ORVIK, id="IMKE-C")]
HIS = [a_debt(11, client=BRUNO), a_debt(12, TARN, client=BRUNO)]
HER_TRACES = re.compile(
    r"imke|sandvoss|AZ.?4001|(?<!\d)73000[123]\b|letter-[123]@|7,?141\.59|6,?626\.07|Quill", re.IGNORECASE
)
AWAY = "I am out of the office until Monday."


def erase(office, client=IMKE):
    return office.post(f"/clients/{client}/erasure", {"confirm": client})


def link_mentions(office):
    """As a person who finds that each of them is hers."""
    listed = office.get(f"/clients/{IMKE}/mentions")
    for one in listed:
        office.request("POST", f"/replies/{one['job_id']}/link", json={"client": IMKE}).raise_for_status()
    return listed


def traces(database_url):
    return [line[:300] for line in dump(database_url).splitlines() if HER_TRACES.search(line)]


@pytest.fixture
def shared_mail(office):
    office.ask(*HERS, *HIS)
    job = office.read(a_list((HERS[0], "EUR 7,141.59"), (HIS[0], "EUR 271.82")))
    assert job["result"]["decision"] == "book"
    return job["id"]


class TestWithEveryDestination:
    @pytest.fixture
    def more_settings(self, callback, smtp):
        return callback.settings | smtp.settings

    def test_a_dump_has_no_trace_of_the_client_and_the_others_are_whole(
        self, office, shared_mail, processes, queue, database_url
    ):
        his_own = a_balance(HIS[1], "EUR 314.15")
        his_job = office.receive(his_own)
        office.receive(a_mail(AWAY, In_Reply_To=HERS[2]["message_id"], Auto_Submitted="auto-replied"))
        office.receive(a_mail(AWAY, "Automatic reply: Sandvoss, Imke", From="x@far.example"))
        office.receive(a_reply(HERS[2], "Please send us a signed letter of authority."))
        office.receive(
            a_mail("Imke Sandvoss, file QC-99812\n\nThe total is EUR 5.00.", From="a@quill.example")
        )
        letter = pdf(typeset([[case(HERS[1])], ["The total balance outstanding is EUR 6,626.07."]]))
        office.request("POST", "/replies?name=Sandvoss.pdf", content=letter).raise_for_status()
        office.work()
        [agency] = [one for one in office.every("/reviews") if "quill" in one["reading"]["sender"]]
        decision = {
            "decision": "book",
            "kind": "claim_statement",
            "claims": [{"inquiry_id": "IMKE-B", "total": 5}],
        }
        office.post(f"/reviews/{agency['id']}/resolve", decision)
        office.request("PATCH", "/claims/IMKE-B", json={"representative": "Quill"}).raise_for_status()
        queue.do(control.pause, "delivery", "test", known=["delivery"])
        office.post("/claims/IMKE-A/bookings", {"total": "1.00", "why": "Rang about Ms Sandvoss"})
        office.receive(a_balance(HERS[0], "EUR 7,141.59"))  # still in the queue
        assert office.every("/learned")
        before = office.get(f"/clients/{BRUNO}")
        office.get(f"/clients/{IMKE}")
        assert len(traces(database_url)) > 30
        assert [one["subject"] for one in link_mentions(office)] == ["Automatic reply: Sandvoss, Imke"]

        done = processes.call("clients", "erase", IMKE, "--yes")

        assert done.returncode == 0, done.stderr
        assert traces(database_url) == []
        assert office.get(f"/clients/{BRUNO}") | {"debts": []} == before | {"debts": []}
        kept = [debt["history"] for debt in office.get(f"/clients/{BRUNO}")["debts"]]
        assert kept == [debt["history"] for debt in before["debts"]]
        assert office.request("GET", f"/replies/{his_job}/original").content == his_own
        assert [reply["job_id"] for reply in office.every("/replies")] == [his_job, shared_mail]
        [erasure] = [entry for entry in office.every("/audit") if entry["action"] == "erase_client"]
        assert "open_client" in {
            one["action"] for one in office.every("/audit", object_id=erasure["object_id"])
        }


def test_of_a_shared_mail_the_other_client_keeps_figures_and_quote(office, shared_mail, console_page):
    report = erase(office)

    debt = office.get(f"/clients/{BRUNO}")["debts"][0]
    assert (report["shared_replies"], debt["total"]) == (1, "271.82")
    assert "EUR 271.82" in debt["source"]["evidence"]["quote"]
    assert "EUR 271.82" in console_page(debt["source"]["link"])
    assert office.request("GET", f"/replies/{shared_mail}/original").status_code == 404
    assert office.request("POST", f"/jobs/{shared_mail}/retry").status_code == 409


def test_a_quote_that_names_both_clients_loses_the_one(office, database_url):
    office.ask(*HERS, *HIS)
    text = "The total balance outstanding is EUR 80.00, for which Imke Sandvoss (AZ 4001/26) is liable too."
    job = office.read(a_reply(HIS[0], text))
    for review in office.every("/reviews"):
        claim = next(one for one in job["result"]["claims"] if one["total"]) | {"inquiry_id": "Q-11"}
        office.post(
            f"/reviews/{review['id']}/resolve",
            {"decision": "book", "kind": "claim_statement", "claims": [claim]},
        )
    his_copy = unzipped(office.request("GET", f"/clients/{BRUNO}/data").content)

    erase(office)

    assert traces(database_url) == []
    assert "EUR 80.00" in office.get(f"/clients/{BRUNO}")["debts"][0]["source"]["evidence"]["quote"]
    assert not HER_TRACES.search(his_copy["client.json"].decode())


@pytest.mark.parametrize("more_settings", [{"trial_mode": True}])
def test_a_shared_mail_that_still_waits_can_be_booked_for_the_other_client(
    office, database_url, console_page
):
    office.ask(*HERS, *HIS)
    office.read(a_list((HERS[0], "EUR 7,141.59"), (HIS[0], "EUR 271.82")))

    erase(office)

    [review] = office.every("/reviews")
    assert "EUR 271.82" in console_page(f"/reviews/{review['id']}")
    office.post(f"/reviews/{review['id']}/resolve", {"decision": "book"})
    assert (office.balances(), traces(database_url)) == ({"Q-11": ("271.82", 1)}, [])


def test_a_namesake_keeps_their_mail_and_what_fits_both_is_left_to_a_person(office):
    namesake = a_debt(11, client=BRUNO, client_name="Imke Sandvoss")
    office.ask(HERS[0], namesake)
    mail = a_balance(namesake, "EUR 5.00")
    theirs = office.read(mail)["id"]
    unclear = office.read(a_mail("Imke Sandvoss\n\nThe total balance outstanding is EUR 9.00."))["id"]

    report = erase(office)

    assert (report["replies"], report["shared_replies"], report["left_for_a_person"]) == (0, 0, [unclear])
    assert office.request("GET", f"/replies/{theirs}/original").content == mail
    assert "IMKE-A" not in json.dumps([office.every("/jobs"), office.every("/reviews")])
    assert office.request("DELETE", f"/jobs/{unclear}").status_code == 204
    assert office.every("/reviews") == []


def test_an_erased_mail_cannot_come_back_by_any_door(office):
    office.ask(*HERS)
    mail = a_balance(HERS[0], "EUR 5.00")
    office.read(mail)
    erase(office)

    answers = [
        office.post_mail(b"Received: by another relay\n" + mail),
        office.request("POST", "/replies", content=mail),
    ]

    assert [answer.json() for answer in answers] == [{"job_id": None, "status": "ignored"}] * 2
    assert office.every("/jobs") == []


def test_nothing_is_erased_without_a_yes_a_confirmation_or_under_a_hold(office, shared_mail, processes):
    preview = processes.call("clients", "erase", IMKE)
    assert (preview.returncode, "inquiries 3, bookings 1" in preview.stdout) == (1, True)
    assert office.request("POST", f"/clients/{IMKE}/erasure", json={"confirm": BRUNO}).status_code == 422

    for held in (IMKE, BRUNO):  # his hold covers the mail that they share
        office.request("PUT", f"/clients/{held}/hold", json={"why": "Court case"}).raise_for_status()
        assert office.request("POST", f"/clients/{IMKE}/erasure", json={"confirm": IMKE}).status_code == 409
        assert office.request("DELETE", f"/jobs/{shared_mail}").status_code == 409
        office.request("DELETE", f"/clients/{held}/hold").raise_for_status()

    assert erase(office)["inquiries"] == 3


def test_bookings_are_final_again_after_an_erasure(office, shared_mail, db):
    erase(office)

    with pytest.raises(IntegrityError), db.transaction() as tx:
        tx.execute(bookings.delete())


class TestWithMongoDb:
    @pytest.fixture
    def more_settings(self, mongo):
        return {"mongodb_url": mongo.url}

    def test_the_copy_goes_too(self, office, shared_mail, settings, database_url):
        office.post("/claims/Q-11/handover", {"creditor_name": "Brack Capital"})
        erase(office)
        drain(settings)

        with MongoClient(settings.mongodb_url) as client:
            copies = list(client.get_default_database("sortroom")[settings.mongodb_collection].find())
        assert [(copy["_id"], copy["creditor_name"]) for copy in copies] == [("Q-11", "Brack Capital")]
        assert traces(database_url) == []


def test_an_export_has_all_of_one_client_and_nothing_of_the_other(office, shared_mail):
    own = [a_balance(HERS[1], "EUR 5.00"), a_mail(AWAY, "Automatic reply: Imke Sandvoss")]
    for mail in (*own, a_balance(HIS[1], "EUR 314.15")):
        office.receive(mail)
    office.work()
    link_mentions(office)

    members = unzipped(office.request("GET", f"/clients/{IMKE}/data").content)

    held = json.loads(members["client.json"])
    assert [content for name, content in members.items() if name.startswith("originals/")] == own
    assert [reply["concerns_another_client_too"] for reply in held["replies"]] == [False, False, True]
    assert (len(held["inquiries"]), held["file"]["sums"][0]["total"]) == (3, "7146.59")
    assert not re.search(
        r"Bruno|fernburg|AZ-5002|7300(11|12)|Q-1[12]|271\.82|314\.15", members["client.json"].decode()
    )


def test_a_clerk_with_the_clients_name_does_not_make_a_strangers_letter_hers(office):
    office.ask(*HERS, *HIS)
    mail = a_reply(HIS[1], "The total balance outstanding is EUR 314.15.\n\nYours sincerely\nImke Sandvoss")
    job_id = office.read(mail)["id"]
    her_copy = unzipped(office.request("GET", f"/clients/{IMKE}/data").content)

    report = erase(office)

    assert not re.search(rb"Bruno|314\.15", b"".join(her_copy.values()))
    assert (report["mail"], report["shared_mail"]) == ([], [])
    assert [(one["subject"], job_id in one["link"]) for one in report["mentions"]] == [("Your letter", True)]
    assert office.request("GET", f"/replies/{job_id}/original").content == mail


def test_a_link_can_be_taken_back(office, processes):
    office.ask(*HERS)
    job_id = office.read(a_mail(AWAY, "Automatic reply: Imke Sandvoss", From="x@far.example"))["id"]
    link_mentions(office)

    assert processes.call("clients", "link", IMKE, job_id, "--undo").returncode == 0

    assert erase(office)["left_for_a_person"] == [job_id]


def test_erasing_one_reply_says_what_stays(office):
    office.ask(*HERS)
    booked = office.read(a_balance(HERS[0], "EUR 5.00"))["id"]
    unfiled = office.read(a_mail(AWAY, "Automatic reply"))["id"]

    assert [office.get(f"/jobs/{one}/erasure")["bookings"] for one in (booked, unfiled)] == [1, 0]

    for one in (booked, unfiled):
        office.request("DELETE", f"/jobs/{one}").raise_for_status()
    assert ([job["id"] for job in office.every("/jobs")], office.balances()["IMKE-A"][0]) == (
        [booked],
        "5.00",
    )


class TestWithACallback:
    @pytest.fixture
    def more_settings(self, callback):
        return callback.settings

    def test_a_queued_delivery_is_never_sent_and_the_other_clients_is(self, office, queue, callback):
        office.ask(*HERS, *HIS)
        queue.do(control.pause, "delivery", "test", known=["delivery"])
        for inquiry_id in ("IMKE-A", "Q-11"):
            office.post(f"/claims/{inquiry_id}/bookings", {"total": "1.00", "why": "Rang"})

        erase(office)
        queue.do(control.resume, "delivery", known=["delivery"])
        office.work()

        assert [body["data"]["inquiry_id"] for _, body in callback.calls] == ["Q-11"]


def test_a_mail_that_has_only_the_surname_is_left_to_a_person(office):
    office.ask(a_debt(1), a_debt(2, client=BRUNO, client_name="Bruno Sandvoss"))
    job = office.read(a_mail("Re: Sandvoss\n\nThe balance is EUR 9.00.", From="post@halden.example"))

    assert erase(office)["left_for_a_person"] == [job["id"]]


def test_a_reply_that_was_only_guessed_to_be_the_clients_is_neither_disclosed_nor_lost(office):
    office.ask(a_debt(1))
    text = "Client: Wendel Sandvoss\n\nThe total balance outstanding is EUR 9.00."
    assert office.read(a_mail(text, From="post@halden.example"))["result"]["claims"][0]["inquiry_id"] == "Q-1"

    assert b"Wendel" not in b"".join(
        unzipped(office.request("GET", f"/clients/{IMKE}/data").content).values()
    )
    erase(office)

    [claim] = office.every("/reviews")[0]["reading"]["claims"]
    assert (claim["inquiry_id"], claim["total"]) == (None, "9.00")


@pytest.mark.parametrize("is_attached", [False, True])
def test_an_erasure_waits_for_an_unread_reply_that_may_be_another_clients_too(office, is_attached):
    office.ask(*HERS, *HIS)
    mail = a_list((HERS[0], "EUR 7,141.59"), (HIS[0], "EUR 271.82"))
    if is_attached:
        cover = message_from_bytes(a_balance(HERS[0], "EUR 7,141.59"), policy=policy.default)
        his = pdf(typeset([[case(HIS[0])], ["The total balance outstanding is EUR 271.82."]]))
        cover.add_attachment(his, "application", "pdf", filename="more.pdf")
        mail = cover.as_bytes()
    job_id = office.receive(mail)

    refused = office.request("POST", f"/clients/{IMKE}/erasure", json={"confirm": IMKE})
    office.work()

    assert (refused.status_code, job_id in refused.json()["detail"]) == (409, True)
    assert erase(office)["shared_replies"] == 1


def test_a_reply_that_was_fetched_from_zendesk_and_never_read_is_found(office, queue, database_url):
    office.ask(*HERS)
    job_id = office.post_zendesk({"ticket_id": "7"}).json()["job_id"]
    fetched = Message(text=f"{case(HERS[0])}\nPlease ring us.").model_dump_json().encode()
    queue.do(files.write, job_id, MESSAGE, io.BytesIO(fetched))
    office.post(f"/jobs/{job_id}/cancel")

    erase(office)

    assert traces(database_url) == []


def test_a_name_in_the_quote_of_an_expired_mail_is_neither_disclosed_nor_left(office, queue, database_url):
    office.ask(*HERS, *HIS)
    text = "The total balance outstanding is EUR 80.00, for which Imke Sandvoss is liable too."
    job = office.read(a_reply(HIS[0], text))
    queue.do(removal.empty, [UUID(job["id"])])
    his_copy = unzipped(office.request("GET", f"/clients/{BRUNO}/data").content)
    assert [one["job_id"] for one in link_mentions(office)] == [job["id"]]

    erase(office)

    assert not HER_TRACES.search(his_copy["client.json"].decode())
    assert traces(database_url) == []


def test_a_document_whose_text_has_expired_is_still_found_by_its_records(office, queue):
    office.ask(*HERS)
    job_id = queue.add("document")
    place = {"job_id": job_id, "part_start": 0, "part_stop": 9, "start": 0, "stop": 9, "problems": []}
    queue.do(Connection.execute, records.insert().values(quote="", data={"who": "Imke Sandvoss"}, **place))

    assert erase(office)["left_for_a_person"] == [str(job_id)]


def test_the_note_about_a_booking_that_was_moved_to_another_client_goes(office, queue, database_url):
    office.ask(*HERS, *HIS)
    job_id = UUID(office.read(a_balance(HIS[0], "EUR 271.82"))["id"])
    review = office.post(f"/replies/{job_id}/review")
    wrongly = {"decision": "book", "claims": [{"inquiry_id": "IMKE-A", "total": "271.82"}]}
    office.post(f"/reviews/{review['id']}/resolve", wrongly)
    office.post(f"/reviews/{review['id']}/undo")
    queue.do(zendesk_note.booked, Outbox(office.settings), "7", job_id, ["Inquiry IMKE-A"])

    erase(office)

    assert (traces(database_url), office.balances()["Q-11"][0]) == ([], "271.82")


def test_the_audit_entry_of_a_booking_is_not_taken_for_that_of_an_inquiry_with_its_number(office):
    office.ask(a_debt(1, id="1"), HIS[0])
    entry = office.post("/claims/Q-11/bookings", {"total": "5.00", "why": "Rang"})
    office.post(f"/bookings/{entry['id']}/undo")

    erase(office)

    assert [one["action"] for one in office.every("/audit", object_id="1")] == ["undo_booking"]
