import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.formats.files import open_file
from app.reading.reader import read
from tests.reading.letters import INQUIRY, OFFER, by_the_rules, reply


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ("We accept your offer of £400.00 in full and final settlement.", "settlement_accepted"),
        ("Your offer is accepted, provided that payment reaches us as proposed.", "settlement_accepted"),
        ("Mit Ihrem Vorschlag sind wir einverstanden.", "settlement_accepted"),
        ("Wir stimmen dem Plan zu. Nach Zahlung ist die Forderung erledigt.", "settlement_accepted"),
        ("We cannot accept your offer. The balance is £750.00.", "settlement_declined"),
        ("Your proposal was not approved.", "settlement_declined"),
        ("Wir akzeptieren Ihr Angebot leider nicht.", "settlement_declined"),
        ("Ihren Vergleichsvorschlag lehnen wir ab.", "settlement_declined"),
        ("Wir sehen uns nicht in der Lage, Ihrem Vorschlag zuzustimmen.", "settlement_declined"),
    ],
)
def test_a_plain_answer_to_an_offer_is_never_taken_for_its_opposite(body, kind):
    reading = by_the_rules(body, [OFFER])

    assert (reading.kind, reading.decision) == (kind, "book")
    assert reply(body, [OFFER]).decision == "review" or reply(body, [OFFER]).kind == kind


@pytest.mark.parametrize(
    "body",
    [
        "I am out of the office until Monday and will reply on my return.",
        "Ihre Nachricht ist bei uns eingegangen. Wir bitten um etwas Geduld.",
    ],
)
def test_a_bare_acknowledgement_is_ignored(body):
    assert reply(body, Auto_Submitted="auto-replied").decision == "ignore"


@pytest.mark.parametrize(
    ("body", "doubts"),
    [
        ("Noted, see you in May.", ["unclear_kind"]),
        ("We have received your letter. Please send a signed authority.", ["question"]),
        ("We have received your letter. We cannot find the account.", ["question"]),
        ("You have received a secure message.", ["portal"]),
        ("I am out of the office. The balance is £750.00.", []),
        ("Ihre Anfrage ist eingegangen. Die Forderung wurde verkauft.", ["handed_over"]),
    ],
)
def test_no_header_makes_a_reply_ignorable(body, doubts):
    reading = reply(body, Auto_Submitted="auto-generated", List_Unsubscribe="<x>")

    assert (reading.decision, reading.doubts) == ("review" if doubts else "book", doubts)


WORDS = "total balance interest not from to on accept paid Saldo Zinsen aus davon 5501773492 IBAN Mr"
FIGURES = ["£1.00", "2,00 €", "3.00", "0,00", "-1.00", "31.02.2026", "1 May 2026"]
PIECES = st.sampled_from([*WORDS.split(), *FIGURES, ",", ":", ".", "\n", "\n\n", "  "])


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(PIECES | st.text(max_size=4), max_size=40), st.sampled_from([INQUIRY, OFFER]))
def test_no_text_trips_a_rule_or_gives_a_total_without_evidence(pieces, inquiry):
    reading = read(open_file(" ".join(pieces).encode()), [inquiry])

    for claim in reading.claims:
        assert (claim.total is not None) == any(evidence.field == "total" for evidence in claim.evidence)


def test_a_list_with_circles_for_bullets_is_read():
    assert reply("The balance is £750.00.\n\n● Status\n○ The debt has been sold.").kind == "handed_over"


@pytest.mark.parametrize(("figure", "decision"), [("999.00", "ignore"), ("750.00", "review")])
def test_what_passes_for_our_own_letter_is_not_ignored_if_it_has_news(figure, decision):
    echoed = f"Dear Sirs,\n\nThe balance is £{figure}. Please confirm the total now owed.\n\nRegards"

    reading = reply(f"Your request has been received and logged.\n\n{echoed}", Auto_Submitted="auto-replied")

    assert reading.decision == decision


def test_a_debt_that_comes_by_a_bulk_mailer_before_its_inquiry_is_not_ignored():
    body = "Mrs Ames owes a total of £750.00.\n\nUnsubscribe"

    assert reply(body, [], "Ames", List_Unsubscribe="<mailto:out@post.example>").doubts == ["no_inquiry"]


def test_a_reader_that_raises_is_told_of_and_a_person_reads_the_mail(reader_faults):
    faults = []

    reading = read(open_file(b"Subject: Hello\n\nText"), [], lambda stage: 1 / 0, tripped=faults.append)

    assert (reading.doubts, [type(fault) for fault in faults]) == (["unreadable"], [ZeroDivisionError])
    assert reader_faults.pop() is faults[0]
