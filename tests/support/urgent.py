"""Letters that start a deadline."""

from datetime import UTC, datetime, timedelta

from tests.support.casework import case
from tests.support.office import a_mail

BALANCE = "The total balance outstanding is EUR 1,250.40."


def day(from_today=0):
    return datetime.now(UTC).date() + timedelta(days=from_today)


def an_urgent_letter(debt=None, text="", title="Notice of Enforcement", dated=0, **headers):
    """`dated` is in days from today. Without a `debt`, no inquiry fits."""
    head = "" if dated is None else f"Date: {day(dated):%d %B %Y}"
    whose = case(debt) if debt else "Ottilie Brandvold, case 77-1203"
    sender = {"From": debt["creditor_email"] if debt else "post@bailiffs.example", "Date": None}
    return a_mail("\n\n".join([head, title, whose, BALANCE, text]), **sender | headers)


def pay_by(from_today):
    return f"You must pay by {day(from_today):%d %B %Y}."


def task_of(office, job):
    [task] = [one for one in office.every("/tasks") if one["job_id"] == job["id"]]
    return task


def change(office, task, **changes):
    return office.request("PATCH", f"/tasks/{task['id']}", json=as_json(changes)).raise_for_status().json()


def as_json(fields):
    return {name: one.isoformat() if hasattr(one, "isoformat") else one for name, one in fields.items()}
