from structlog.testing import capture_logs

from app.jobs.shutdown import Shutdown


class NeverEnding:
    def __init__(self, steps):
        self.steps = steps

    def running(self):
        return 1

    def wait_until_idle(self, timeout):
        return False

    def put_back(self):
        self.steps.append("put back")


def test_it_goes_through_its_states_once():
    shutdown = Shutdown(30)
    states = [shutdown.state]
    shutdown.on_cleanup(lambda: states.append(shutdown.state))

    shutdown.request("a test")
    states.append(shutdown.state)
    shutdown.run()
    shutdown.run()

    assert [*states, shutdown.state] == ["not_started", "initiated", "in_progress", "completed"]


def test_it_warns_puts_back_then_cleans_up_last_in_first_out_past_an_error():
    shutdown, steps = Shutdown(30), []

    async def close_connections():
        steps.append("async")

    shutdown.waits_for(NeverEnding(steps))
    shutdown.on_cleanup(lambda: steps.append("first in"))
    shutdown.on_cleanup(lambda: 1 / 0)
    shutdown.on_cleanup(close_connections)
    with capture_logs() as logs:
        shutdown.run()

    assert steps == ["put back", "async", "first in"]
    assert [line["event"] for line in logs if line["log_level"] != "info"] == [
        *(f"shutdown at {share}% of its timeout" for share in (50, 75, 90)),
        "shutdown step failed",
    ]
