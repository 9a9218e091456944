import pytest

from app.errors import BadInput
from app.letters import fields, templating, wording
from app.letters.model import Purpose
from tests.support.casework import BRUNO, HALDEN, IMKE, ORVIK, TARN, a_debt
from tests.support.letters import Case


def edit(office, draft, **changes):
    return office.request("PATCH", f"/letters/{draft['id']}", json=changes)


def put_template(office, text, subject="About {client_name}"):
    return office.request(
        "PUT", "/letter-templates/claim_request/en", json={"subject": subject, "text": text}
    )


def test_each_creditor_gets_one_draft_and_nothing_goes_out(case, office, smtp):
    case.owes(HALDEN, "HE-730001")
    case.owes(HALDEN, "HE-730002")
    case.owes(TARN, "TB-556677")

    halden, tarn = case.draft()
    office.work()

    assert (halden["to"], tarn["to"]) == ("accounts@halden.example", "accounts@tarn.example")
    assert "HE-730001" in halden["text"] and "HE-730002" in halden["text"]
    assert "TB-556677" in tarn["subject"] and "Halden" not in tarn["text"]
    assert halden["code"] in halden["subject"] and halden["code"] in halden["text"]
    assert smtp.mails == []
    assert case.progress == ("new", "send_requests")


@pytest.mark.parametrize(
    ("language", "words"),
    [
        (
            "de",
            ("§ 305 Abs. 2 InsO", "Verbraucherinsolvenzverfahren", "Hauptforderung", "geboren am 09.04.1981"),
        ),
        ("en", ("section 305(2)", "apply for insolvency", "principal", "born 9 April 1981")),
    ],
)
def test_a_claim_request_says_what_the_law_asks_for(office, smtp, language, words):
    case = Case(office, smtp, date_of_birth="1981-04-09", address="1 Mill Lane, Leith")
    case.owes()

    [draft] = case.draft(language=language)

    assert [
        one for one in (*words, "1 Mill Lane", IMKE, "Harbour Debt Advice") if one not in draft["text"]
    ] == []


@pytest.mark.parametrize("language", ["de", "en"])
@pytest.mark.parametrize("purpose", Purpose)
def test_our_own_templates_pass_the_check_of_an_offices(purpose, language):
    template = wording.of(language)[purpose]

    for where, text in template.items():
        templating.check(text, fields.names_for(purpose), where)

    assert "{code}" in template["text"]


def test_drafting_again_gives_the_same_drafts_and_keeps_an_edit(case, office):
    case.owes(HALDEN)
    case.owes(TARN, "TB-556677")
    halden, tarn = case.draft()
    edit(office, halden, text="Our own words.", subject="Without its code").raise_for_status()

    again = case.draft()

    assert [one["id"] for one in again] == [halden["id"], tarn["id"]]
    assert (again[0]["text"], again[0]["subject"]) == (
        "Our own words.",
        f"Without its code [{halden['code']}]",
    )


def test_only_a_creditor_that_has_not_been_asked_is_drafted_the_second_time(case):
    case.owes(HALDEN)
    case.send()
    case.owes(TARN, "TB-556677")

    assert [one["creditor_name"] for one in case.draft()] == [TARN]
    [picked] = case.draft(debt_ids=[case.debt(HALDEN)["id"]])
    assert "This creditor has been asked before." in picked["notes"]


def test_an_agency_for_two_creditors_gets_a_letter_for_each(case):
    agency = {"representative": "Kestrel Collections", "creditor_email": "files@kestrel.example"}
    case.owes(HALDEN, "KC-100001", **agency)
    case.owes(TARN, "KC-100002", **agency)

    assert [(one["recipient"], one["to"], one["creditor_name"]) for one in case.draft()] == [
        ("Kestrel Collections", "files@kestrel.example", HALDEN),
        ("Kestrel Collections", "files@kestrel.example", TARN),
    ]


def test_the_buyer_of_a_claim_is_asked_anew(case, office):
    inquiry_id = case.owes()
    case.send()

    office.post(
        f"/claims/{inquiry_id}/handover", {"creditor_name": ORVIK, "creditor_email": "a@orvik.example"}
    )

    [draft] = case.draft()
    assert (draft["to"], f"formerly {HALDEN}" in draft["text"]) == ("a@orvik.example", True)


def test_a_debt_that_a_spouse_owes_has_neither_the_clients_birth_date_nor_authority(office, smtp):
    case = Case(office, smtp, date_of_birth="1981-04-09")
    case.authorise()
    office.ask(a_debt(1), a_debt(2, client_name="Jonas Sandvoss"))

    hers, his = sorted(case.draft(), key=lambda one: "Jonas" in one["subject"])

    assert ("1981" in hers["text"], hers["has_authority"]) == (True, True)
    assert ("1981" in his["text"], "Imke" in his["text"], his["has_authority"]) == (False, False, False)


