from app.api.bodies import MOST_MARKS
from tests.support.office import a_mail


def test_json_that_would_swell_in_memory_is_refused_before_its_credential_is_looked_at(office):
    answer = office.client.post("/api/v1/articles", json=[{}] * MOST_MARKS)

    assert answer.status_code == 413
    assert "items" in answer.text


def test_a_mail_may_have_any_number_of_commas(office):
    assert office.post_mail(a_mail("a, b,\n" * MOST_MARKS)).is_success


def test_a_zendesk_payload_that_would_swell_in_memory_is_refused(office):
    assert (
        office.post_zendesk({"ticket_id": "1", "comment_id": "2", "x": [{}] * MOST_MARKS}).status_code == 413
    )
