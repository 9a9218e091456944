import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.casework import BRUNO, HALDEN, ORVIK, TARN, dump, unzipped
from tests.support.letters import Case, a_bounce, a_pdf
from tests.support.office import working
from tests.support.waiting import until
from tests.support.zendesk_server import US, ZendeskServer


def open_tasks(office):
    return [(one["kind"], one["creditor_name"]) for one in office.get("/tasks")["items"]]


def test_sending_makes_an_inquiry_for_each_debt_keeps_the_exact_copy_and_is_logged(case, office, smtp):
    authority = a_pdf()
    case.authorise(authority).raise_for_status()
    case.owes(HALDEN, "HE-730001")
    case.owes(HALDEN, "HE-730002")

    [mail] = case.send()

    [letter] = case.letters
    assert (letter["state"], len(letter["inquiry_ids"])) == ("sent", 2)
    assert [
        sorted(set(debt["inquiry_ids"]) & set(letter["inquiry_ids"])) != [] for debt in case.file["debts"]
    ] == [True] * 2
    assert not case.file["is_provisional"]
    assert (
        office.request("GET", f"/letters/{letter['id']}/copy").content == smtp.envelopes[0].original_content
    )
    assert [one.get_content() for one in mail.iter_attachments()] == [authority]
    assert mail["From"] == "Harbour Debt Advice <post@office.example>"
    assert mail["Reply-To"] == f"post+{letter['code']}@office.example"
    assert [one["action"] for one in office.get("/audit", object_id=letter["id"])["items"]] == [
        "release_letter"
    ]
    assert case.progress == ("asked", "await_balances")


@pytest.mark.parametrize("changed", [{"reply_plus_address": False}])
def test_the_plus_address_can_be_turned_off(case):
    case.owes()

    assert case.send()[0]["Reply-To"] == "post@office.example"


def test_a_copy_keeps_the_authority_that_went_with_it(case, office, smtp):
    case.authorise(a_pdf("The first."))
    case.owes()
    case.send()

    case.authorise(a_pdf("The second."))

    assert (
        office.request("GET", f"/letters/{case.letters[0]['id']}/copy").content
        == smtp.envelopes[0].original_content
    )


def test_a_double_click_and_a_retry_send_nothing_twice(case, office, smtp):
    case.owes()
    drafts = case.draft()

    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(case.release, [drafts] * 4))
    office.work()
    office.request("POST", f"/jobs/{answers[0][0]['job_id']}/retry")
    office.work()

    assert len(smtp.letters) == 1
    assert len(case.debt()["inquiry_ids"]) == 2  # with the one that it was added by


def test_a_worker_that_is_killed_before_it_knows_repeats_the_very_same_mail(case, office, smtp, processes):
    case.owes()
    case.release(case.draft())
    is_killed = threading.Event()
    smtp.after_taking = lambda: None if is_killed.wait(60) else "451 The test went wrong"
    worker = processes.start("app", "worker")
    until(lambda: smtp.envelopes)
    worker.kill()
    worker.wait()
    is_killed.set()

    with working(office.settings):
        until(lambda: case.letters[0]["state"] == "sent")

    first, second = smtp.envelopes
    assert first.original_content == second.original_content


def test_a_refused_address_opens_a_task_and_the_letter_can_go_another_way(case, office, smtp, letterhead):
    case.owes(HALDEN, address="1 Grid Road, Leeds LS1 4AB")
    case.owes(TARN, "TB-556677")
    smtp.refused_addresses["accounts@halden.example"] = "550 5.1.1 accounts@halden.example does not exist"

    assert [one["To"] for one in case.send()] == ["accounts@tarn.example"]
    assert open_tasks(office) == [("bounce", HALDEN)]
    assert case.letters[0]["refusal"] == "The mail server refused the letter with 550 5.1.1."
    assert case.progress == ("asked", "send_requests")
    assert [one["creditor_name"] for one in case.draft("reminder")] == [TARN]

    [anew] = case.release(case.draft())
    assert (anew["route"], open_tasks(office)) == ("paper", [])


@pytest.mark.parametrize(
    "answer",
    ["451 4.7.1 Try later", "550 5.4.5 Daily user sending limit exceeded", "554 5.2.252 SendAsDenied"],
)
def test_a_refusal_that_says_nothing_of_the_creditor_only_delays_the_letter(case, office, smtp, answer):
    case.owes()
    smtp.refusals.append(answer)

    case.release(case.draft())
    with working(office.settings):
        until(lambda: smtp.letters)

    assert open_tasks(office) == []