def test_a_creditor_with_no_address_is_stopped_and_the_others_are_drafted(case):
    case.owes(HALDEN, creditor_email="")
    case.owes(TARN, "TB-556677")

    drafted = case.try_to_draft().json()

    assert [one["creditor_name"] for one in drafted["items"]] == [TARN]
    assert [(one["creditor_name"], one["field"]) for one in drafted["stopped"]] == [
        (HALDEN, "creditor_address")
    ]


@pytest.mark.parametrize("changed", [{"office_name": None}])
def test_without_the_offices_name_nothing_is_drafted(case):
    case.owes()

    refused = case.try_to_draft()

    assert refused.is_client_error and "office_name is missing. Set OFFICE_NAME" in refused.text
    assert case.letters == []


def test_the_offices_template_is_used_until_it_is_reset(case, office):
    case.owes()
    put_template(office, "{client_name}[[, born {date_of_birth}]] asks {creditor_name}.").raise_for_status()

    assert case.draft()[0]["text"] == f"Imke Sandvoss asks {HALDEN}."
    office.request("DELETE", "/letter-templates/claim_request/en").raise_for_status()
    assert case.draft()[0]["text"].startswith("Dear Sir or Madam")
    assert len(case.letters) == 1


def test_a_missing_value_stops_the_draft_and_names_the_field(case, office):
    case.owes()
    put_template(office, "Born {date_of_birth}.").raise_for_status()

    assert "date_of_birth is missing" in case.try_to_draft().text


@pytest.mark.parametrize(
    "text", ["{{ 7 * 7 }}", "{% import os %}", "{client_name.__class__}", "{quota}", "[[a [[b]] c]]", "{code"]
)
def test_a_template_can_hold_nothing_but_known_fields(text):
    with pytest.raises(BadInput, match=r"^text: "):
        templating.check(text, fields.names_for(Purpose.CLAIM_REQUEST), "text")


def test_a_value_stays_text_in_the_letter_and_in_its_headers(case):
    case.owes(
        "{code} [[Halden]] <b>",
        "HE-1\r\nBcc: x@other.example",
        creditor_email="Post <a@halden.example>; b@c.example",
    )

    [mail] = case.send()

    assert "{code} [[Halden]] <b>, reference HE-1 Bcc: x@other.example" in mail.get_content()
    assert (mail["Bcc"], case.smtp.envelopes[0].rcpt_tos) == (None, ["a@halden.example"])


@pytest.mark.parametrize("words", ["See also Bruno Käfernburg.", "KAEFERNBURG, Bruno", f"As in {BRUNO}."])
def test_neither_a_draft_nor_a_template_can_name_another_client(case, office, smtp, words):
    Case(office, smtp, BRUNO)
    case.owes()
    [draft] = case.draft()

    for refused in (edit(office, draft, text=f"{draft['text']}\n{words}"), put_template(office, words)):
        assert refused.is_client_error and "another client" in refused.text


def test_a_creditor_who_is_also_a_client_does_not_keep_a_draft_from_being_edited(case, office, smtp):
    Case(office, smtp, BRUNO)
    case.owes("Bruno Käfernburg", creditor_email="bruno@home.example")
    [draft] = case.draft()

    assert edit(office, draft, text=f"{draft['text']}\nThank you, Bruno Käfernburg.").is_success


def test_a_draft_is_not_released_once_the_file_has_changed_under_it(case, office, smtp):
    inquiry_id = case.owes(HALDEN)
    case.owes(TARN, "TB-556677")
    drafts = case.draft()
    office.request("PATCH", f"/claims/{inquiry_id}", json={"creditor_email": "new@halden.example"})

    refused = case.try_to_release(drafts)

    assert (refused.status_code, HALDEN in refused.text) == (409, True)
    assert {one["state"] for one in case.letters} == {"draft"}
    assert sorted(one["To"] for one in case.send()) == ["accounts@tarn.example", "new@halden.example"]


def test_a_draft_is_released_only_from_its_own_clients_file(case, office, smtp):
    case.owes()

    assert Case(office, smtp, BRUNO).try_to_release(case.draft()).status_code == 404


def test_a_released_letter_can_be_neither_edited_nor_discarded(case, office):
    case.owes()
    [letter] = case.release(case.draft())

    assert edit(office, letter, text="Other words.").status_code == 409
    assert office.request("DELETE", f"/letters/{letter['id']}").status_code == 409
