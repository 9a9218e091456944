import json

import pytest

from tests.support import commands
from tests.support.casework import HALDEN, IMKE, TARN
from tests.support.letters import a_pdf, pages_of, text_of


@pytest.fixture
def sortroom(settings, more_settings, tmp_path):
    environment = {name.upper(): str(value) for name, value in more_settings.items()}
    environment["DATABASE_URL"] = settings.database_url

    def run(*arguments, status=0):
        done = commands.call(arguments, tmp_path, environment)
        assert done.returncode == status, done.stderr
        return done.stderr if status else done.stdout

    return run


def items(printed):
    return [json.loads(line) for line in printed.splitlines()]


def test_a_case_goes_from_its_letterhead_to_its_schedule(sortroom, office, smtp, tmp_path):
    (tmp_path / "signed.pdf").write_bytes(a_pdf())
    (tmp_path / "text.txt").write_bytes("Grüße für {client_name}.\r\n".encode("cp1252"))
    sortroom("letters", "letterhead", "--address", "Marktgasse 4, 34117 Kassel")
    sortroom("letters", "template", "claim_request", "de", "--text", "text.txt")
    sortroom("clients", "add", IMKE, "Imke Sandvoss")
    sortroom("clients", "authority", IMKE, "signed.pdf")
    sortroom(
        "debts", "add", IMKE, HALDEN, "--email", "a@halden.example", "--currency", "EUR", "--estimate", "300"
    )
    sortroom("debts", "add", IMKE, TARN, "--address", "Postweg 4, 20095 Hamburg", "--estimate", "100")

    halden, tarn = (one["id"] for one in items(sortroom("letters", "draft", "claim_request", IMKE, "--json")))
    assert "Grüße für Imke Sandvoss." in sortroom("letters", "show", halden)
    sortroom("letters", "edit", halden, "--to", "b@halden.example")
    assert "letters print" in sortroom("letters", "send", halden, tarn)
    office.work()
    assert tarn in sortroom("letters", "print", "post.pdf")
    sortroom("letters", "posted", tarn)

    assert (smtp.letters[0]["To"], "Grüße für" in text_of(smtp.letters[0])) == ("b@halden.example", True)
    assert "Postweg 4" in pages_of((tmp_path / "post.pdf").read_bytes())[0]
    assert len(items(sortroom("letters", "list", "--client", IMKE, "--state", "sent", "--json"))) == 2
    assert (tmp_path / sortroom("letters", "copy", halden).strip()).read_bytes() == smtp.envelopes[
        0
    ].original_content
    assert len(items(sortroom("letters", "draft", "reminder", "--days", "0", "--json"))) == 2

    assert "30.00" in sortroom("clients", "plan", IMKE, "--monthly", "40", "--months", "6")
    assert "Next: send offers." in sortroom("clients", "show", IMKE)
    sortroom("clients", "schedule", IMKE, "court.pdf", "--german")
    assert "Anlage 7" in pages_of((tmp_path / "court.pdf").read_bytes())[1]


def test_a_mistake_names_its_remedy(sortroom, case):
    assert "Make one first" in sortroom("letters", "draft", "settlement_offer", IMKE, status=1)
    assert "Name the client" in sortroom("letters", "draft", "claim_request", status=1)
    assert "needs months" in sortroom("clients", "plan", IMKE, "--monthly", "40", status=1)
    assert "Cannot read none.pdf" in sortroom("clients", "authority", IMKE, "none.pdf", status=1)
