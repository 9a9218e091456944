import pytest

from tests.support.office import a_mail, a_statement, an_inquiry

BALANCE = "The total balance outstanding is EUR 80.00."
SMALL_PRINT = "Registered in England, company no 04418820. Tel 0113 496 0132"


def letter(text, sender="post@harrow.example"):
    return a_mail(f"{text}\n\n{BALANCE}\n\n{SMALL_PRINT}", From=sender)


@pytest.fixture
def decide(office):
    office.ask(an_inquiry(), an_inquiry(2, client_name="Olaf Brandhorst"))

    def decide(mail, inquiry_id="Q-1", total="80.00", decision="book"):
        job = office.read(mail)
        [review] = [review for review in office.every("/reviews") if review["job_id"] == job["id"]]
        claims = [{"inquiry_id": inquiry_id, "total": total}]
        return office.post(f"/reviews/{review['id']}/resolve", {"decision": decision, "claims": claims})

    return decide


def decisions(office, *mails):
    jobs = [office.receive(mail) for mail in mails]
    office.work()
    return [office.job(job_id)["result"]["decision"] for job_id in jobs]


def test_only_the_same_sender_with_the_same_reference_books_and_only_past_the_other_checks(office, decide):
    decide(letter("Our ref: HR-55120"))

    assert decisions(
        office,
        letter("Reference HR 55120", "desk@harrow.example"),
        letter("Our ref: HR-55120", "post@stranger.example"),
        letter("Our ref: HR-55121"),
        letter("Hello"),
        letter("Re Imke Sandvoss"),
        letter("Our ref: HR-55120\nClient: Olaf Brandhorst"),
        letter("Our ref: HR-55120\n\nThe balance is EUR 90.00."),
    ) == ["book", *["review"] * 6]


def test_a_pair_taught_for_two_inquiries_points_to_neither(office, decide):
    office.receive(letter("Our ref: HR-55120 and more"))
    decide(letter("Our ref: HR-55120"))
    [other] = office.every("/reviews")
    office.post(
        f"/reviews/{other['id']}/resolve",
        {"decision": "book", "claims": [{"inquiry_id": "Q-2", "total": "1"}]},
    )

    assert decisions(office, letter("Our ref: HR-55120")) == ["review"]
    assert [fact["is_ambiguous"] for fact in office.every("/learned") if fact["written"]] == [True, True]


def test_a_customer_number_does_not_carry_a_second_file_of_that_customer(office, decide):
    decide(letter("Customer no: 7700412\nOur ref: HR-55120"))

    assert decisions(office, letter("Customer no: 7700412\nOur ref: HR-90001")) == ["review"]


def test_an_agency_is_learned_as_evidence_for_the_creditors_other_clients(office, decide):
    other_client = "Mr Brandhorst, Halden Energy, AZ-4002/26"
    decide(letter("Our ref: HR-55120"))

    assert "agent" in office.read(letter(other_client))["result"]["candidates"][0]["signals"]


def test_a_fact_can_be_removed(office, decide):
    decide(letter("Our ref: HR-55120"))

    for fact in office.every("/learned"):
        office.request("DELETE", f"/learned/{fact['id']}").raise_for_status()

    assert decisions(office, letter("Our ref: HR-55120")) == ["review"]


def test_undo_puts_back_the_booking_that_the_decision_replaced(office):
    office.ask()
    job = office.read(a_statement("100.00"))
    office.ask(an_inquiry(client_name="Ute Marx", creditor_reference="X-1"))
    office.post(f"/jobs/{job['id']}/retry")
    office.work()
    [review] = office.every("/reviews")
    office.post(f"/reviews/{review['id']}/resolve", {"decision": "ignore"})
    assert office.balances() == {}

    office.post(f"/reviews/{review['id']}/undo")

    assert office.balances() == {"Q-1": ("100.00", 3)}
    assert office.request("POST", f"/reviews/{review['id']}/undo").status_code == 409


@pytest.mark.parametrize("more_settings", [{"trial_mode": True}])
def test_trial_mode_books_nothing_and_counts_what_was_accepted_unchanged(office, decide):
    away = a_mail("I am out of the office until Monday.", "Automatic reply", Auto_Submitted="auto-replied")

    decide(a_statement("80.00"))
    decide(a_statement("80.00"), total="81.00")
    decide(away, decision="ignore")
    decide(letter("Our ref: HR-55120"))

    assert office.get("/trial") == {"decided": 3, "unchanged": 2}
    assert all(entry["booked_by"] for entry in office.get("/claims/Q-1/bookings"))