def test_a_bounce_opens_a_task_and_the_next_letter_goes_to_the_corrected_address(case, office):
    case.owes()
    [letter] = case.send()

    office.read(a_bounce(letter))

    assert (open_tasks(office), case.letters[0]["state"]) == ([("bounce", HALDEN)], "undelivered")
    office.request("PATCH", f"/creditors/{case.debt()['holder']['id']}", json={"email": "new@halden.example"})
    assert [one["To"] for one in case.send()] == ["new@halden.example"]
    assert open_tasks(office) == []


@pytest.mark.parametrize("changed", [{"letters_per_minute": 2}, {"letters_per_day": 2}])
def test_past_the_rate_limit_a_letter_waits_and_uses_no_attempt(case, office, smtp, changed):
    for creditor in (HALDEN, TARN, ORVIK):
        case.owes(creditor, "")
    case.release(case.draft())

    with working(office.settings):
        [waiting] = until(lambda: office.get("/jobs", status="scheduled")["items"])

    assert (len(smtp.letters), waiting["attempts"]) == (2, 0)
    assert next(iter(changed)).upper() in str(office.job(waiting["id"])["events"])


@pytest.mark.parametrize(
    ("changed", "setting"), [({"smtp_host": None}, "SMTP_HOST"), ({"reply_address": None}, "REPLY_ADDRESS")]
)
def test_without_a_way_to_send_the_release_is_refused_and_names_the_setting(case, setting):
    case.owes()

    refused = case.try_to_release(case.draft())

    assert (refused.status_code, setting in refused.text, case.letters[0]["state"]) == (409, True, "draft")


def test_export_and_erasure_cover_drafts_copies_the_authority_and_the_plan(case, office, smtp, database_url):
    other = Case(office, smtp, BRUNO)
    other.owes(TARN, "TB-556677")
    other.send()
    case.authorise(authority := a_pdf())
    case.owes(total="900.00")
    case.send()
    case.plan()
    [queued] = case.release(case.draft("settlement_offer"))
    [draft] = case.draft(debt_ids=[case.debt()["id"]])

    exported = unzipped(office.request("GET", f"{case.path}/data").content)
    assert exported[f"letters/{case.letters[0]['code']}.eml"] == smtp.envelopes[1].original_content
    assert exported["letters/authority-1.pdf"] == authority
    assert draft["code"].encode() in exported["client.json"] and b"Bruno" not in exported["client.json"]

    assert office.post(f"{case.path}/erasure", {"confirm": case.client})["letters"] == 3
    office.work()
    left = dump(database_url)
    assert [
        one for one in ("Sandvoss", queued["code"], draft["code"], "ReportLab", "lump_sum") if one in left
    ] == []
    assert (len(smtp.letters), len(other.letters)) == (2, 1)


class TestAsATicket:
    @pytest.fixture
    def zendesk(self):
        with ZendeskServer() as server:
            yield server

    @pytest.fixture
    def changed(self, zendesk):
        return zendesk.settings | {"letters_by": "zendesk", "zendesk_sweep_seconds": 0}

    def test_it_is_opened_once_though_the_answer_is_lost_and_the_reply_on_it_is_booked(
        self, case, office, zendesk
    ):
        case.authorise(authority := a_pdf())
        case.owes("Halden {{ticket.id}} <i>", creditor_email="accounts@halden-energy.example")
        zendesk.after_note = lambda: False

        case.release(case.draft())
        with working(office.settings):
            until(lambda: case.letters[0]["state"] == "sent")

        [ticket] = zendesk.tickets.values()
        [comment] = ticket.comments
        assert (case.letters[0]["ticket_id"], ticket.requester["email"]) == (
            str(ticket.id),
            "accounts@halden-energy.example",
        )
        assert (comment["author_id"], comment["public"], comment["attachments"][0]["size"]) == (
            US,
            True,
            len(authority),
        )
        assert "Halden ((ticket.id)) &lt;i&gt;" in comment["body"]

        zendesk.after_note = lambda: True
        office.post_zendesk(zendesk.comment(ticket, "The total balance outstanding is EUR 1,250.40."))
        office.work()
        assert case.file["debts"][0]["total"] == "1250.40"

    def test_a_ticket_that_zendesk_refuses_opens_a_task(self, case, office, zendesk):
        case.owes()
        zendesk.fail("POST /api/v2/tickets", (422, {"error": "RecordInvalid"}))

        case.send()

        assert open_tasks(office) == [("bounce", HALDEN)]
