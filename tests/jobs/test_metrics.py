import re

from prometheus_client.parser import text_string_to_metric_families

from app.jobs.states import Status
from tests.support.office import a_statement
from tests.support.processes import ROOT
from tests.support.waiting import until


def scrape(office):
    text = office.client.get("/metrics", headers=office.auth).raise_for_status().text
    families = text_string_to_metric_families(text)
    return {
        (one.name, *sorted(one.labels.values())): one.value for family in families for one in family.samples
    }


def test_every_status_is_reported_even_at_zero(office, queue):
    queue.add()

    metrics = scrape(office)

    assert {status: metrics["job_queue_size", status] for status in Status} == dict.fromkeys(Status, 0) | {
        "queued": 1
    }
    assert metrics["oldest_due_job_age_seconds",] > 0
    assert metrics["poll_errors_total",] == 0


def test_counts_add_up_over_processes_and_outlive_them(office, processes):
    office.ask()
    for total in range(1, 21):
        office.receive(a_statement(f"{total}.00"))
    workers = [processes.start("app", "worker") for _ in range(2)]

    until(lambda: office.is_idle() and scrape(office)["workers_alive",] == 2)
    assert len([series for series in scrape(office) if series[0] == "worker_uptime_seconds"]) == 2
    for worker in workers:
        worker.terminate()
        worker.wait()

    metrics = scrape(office)
    assert metrics["jobs_polled_total", "reply"] == metrics["job_outcomes_total", "done", "reply"] == 20
    assert (
        metrics["job_run_seconds_bucket", "+Inf", "reply"] == metrics["job_wait_seconds_count", "reply"] == 20
    )
    assert metrics["shutdown_duration_seconds_count",] == 2
    assert metrics["poll_iterations_total",] >= 2
    assert metrics["workers_alive",] == 0


def test_the_alert_rules_use_only_metrics_that_exist(office):
    rules = " ".join(re.findall(r"expr: (.*)", (ROOT / "deploy/alerts.yml").read_text()))
    exposed = office.client.get("/metrics", headers=office.auth).text

    used = re.findall(r"\b[a-z]+(?:_[a-z]+)+\b", rules)
    assert len(used) >= 5
    assert [name for name in used if f"# TYPE {name} " not in exposed] == []
