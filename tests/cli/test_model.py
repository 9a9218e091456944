"""`--model`, with the real SDK against the loopback server, and no database."""

import json

import pytest

from tests.support.llm_server import LlmServer
from tests.support.model_answers import claim, says
from tests.support.office import a_mail


@pytest.fixture
def provider(folder):
    (folder / "mail/b.eml").write_bytes(a_mail("Imke Sandvoss, HE-730001\n\nSkulden är nu 1 250,40 €."))
    with LlmServer("openai", rpm=120) as server:
        server.answer = says(claim("1250.40"))
        yield server


@pytest.fixture
def with_model(sortroom, provider):
    environment = {name.upper(): str(value) for name, value in provider.settings.items()}
    return lambda *arguments: sortroom(*arguments, "--model", MIN_BACKOFF_SECONDS="0.01", **environment)


def test_read_outlasts_a_rate_limit_and_a_fault_and_reports_its_tokens(with_model, provider):
    provider.script("rate_limit", "server_error")

    run = with_model("read", "mail", "--inquiries", "inquiries.json", "--json")

    readings = [json.loads(line) for line in run.stdout.splitlines()]
    assert [one["second_reading"]["outcome"] for one in readings] == ["agreed", "lifted"]
    sent = sum(call.input_tokens for call in provider.calls if call.outcome == "ok")
    assert f"Calls to the model: 2, with {sent:,} tokens in" in run.stderr


def test_eval_scores_the_models_reading(with_model, provider, folder):
    claims = [{"inquiry_id": "Q-1", "total": "1250.40", "currency": "EUR"}]
    label = {"file": "mail/b.eml", "kind": "claim_statement", "decision": "book", "claims": claims}
    (folder / "labels.jsonl").write_text(json.dumps(label))

    score = json.loads(with_model("eval", ".", "--json").stdout)

    assert (score["share"], score["model"]["output_tokens"]) == (1, provider.calls[0].output_tokens)


def test_a_bad_key_ends_the_run_with_its_cause(with_model, provider):
    provider.script("bad_key", "bad_key")

    run = with_model("read", "mail", "--inquiries", "inquiries.json")

    assert (run.returncode, "refuses the API key" in run.stderr) == (1, True)


def test_without_the_flag_nothing_is_sent_and_without_a_provider_it_says_so(sortroom, provider):
    sortroom("read", "mail", **{name.upper(): str(value) for name, value in provider.settings.items()})

    assert provider.calls == []
    assert "Set LLM_PROVIDER" in sortroom("read", "mail", "--model").stderr
