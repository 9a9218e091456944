import json

from tests.support.casework import IMKE, TARN, a_debt, a_reply, unzipped


def test_a_caseworker_can_keep_a_file_from_the_command_line(office, processes, tmp_path):
    def run(*arguments):
        done = processes.call(*arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    offer = a_debt(2, TARN, letter="settlement_offer")
    office.ask(a_debt(1), offer, a_debt(3, TARN))
    office.read(a_reply(offer, "Before we can answer, please send us a signed letter of authority."))

    run("debts", "enter", "Q-1", "--total", "100.00", "--why", "Rang")
    run("debts", "enter", "Q-1", "--corrects", "1", "--total", "110.00", "--why", "Misheard")
    run("debts", "add", IMKE, "Orvik Mobile", "--total", "40.00")
    run("debts", "hand-over", "Q-1", "Brack Capital")
    run("tasks", "close", json.loads(run("tasks", "list", "--json"))["id"])
    run("clients", "schedule", IMKE, "schedule.zip")

    shown = run("clients", "show", IMKE)
    assert all(words in shown for words in ("Brack Capital", "150.00 EUR", "Only a forecast"))
    assert "Misheard" in run("debts", "history", "Q-1")
    assert "Q-3" in run("reminders")
    assert len(unzipped((tmp_path / "schedule.zip").read_bytes())) == 2

    refused = processes.call("debts", "enter", "Q-1", "--total", "1.234,5", "--why", "Rang")
    assert (refused.returncode, refused.stderr.startswith("sortroom: total:")) == (1, True)
