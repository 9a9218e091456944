import signal
import threading

import pytest

from tests.support.office import an_inquiry, statement_text, working
from tests.support.waiting import until
from tests.support.zendesk_server import AGENT

NOTE = r"PUT .*/tickets/\d+$"


def test_a_booking_gets_one_private_note_and_tags_beside_the_others(zendesk, ticket, read):
    job = read(zendesk.comment(ticket, statement_text()))

    [note] = ticket.notes
    assert note["public"] is False
    assert "Inquiry Q-1, Halden Energy Ltd: 1250.40 EUR" in note["body"]
    assert f"https://sortroom.office.example/jobs/{job['id']}" in note["body"]
    assert ticket.tags == ["debt", "sortroom", "sortroom_booked"]


def test_a_review_is_noted_again_only_when_its_result_changes(zendesk, ticket, office, read):
    job = read(zendesk.comment(ticket, statement_text(number=2).replace("Imke Sandvoss", "Jon Achterberg")))
    office.post(f"/jobs/{job['id']}/retry")
    office.work()
    [note] = ticket.notes
    assert job["result"]["reasons"][0] in note["body"]
    assert "sortroom_review" in ticket.tags

    office.ask(an_inquiry(2, client_name="Jon Achterberg"))
    office.work()
    assert ["booked this reply" in one["body"] for one in ticket.notes] == [False, True]


def test_noise_gets_no_note(zendesk, ticket, read):
    job = read(zendesk.comment(ticket, "I am out of the office until Monday.", flags=[4]))

    assert (job["status"], ticket.notes) == ("not_creditor_reply", [])


def test_placeholders_and_markup_stay_text(zendesk, ticket, office, read):
    office.ask(an_inquiry(creditor_name="{{ticket.comments}} [Halden](x) *Energy* <b>"))

    read(zendesk.comment(ticket, statement_text()))

    assert "((ticket.comments)) (Halden)(x) Energy (b)" in ticket.notes[0]["body"]


@pytest.mark.parametrize("lost", ["answer", "tags"])
def test_a_retry_posts_no_second_note(zendesk, ticket, office, read, lost):
    if lost == "answer":
        zendesk.after_note = lambda: None
    else:
        zendesk.fail("PUT .*/tags", (500, b""))

    read(zendesk.comment(ticket, statement_text()))

    assert [job["attempts"] for job in office.every("/jobs", kind="delivery")] == [2]
    assert (len(ticket.notes), ticket.tags[-1]) == (1, "sortroom_booked")


def test_a_try_that_lands_late_is_not_doubled_by_the_next(zendesk, ticket, read):
    def overtaken(call):
        assert zendesk.answer(zendesk.called(NOTE)[0])[0] == 200
        return zendesk.answer(call)

    zendesk.fail(NOTE, (504, b""), overtaken)

    read(zendesk.comment(ticket, statement_text()))

    assert (len(zendesk.called(NOTE)), len(ticket.notes)) == (2, 1)


def test_a_marker_counts_only_in_our_own_notes(zendesk, ticket, read):
    def quoted_meanwhile(call):
        zendesk.comment(ticket, call.body["ticket"]["comment"]["body"], author=AGENT)
        return zendesk.answer(call)

    zendesk.fail(NOTE, quoted_meanwhile)

    read(zendesk.comment(ticket, statement_text()))

    assert len(ticket.notes) == 1


def test_a_worker_killed_between_sending_and_recording_doubles_no_note(
    zendesk, ticket, office, processes, queue
):
    sent, killed = threading.Event(), threading.Event()
    zendesk.after_note = lambda: sent.set() or killed.wait(60)
    office.post_zendesk(zendesk.comment(ticket, statement_text()))
    worker = processes.start("app", "worker")
    assert sent.wait(60)
    worker.signal_group(signal.SIGKILL)
    worker.wait()
    killed.set()
    queue.let_leases_lapse()

    with working(office.settings):
        until(lambda: office.every("/jobs", kind="delivery", status="completed"))

    assert (len(ticket.notes), ticket.tags[-1]) == (1, "sortroom_booked")


def test_a_closed_ticket_fails_nothing(zendesk, ticket, office, read):
    ticket.status = "closed"

    job = read(zendesk.comment(ticket, statement_text()))

    [delivery] = office.every("/jobs", kind="delivery")
    assert (job["result"]["decision"], delivery["status"]) == ("book", "skipped")
    assert office.job(delivery["id"])["result"] == {"reason": "The ticket is closed."}


def test_with_zendesk_down_bookings_go_on_and_the_note_follows(zendesk, ticket, office):
    zendesk.is_down = True
    payload = {"from_email": "accounts@halden-energy.example", "body_text": statement_text()}
    office.post_zendesk(zendesk.comment(ticket, statement_text()) | payload)

    with working(office.settings):
        until(lambda: any(job["attempts"] > 4 for job in office.every("/jobs", kind="delivery")))
        assert (office.balances(), ticket.notes) == ({"Q-1": ("1250.40", 1)}, [])
        zendesk.is_down = False
        until(office.is_idle)

    assert len(ticket.notes) == 1
