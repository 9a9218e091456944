"""The real SDKs against the loopback server."""

import subprocess
import sys
from dataclasses import replace
from datetime import timedelta

import pytest
import sqlalchemy as sa

from app.jobs.attempt import Attempt
from app.jobs.errors import Hold, Permanent, Transient, Wait
from app.llm.client import connect
from app.llm.model import CutOff, Malformed, Question, Refused, TooLong
from app.llm.tables import llm_budgets
from app.settings import BadSettings, Settings
from tests.support.llm_server import Bucket
from tests.support.processes import ROOT

SCHEMA = {
    "type": "object",
    "properties": {"n": {"type": "integer"}},
    "required": ["n"],
    "additionalProperties": False,
}
QUESTION = Question("test", "Count.", "one two", SCHEMA, 100)

BOTH = {
    Wait: "rate_limit",
    Transient: "request_timeout conflict server_error overloaded dropped html_502 html_200",
    Hold: "no_money low_credit spend_limit bad_key forbidden bad_model",
    TooLong: "too_long",
    Refused: "refusal",
    CutOff: "cut_off",
    Malformed: "misfit not_json",
}
OWN = {
    "anthropic": {
        Hold: "payment_required",
        TooLong: "context_window body_too_large",
        Malformed: "schema_enforcement_failed",
    },
    "openai": {
        Wait: "slow_down throttled",
        Hold: "project_spend_limit usage_limit",
        TooLong: "over_budget",
        Refused: "content_filter",
    },
}


@pytest.fixture
def more_settings(provider):
    return provider.settings


@pytest.fixture
def alerts():
    return []


@pytest.fixture
def ask(settings, db, queue, alerts):
    """Ask as a new job, each time."""
    llm = connect(settings, on_hold=lambda tx, cause: alerts.append(cause))

    def ask(question=QUESTION):
        queue.do(sa.Connection.exec_driver_sql, "UPDATE jobs SET status = 'cancelled', lease = NULL")
        queue.add()
        return llm.ask(Attempt(db, queue.claim()), question)

    return ask


def end_the_pause(queue):
    queue.do(sa.Connection.execute, llm_budgets.update().values(paused_until=sa.func.now()))


def test_an_answer_is_returned_and_the_call_recorded(ask, provider, office, settings):
    provider.answer = lambda call: {"n": 2}

    assert ask() == {"n": 2}

    [sent], [record] = provider.calls, office.every("/llm/calls")
    assert (sent.instructions, sent.text, sent.schema) == ("Count.", "one two", SCHEMA)
    assert (record["provider"], record["host"]) == (settings.llm_provider, "127.0.0.1")
    assert (record["input_tokens"], record["output_tokens"]) == (sent.input_tokens, sent.output_tokens)
    assert office.get("/llm/usage")[0]["input_tokens"] == sent.input_tokens


def test_each_error_has_its_outcome_after_one_request(ask, provider, queue, settings):
    tables = (BOTH, OWN[settings.llm_provider])
    expected = {name: kind for table in tables for kind, names in table.items() for name in names.split()}
    outcomes = {}

    for name in expected:
        provider.script(name)
        with pytest.raises((Wait, Transient, TooLong, Refused, CutOff, Malformed)) as raised:
            ask()
        outcomes[name] = type(raised.value)
        end_the_pause(queue)

    assert outcomes == expected
    assert len(provider.calls) == len(expected)


only_anthropic = pytest.mark.parametrize("provider", ["anthropic"], indirect=True)


@pytest.mark.parametrize("provider", ["openai"], indirect=True)
def test_openai_is_told_to_store_nothing(ask, provider):
    ask()

    assert provider.calls[0].body["store"] is False


@only_anthropic
def test_claude_is_told_to_think_little(ask, provider):
    ask()

    assert provider.calls[0].body["output_config"]["effort"] == "low"


@only_anthropic
def test_a_claude_that_knows_no_effort_is_asked_without_from_then_on(settings, provider):
    llm = connect(settings.model_copy(update={"llm_model": "claude-haiku-4-5"}), on_hold=None)

    for _ in range(2):
        llm.provider.send(QUESTION)

    assert [call.outcome for call in provider.calls] == ["invalid", "ok", "ok"]


@only_anthropic
def test_a_schema_that_is_too_large_is_named_as_the_cause(ask, provider):
    provider.script("grammar_too_large")

    with pytest.raises(Permanent, match="schema is too large") as raised:
        ask()

    assert "LLM_MODEL" not in str(raised.value)


def test_a_cut_off_answer_is_asked_for_once_more_with_more_room(ask, provider):
    provider.script("cut_off", "ok", "cut_off", "cut_off")
    question = replace(QUESTION, more_room=400)

    assert ask(question) == {"n": 0}
    with pytest.raises(CutOff):
        ask(question)

    assert [call.max_output_tokens for call in provider.calls] == [100, 400, 100, 400]


def test_one_429_pauses_everyone_for_its_retry_after(ask, provider):
    provider.retry_after = 30
    provider.script("rate_limit")

    for _ in range(2):
        with pytest.raises(Wait, match="waiting for quota") as raised:
            ask()
        assert 20 < raised.value.seconds <= 30

    assert len(provider.calls) == 1


def test_a_call_above_the_accounts_real_limit_is_too_long_and_does_not_wait_for_ever(ask, provider):
    provider.tpm = 1000
    provider.buckets |= {name: Bucket(1000, 1000) for name in provider.buckets if name != "requests"}

    with pytest.raises(TooLong):
        ask(replace(QUESTION, text="word " * 2000))


def test_a_hold_is_reported_once_until_the_provider_has_answered_again(ask, provider, queue, alerts):
    def is_held():
        provider.script("no_money")
        with pytest.raises(Hold):
            ask()
        end_the_pause(queue)

    is_held()
    is_held()
    assert len(alerts) == 1
    ask()
    is_held()
    assert len(alerts) == 2


def test_an_hour_of_nothing_but_429_is_reported(ask, provider, queue, alerts):
    ask()
    queue.do(
        sa.Connection.execute, llm_budgets.update().values(refused_since=sa.func.now() - timedelta(hours=2))
    )
    provider.script("rate_limit")

    with pytest.raises(Hold, match="LLM_RATE_LIMIT"):
        ask()
    assert len(alerts) == 1


@pytest.mark.parametrize(("name", "other"), [("anthropic", "openai"), ("openai", "anthropic")])
def test_only_the_provider_that_is_set_is_loaded(name, other):
    settings = f"Settings(_env_file=None, llm_provider='{name}', {name}_api_key='key')"
    script = f"import sys; from app.kinds import *; job_kinds({settings}); print(*sys.modules)"

    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True).split()

    assert (name in loaded, other in loaded) == (True, False)


def test_a_provider_without_a_key_is_refused_at_start():
    with pytest.raises(BadSettings, match="ANTHROPIC_API_KEY"):
        connect(Settings(llm_provider="anthropic"), print)
