from tests.system.chaos import FAULTS, UNGUARDED, Chaos


def test_every_accepted_reply_is_booked_exactly_once(tmp_path):
    with Chaos(tmp_path, seed=1) as chaos:
        assert chaos.run(400, FAULTS) == {}
        assert chaos.crashes >= 2


def test_the_run_fails_without_the_lease_guard(tmp_path):
    with Chaos(tmp_path, seed=1, commands=UNGUARDED) as chaos:
        assert "finished twice" in chaos.run(130, ["freeze"])
