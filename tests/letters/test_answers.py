"""Replies to our own letters: the code, reminders and follow-ups."""

import random
from email.utils import formatdate

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.reading.matching import codes
from tests.support.casework import BRUNO, HALDEN, TARN, a_debt
from tests.support.letters import Case, text_of
from tests.support.office import a_mail

BALANCE = "The total balance outstanding is EUR 1,250.40."
BROKEN_DOWN = "Principal: EUR 1,000.00\nInterest: EUR 50.40\nCosts: EUR 200.00\nTotal balance: EUR 1,250.40"


@pytest.fixture
def letter(case):
    case.owes()
    return case.send()[0]


def unanswered(office):
    return [one["creditor_name"] for one in office.get("/reminders", days=0)["items"]]


@settings(derandomize=True, max_examples=50)
@given(st.sampled_from(["-", " ", " - ", "–", "-\n", "."]), st.sampled_from([str.upper, str.lower]))
def test_a_code_is_found_however_it_is_spaced(gap, case_of):
    code = codes.new()

    found = codes.found_in(f"Your ref: {case_of(code.replace('-', gap))}, of 3 May")

    assert found == {codes.of(codes.message_id(code, "office.example"))}


@pytest.mark.parametrize("place", ["address", "subject", "text", "thread"])
def test_the_code_alone_ties_a_reply_to_its_inquiry(case, office, letter, place):
    [sent] = case.letters
    mail = a_mail(
        f"{BALANCE}\n\n{sent['code'] if place == 'text' else ''}",
        subject=f"Your letter {sent['code'] if place == 'subject' else ''}",
        From="clerk@unknown.example",
        To=letter["Reply-To"] if place == "address" else "post@office.example",
        In_Reply_To=letter["Message-ID"] if place == "thread" else None,
    )

    reading = office.read(mail)["result"]

    assert (reading["decision"], [one["inquiry_id"] for one in reading["claims"]]) == (
        "book",
        sent["inquiry_ids"],
    )


def test_a_code_that_is_one_letter_off_ties_nothing(case, office, letter):
    code = case.letters[0]["code"]
    guess = code[:-1] + random.Random(1).choice([one for one in "CFHK" if one not in code[-2:]])

    reading = office.read(a_mail(BALANCE, subject=guess, From="clerk@unknown.example"))["result"]

    assert (reading["decision"], reading["candidates"]) == ("review", [])


@pytest.mark.parametrize(
    "about",
    [
        "Hans Meier, account HE-730001",
        "Re: Mr Meier",
        "Customer: Hans Meier",
        "Our customer Hans Meier has asked us to write.",
        "Antje Siebenhaar has already rung us about this.",
        "Bei den Eheleuten Grotjahn ist nichts eingegangen.",
        "Imke Meier, account HE-730001",
        "Jonas Sandvoss, account HE-730001",
        "Bruno Käfernburg, account HE-730002",
    ],
)
def test_a_reply_with_the_code_that_names_another_person_is_a_review(case, office, letter, about):
    office.ask(a_debt(2, client=BRUNO))

    reading = case.read(letter, f"Dear Sir or Madam,\n\n{about}\n\n{BALANCE}")

    assert (reading["decision"], "other_person" in reading["doubts"], office.balances()) == (
        "review",
        True,
        {},
    )


@pytest.mark.parametrize("about", ["", "Re: Ms Sandvoss", "Thank you for your letter about Imke Sandvoss."])
def test_the_names_of_the_adviser_and_of_the_clerk_are_no_other_person(case, letter, about):
    text = f"Dear Ms Okafor,\n\n{about}\n\n{BALANCE}\n\nKind regards\nPeter Hallam\nCredit Control"

    assert case.read(letter, text)["decision"] == "book"


