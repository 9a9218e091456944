import io
from email import message_from_bytes, policy

import pytest
from PIL import Image, ImageFilter

from app.replies import originals
from tests.support.model_answers import claim, says
from tests.support.office import a_mail, a_statement, an_inquiry, working
from tests.support.waiting import until

CASE = "Imke Sandvoss, HE-730001\n\n"
IN_SWEDISH = (
    CASE + "Hej, kapitalet uppgår till 700,00 € och räntan till 50,00 €, vilket blir 750,00 € att betala."
)


@pytest.fixture
def own_settings():
    return {}


@pytest.fixture
def more_settings(provider, own_settings):
    return provider.settings | own_settings


@pytest.fixture
def read(office):
    office.ask(an_inquiry(amount="800.00"))

    def read(mail):
        reading = office.read(mail)["result"]
        return reading["decision"], (reading["second_reading"] or {}).get("outcome")

    return read


one_provider = pytest.mark.parametrize("provider", ["openai"], indirect=True)


def test_agreement_books_and_disagreement_goes_to_a_person(read, provider, office):
    provider.answer = says(claim("100.00"))

    assert read(a_statement("100.00")) == ("book", "agreed")
    assert read(a_statement("90.00")) == ("review", "disagreed")
    assert office.balances() == {"Q-1": ("100.00", 1)}


def test_a_total_that_stands_in_the_mail_and_adds_up_lifts_a_review(read, provider, office):
    provider.answer = says(claim("750.00", principal="700.00", interest="50.00"))

    assert read(a_mail(IN_SWEDISH)) == ("book", "lifted")

    [entry] = office.get("/claims/Q-1/bookings")
    assert (entry["total"], entry["principal"]) == ("750.00", "700.00")
    assert all("750,00 €" in evidence["quote"] for evidence in entry["evidence"])


@one_provider
@pytest.mark.parametrize(("own_settings", "doubt"), [({"trial_mode": True}, "trial"), ({}, "changed_iban")])
def test_the_offices_vetoes_hold_over_the_model(read, provider, office, doubt):
    office.post(
        "/claims/Q-1/bookings", {"total": "800.00", "iban": "DE02120300000000202051", "why": "by phone"}
    )
    provider.answer = says(claim("750.00"))

    reading = office.read(a_mail(IN_SWEDISH + "\n\nIBAN DE89 3704 0044 0532 0130 00"))["result"]

    assert (reading["doubts"], reading["read_by"]) == ([doubt], "model")
    assert office.balances() == {"Q-1": ("800.00", 1)}


@one_provider
def test_the_model_saves_a_reply_that_the_rules_took_for_an_acknowledgement(read, provider):
    text = CASE + "We have received your message. Skulden är avskriven."
    provider.answer = says(claim(kind="no_claim", words="avskriven"))

    assert read(a_mail(text, "Automatic reply", Auto_Submitted="auto-replied")) == ("book", "disagreed")


@one_provider
def test_a_newsletter_is_never_sent(read, provider):
    news = a_mail("Our newsletter: spring offers.\n\nUnsubscribe", "News", List_Unsubscribe="<x>")

    assert (read(news), provider.calls) == (("ignore", None), [])


@one_provider
def test_a_reply_that_waits_after_a_cut_off_comes_back_with_more_room(read, provider, office, settings):
    provider.answer, provider.retry_after = says(claim("1250.40")), 0.1
    provider.script("cut_off", "rate_limit")
    job_id = office.receive(a_statement())

    with working(settings):
        reading = until(lambda: office.job(job_id)["result"])

    first, *later = (call.max_output_tokens for call in provider.calls)
    assert (reading["second_reading"]["outcome"], later) == ("agreed", [4 * first] * 2)


def test_a_page_that_ocr_cannot_read_is_shown_to_the_model(read, provider, office):
    reading = office.read(with_a_blurred_photo(a_mail(CASE + "See the photo.")))["result"]

    assert reading["doubts"][0] == "illegible"
    assert len(provider.calls[0].images) == 1


@one_provider
@pytest.mark.parametrize("own_settings", [{"llm_reads": "doubtful"}])
def test_a_setting_keeps_back_what_is_certain(read, provider):
    read(a_mail("I am out of the office until Monday.", "Automatic reply", Auto_Submitted="auto-replied"))

    assert read(a_statement()) == ("book", None)
    assert provider.calls == []


@one_provider
@pytest.mark.parametrize(
    ("own_settings", "outcomes"),
    [
        ({"max_retries": 1}, ["server_error"] * 2),
        ({"llm_deadline_seconds": 0}, ["no_money"]),
        ({}, ["refusal"]),
        ({}, ["cut_off"] * 2),
    ],
)
def test_without_an_answer_the_rules_reading_stands_and_says_so(read, provider, outcomes):
    provider.script(*outcomes)

    assert read(a_statement()) == ("book", "unavailable")
    assert len(provider.calls) == len(outcomes)


@one_provider
def test_a_disagreement_outlasts_a_reading_without_the_model(read, provider, office):
    provider.answer = says(claim("1.00"))
    read(a_statement())
    provider.script("refusal")

    office.post("/jobs/retry", kind="reply", status="completed")
    office.work()

    assert office.balances() == {}


@one_provider
@pytest.mark.parametrize("own_settings", [{"max_retries": 0}])
def test_a_reply_waits_for_quota_uncounted_and_is_opened_once(read, provider, office, settings, monkeypatch):
    opened, open_original = [], originals.open_original
    monkeypatch.setattr(originals, "open_original", lambda *given: opened.append(1) or open_original(*given))
    provider.answer, provider.retry_after = says(claim("1250.40")), 1
    provider.script("rate_limit")
    job_id = office.receive(with_attachment(a_statement(), b"Thank you for your letter."))

    with working(settings):
        job = until(lambda: (job := office.job(job_id))["status"] == "completed" and job)

    assert any((event["note"] or "").startswith("waiting for quota until") for event in job["events"])
    assert (job["attempts"], job["result"]["second_reading"]["outcome"], opened) == (1, "agreed", [1])


def with_attachment(mail, content):
    message = message_from_bytes(mail, policy=policy.default)
    message.add_attachment(content, "application", "octet-stream", filename="attached")
    return message.as_bytes()


def with_a_blurred_photo(mail):
    photo = io.BytesIO()
    Image.effect_noise((900, 1200), 40).filter(ImageFilter.GaussianBlur(4)).save(photo, "JPEG")
    return with_attachment(mail, photo.getvalue())
