import re

import pytest

from app import settings
from tests.support.processes import ROOT


@pytest.mark.parametrize(
    ("name", "value", "named"),
    [
        ("DATABASE_URL", "mysql://user:hunter2@host/db", "DATABASE_URL"),
        ("CONCURRENT_JOBS", "hunter2", "CONCURRENT_JOBS"),
        ("SMTP_TLS", "hunter2", "starttls"),
        ("SMTP_HOST", "hunter2", "ADMIN_EMAIL"),
        ("MIN_BACKOFF_SECONDS", "999", "MAX_BACKOFF_SECONDS"),
    ],
)
def test_a_bad_setting_is_named_and_its_value_is_not(monkeypatch, name, value, named):
    monkeypatch.setenv(name, value)

    with pytest.raises(settings.BadSettings, match=named) as raised:
        settings.load()

    assert value not in str(raised.value)


def test_an_empty_setting_is_unset(monkeypatch):
    monkeypatch.setenv("API_TOKEN", "")

    assert settings.load().api_token is None


def test_each_setting_is_documented_once():
    documented = re.findall(r"^\| `([A-Z_0-9]+)` \|", (ROOT / "docs/settings.md").read_text(), re.MULTILINE)

    assert sorted(documented) == sorted(name.upper() for name in settings.Settings.model_fields)


def test_the_example_file_holds_only_real_settings():
    named = re.findall(r"^#? ?([A-Z_0-9]+)=", (ROOT / ".env.example").read_text(), re.MULTILINE)

    assert named
    assert {name.lower() for name in named} <= set(settings.Settings.model_fields)