def test_of_two_debts_in_one_letter_the_reply_books_the_one_that_it_names(case):
    case.owes(HALDEN, "HE-730001")
    case.owes(HALDEN, "HE-845112")
    [letter] = case.send()
    quoted = "".join(f"> {line}\n" for line in text_of(letter).splitlines())

    case.read(letter, f"Account HE-845112\n\n{BALANCE}\n\nOn Monday, Harbour Debt Advice wrote:\n{quoted}")
    unnamed = case.read(letter, "The total balance outstanding is EUR 77.10.")

    assert {one["creditor_reference"]: one["total"] for one in case.file["debts"]} == {
        "HE-730001": None,
        "HE-845112": "1250.40",
    }
    assert unnamed["decision"] == "review"


def test_only_the_silent_are_reminded_and_only_once(case, office):
    case.owes(HALDEN, total="900.00")  # from the client's own papers
    case.owes(TARN, "TB-556677")
    _, tarn = case.send()
    case.read(tarn, BALANCE)
    assert unanswered(office) == [HALDEN]

    [reminder] = case.send("reminder")

    assert (reminder["To"], case.draft("reminder"), unanswered(office)) == (
        "accounts@halden.example",
        [],
        [HALDEN],
    )
    case.read(reminder, BALANCE)
    assert (unanswered(office), len(case.file["debts"]), case.progress) == ([], 2, ("answered", "make_plan"))


def test_a_reminder_is_not_released_once_the_answer_has_come(case, letter):
    drafts = case.draft("reminder")
    case.read(letter, BALANCE)

    assert case.try_to_release(drafts).status_code == 409
    assert (case.draft("reminder"), len(case.letters)) == ([], 1)


def test_the_list_of_the_unanswered_drafts_reminders_for_letters_that_were_written_elsewhere(office, smtp):
    office.ask(a_debt(1), a_debt(2, TARN, BRUNO), a_debt(3, TARN, sent_at=str(office.settings.today())))

    drafts = office.post("/reminders/letters", {"language": "en"})["items"]
    office.post("/letters/send", {"ids": [one["id"] for one in drafts]})
    office.work()

    imke, bruno = map(text_of, smtp.letters)
    assert "our request of 1 February 2026" in imke and "Bruno" not in imke and "Imke" not in bruno
    assert office.get("/reminders")["items"] == []
    assert office.post("/reminders/letters")["items"] == []


def test_a_bare_total_offers_a_request_for_the_breakdown(case, letter):
    case.read(letter, BALANCE)
    assert case.debt()["follow_ups"] == ["breakdown_request"]

    [follow_up] = case.send("breakdown_request")
    assert case.debt()["follow_ups"] == []

    case.read(follow_up, BROKEN_DOWN, Date=formatdate())
    assert (case.debt()["principal"], case.debt()["follow_ups"], len(case.file["debts"])) == (
        "1000.00",
        [],
        1,
    )


def test_a_question_for_the_authority_offers_a_letter_with_it(case, office, letter):
    case.read(letter, "We cannot discuss this account until you send us a signed letter of authority.")
    assert case.debt()["follow_ups"] == ["authority"]
    assert "authority is missing" in case.try_to_draft("authority").text
    case.authorise()

    [follow_up] = case.send("authority")

    assert [one.get_filename() for one in follow_up.iter_attachments()] == ["authority.pdf"]
    assert (case.debt()["follow_ups"], office.get("/tasks")["items"]) == ([], [])


def test_another_question_offers_no_authority(case, office, letter):
    footer = "Authorised and regulated by the Financial Conduct Authority."
    case.read(letter, f"We cannot find this account. Please confirm the previous address.\n\n{footer}")

    assert (len(office.get("/tasks")["items"]), case.debt()["follow_ups"]) == (1, [])


def test_a_reply_never_reaches_the_letter_of_a_namesake(case, office, smtp, letter):
    other = Case(office, smtp, BRUNO, name="Imke Sandvoss")
    other.owes(HALDEN, "")

    other.read(other.send()[0], f"Imke Sandvoss\n\n{BALANCE}")

    assert (case.debt()["total"], other.debt()["total"]) == (None, "1250.40")


def test_our_own_subject_does_not_hide_that_a_reply_names_another_account(case, letter):
    assert "other_account" in case.read(letter, f"Account HE-991234\n\n{BALANCE}")["doubts"]
