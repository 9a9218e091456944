import pytest

from app.formats.model import Mail
from app.ledger import inquiries
from app.reading.index import InquiryIndex
from app.reading.matching.keys import mail_keys
from app.reading.model import Inquiry
from tests.reading.letters import INQUIRY, booked, reply

BALANCE = "The balance is £750.00."
SECOND = INQUIRY.model_copy(
    update={"id": "B", "creditor_reference": "5501 9902 17", "message_id": "<b@office.example>"}
)


@pytest.mark.parametrize(
    "subject", ["55 01-77 34-92", "Vollmer, Joerg", "Jorg Volmer", "Mr J Vollmer", "ending 3492"]
)
def test_references_and_names_are_found_however_they_are_written(subject):
    assert booked(reply(BALANCE, subject=subject)) == {"A": "750.00"}


@pytest.mark.parametrize(
    ("subject", "headers", "doubt"),
    [
        ("Jörg Vollmer", {"From": "someone@else.example"}, "weak_match"),
        ("Mrs P Vollmer", {}, "other_person"),
        ("Petra Vollmer", {}, "other_person"),
        ("Client: Anne Baird, 5501773492", {}, "other_person"),
        ("Jörg Vollmer, account 5501 0000 11", {}, "other_account"),
        ("Hello", {}, "no_inquiry"),
    ],
)
def test_a_doubtful_match_is_never_booked(subject, headers, doubt):
    assert reply(BALANCE, subject=subject, **headers).doubts == [doubt]


def test_two_accounts_of_one_client_need_more_than_the_name():
    assert reply(BALANCE, [INQUIRY, SECOND], "Jörg Vollmer").doubts == ["several_inquiries"]


def test_thread_and_reference_must_agree():
    assert reply(BALANCE, [INQUIRY, SECOND], In_Reply_To=SECOND.message_id).doubts == ["several_inquiries"]


@pytest.mark.parametrize(
    "body",
    [
        "Account 5501773492\nBalance: £750.00\n\nAccount 5501990217\nBalance: £50.00\n\nTotal: £800.00",
        "Account      Balance\n5501773492   £750.00\n5501990217   £50.00\nTotal        £800.00",
    ],
)
def test_each_account_gets_its_own_total_and_not_the_sum(body):
    assert booked(reply(body, [INQUIRY, SECOND], "Jörg Vollmer")) == {"A": "750.00", "B": "50.00"}


@pytest.mark.parametrize(
    "body",
    [
        "Account 5501773492\nBalance: £750.00\n\nAccount 8800112233\nBalance: £50.00\n\nTotal: £800.00",
        "Account      Balance\n5501773492   £750.00\n8800112233   £50.00\nTotal        £800.00",
        "Account 5501773492: £750.00\nAccount 8800112233: £50.00\nTotal: £800.00",
    ],
)
def test_a_sum_over_accounts_that_we_do_not_know_is_not_ours(body):
    assert "other_account" in reply(body).doubts


def test_a_common_surname_at_a_big_creditor_fetches_few_inquiries():
    crowd = (
        Inquiry(
            id=str(n), client_name=f"Anna Vollmer{'x' * (n % 2)}", creditor_email=f"a@bank{n % 200}.example"
        )
        for n in range(2000)
    )
    mail = Mail(subject="Herr Jörg Vollmer", sender="desk@quellbank.example")

    assert InquiryIndex([*crowd, INQUIRY]).candidates(mail) == [INQUIRY]


def test_a_key_that_too_many_share_fetches_none_in_memory_or_in_the_database(db):
    crowd = [
        INQUIRY.model_copy(update={"id": f"{n}", "creditor_reference": f"X{n + 7000}"}) for n in range(60)
    ]
    mail = Mail(subject="Jörg Vollmer, X7003", sender="desk@quellbank.example")

    with db.transaction() as tx:
        inquiries.save(tx, crowd)
        assert (
            list(inquiries.filed_under(tx, mail_keys(mail)))
            == InquiryIndex(crowd).candidates(mail)
            == [crowd[3]]
        )


def test_a_name_is_found_in_another_transliteration():
    inquiry = INQUIRY.model_copy(update={"client_name": "Wadim Tschernjak"})

    assert booked(reply(BALANCE, [inquiry], "Chernyak, Vadim")) == {"A": "750.00"}


def test_a_collector_who_names_client_and_creditor_is_booked():
    reading = reply(f"We act for Quellbank. {BALANCE}", subject="Jörg Vollmer", From="post@harrow.example")

    assert booked(reading) == {"A": "750.00"}


@pytest.mark.parametrize(
    ("sender", "total"), [("ida.kron@lettera.example", {"A": "750.00"}), ("x@lettera.example", {})]
)
def test_a_private_lender_is_known_by_the_whole_address_and_never_by_its_domain(sender, total):
    lender = INQUIRY.model_copy(
        update={"creditor_name": "Ida Kron", "creditor_email": "ida.kron@lettera.example"}
    )

    assert booked(reply("Jörg still owes me £750.00.", [lender], "the loan", From=sender)) == total


@pytest.mark.parametrize(
    "body",
    [
        "He owes £750.00 on account 5501773492 and £50.00 on account 5501990217.",
        "Account 5501773492 has a balance of £750.00, and account 5501990217 has a balance of £50.00.",
    ],
)
def test_two_accounts_in_one_sentence_are_told_apart(body):
    assert booked(reply(body, [INQUIRY, SECOND], "Jörg Vollmer")) == {"A": "750.00", "B": "50.00"}


def test_what_is_said_of_all_accounts_holds_for_each():
    body = "Both were sold to Harrow Ltd.\n\n5501773492: balance £750.00\n5501990217: balance £50.00"

    assert reply(body, [INQUIRY, SECOND], "Jörg Vollmer").kind == "handed_over"


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        (".", {"A": "750.00", "B": "200.00"}),
        (", and both have been sold.", {}),
        (", but we have written it off.", {}),
    ],
)
def test_the_words_of_a_sentence_about_two_accounts_count(more, expected):
    body = f"The balance is £750.00 on account 5501773492 and £200.00 on account 5501990217{more}"

    assert booked(reply(body, [INQUIRY, SECOND], "Vollmer")) == expected


def test_a_given_name_that_is_one_letter_off_needs_a_reference():
    asked, body = (
        [INQUIRY.model_copy(update={"client_name": "Martin Vollmer"})],
        f"Martina Vollmer\n\n{BALANCE}",
    )

    assert reply(body, asked, "Your client").doubts == ["other_person"]
    assert booked(reply(body, asked, "5501773492")) == {"A": "750.00"}


@pytest.mark.parametrize("host", ["zendesk.com", "onmicrosoft.com"])
def test_two_customers_of_one_host_are_two_senders(host):
    asked = [INQUIRY.model_copy(update={"creditor_email": f"help@quellbank.{host}"})]
    own, other = (
        reply(BALANCE, asked, "Jörg Vollmer", From=f"desk@{who}.{host}") for who in ("quellbank", "gym")
    )

    assert (booked(own), booked(other)) == ({"A": "750.00"}, {})


@pytest.mark.parametrize("third", ["", "5501 1111 11   Water   £50.00\n"])
def test_the_sum_of_a_list_of_accounts_is_not_the_last_ones_balance(third):
    rows = f"{third}5501 7734 92   Gas   £750.00\n5501 9902 17   Power   £200.00\n"
    body = f"Account   Supply   Arrears\n{rows}Total   £{1000 if third else 950}.00"

    assert booked(reply(body, [INQUIRY, SECOND], "Vollmer")) == {"A": "750.00", "B": "200.00"}
