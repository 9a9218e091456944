import json

import pytest

from tests.support import commands
from tests.support.office import a_statement


@pytest.fixture
def sortroom(folder, database_url):
    return lambda *arguments: commands.call(arguments, folder, {"DATABASE_URL": database_url})


def test_import_queues_waiting_replies_and_a_dry_run_does_not(sortroom, office):
    office.read(a_statement())

    dry = sortroom("import", "inquiries.json", "--dry-run")
    assert "1 created" in dry.stdout
    assert (office.every("/inquiries"), office.is_idle()) == ([], True)

    real = sortroom("import", "inquiries.json", "--json")
    assert (real.returncode, json.loads(real.stdout)["read_again"]) == (0, 1)
    office.work()
    assert office.balances() == {"Q-1": ("1250.40", 1)}


def test_a_refused_row_is_named_and_fails_the_command(sortroom, folder):
    (folder / "list.csv").write_text("id,client,date\nQ-1,Ann Lee,01/02/2026\n")
    refused = sortroom("import", "list.csv")
    assert refused.returncode == 1
    assert "Row 2 is refused" in refused.stderr
    assert sortroom("import", "list.csv", "--dates", "day-first").returncode == 0