def test_a_decision_books_the_replies_that_already_wait_with_that_sender_and_reference(office, decide):
    office.receive(letter("Our ref: HR-55120. A reminder."))
    office.receive(letter("Our ref: HR-77341"))

    decide(letter("Our ref: HR-55120"))
    office.work()

    assert [review["reading"]["references"] for review in office.every("/reviews")] == [["HR-77341"]]


@pytest.mark.parametrize("how", ["undo", "remove"])
def test_what_a_forgotten_fact_booked_goes_to_a_person(office, decide, how):
    review = decide(letter("Our ref: HR-55120"))
    by_the_fact = office.read(letter("Our ref: HR-55120. A reminder."))
    office.read(a_statement())

    if how == "undo":
        office.post(f"/reviews/{review['id']}/undo")
    else:
        [fact] = [fact for fact in office.every("/learned") if fact["written"]]
        office.request("DELETE", f"/learned/{fact['id']}").raise_for_status()
    office.work()

    [flagged] = [other for other in office.every("/reviews") if other["id"] != review["id"]]
    assert flagged["job_id"] == by_the_fact["id"]
    assert "read_differently" in flagged["reading"]["doubts"]


@pytest.mark.parametrize("as_of", ["2962-12-20", "0026-12-20"])
def test_a_mistyped_year_is_refused(office, decide, as_of):
    office.read(letter("Hello"))
    [review] = office.every("/reviews")
    decision = {"decision": "book", "claims": [{"inquiry_id": "Q-1", "total": "1.00", "as_of": as_of}]}

    refusal = office.request("POST", f"/reviews/{review['id']}/resolve", json=decision)

    assert (refusal.status_code, office.balances()) == (422, {})
    assert "Check the year" in refusal.text


@pytest.mark.parametrize("words", ["Massmann", "JÖRG", "joerg", "Maßmann, Jorg", "HE730001"])
def test_the_search_takes_any_usual_spelling(office, words):
    office.ask(an_inquiry(client_name="Jörg Maßmann"), an_inquiry(2))

    assert [found["id"] for found in office.get("/inquiries/search", q=words)] == ["Q-1"]


@pytest.mark.parametrize(
    "footer",
    [
        "Konto: DE42298985430263810433",
        "Account GB29 NWBK 6016 1331 9268 19",
        "Konto 4711081500",
        "Sort code 20-11-44\nAccount number 73104482",
        "Tax reference 4471/22081",
        "Firm reference number 712345",
    ],
)
def test_the_senders_own_numbers_are_not_learned(office, decide, footer):
    decide(letter(f"Our ref: HR-55120\n\n{footer}"))

    assert [fact["written"] for fact in office.every("/learned") if fact["written"]] == ["HR-55120"]
    assert decisions(office, letter(footer)) == ["review"]


@pytest.mark.parametrize("about", ["This concerns Mr Fremd.", "Debtor: Kai Sandvoss", "Re Olaf Brandhorst"])
def test_a_learned_reference_gives_way_to_another_persons_name(office, decide, about):
    decide(letter("Our ref: HR-55120"))

    assert decisions(
        office, letter(f"Our ref: HR-55120\n\n{about}"), letter("Dear Ms Adviser,\n\nOur ref: HR-55120")
    ) == ["review", "book"]


@pytest.mark.parametrize("more_settings", [{"trial_mode": True}])
def test_equal_facts_are_one_row(office, decide):
    decide(letter("Our ref: HR-55120"))
    decide(letter("Our ref: HR-55120. A reminder."))
    decide(letter("Our ref: HR-77341"), "Q-2")

    assert [fact["written"] for fact in office.every("/learned")] == ["HR-77341", None, "HR-55120"]


def test_when_one_of_a_facts_bookings_is_moved_the_others_go_to_a_person(office, decide):
    decide(letter("Our ref: HR-55120"))
    moved, other = (office.read(letter(f"Our ref: HR-55120. {more}")) for more in ("A reminder.", "Again."))

    review = office.post(f"/replies/{moved['id']}/review")
    claims = [{"inquiry_id": "Q-2", "total": "80.00"}]
    office.post(f"/reviews/{review['id']}/resolve", {"decision": "book", "claims": claims})
    office.work()

    assert [review["job_id"] for review in office.every("/reviews")] == [other["id"]]
