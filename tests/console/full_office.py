"""An office with something of every kind, under names as long as real ones get."""

from datetime import timedelta
from urllib.parse import quote, urlencode

import sqlalchemy as sa

from tests.documents import books
from tests.ledger import test_forms as forms
from tests.replies.test_batches import EVICTION, hand_in, letter, pdf
from tests.support.casework import BRUNO, HALDEN, ORVIK, TARN, a_balance, a_debt, a_reply
from tests.support.letters import Case
from tests.support.office import a_mail, an_inquiry
from tests.support.people import ADMINISTRATOR, add_user
from tests.support.urgent import an_urgent_letter, day, pay_by

CLIENT = "AZ-7003/26"
LONG_NAME = "Rheinisch-Westfälische Forderungsmanagementgesellschaft mbH & Co. KG"
LONG_ADDRESS = "forderungsmanagement.kundenbetreuung@rheinisch-westfaelische-inkasso.example"
PARTS = "Principal: EUR 11,000.00\nInterest: EUR 1,200.40\nCosts: EUR 150.00\nTotal outstanding: EUR {}"


def fill(office, db, smtp, publisher):
    """By route, the addresses at which a page has something to show. A plain route needs no entry."""
    add_user(db, "annegret.schulze-oberlindenbach")
    office.post("/tokens", {"name": "case-management-system", "scopes": ["read", "write"]})
    letters = _a_case_whose_plan_has_lapsed(office, db, smtp)
    replies = _the_post(office)
    _teach_a_form(office)
    batch = hand_in(office, pdf(letter(1), EVICTION))["id"]
    document = books.submit(
        office, books.text_book(1), name="Verzeichnis_der_Forderungen_2026_endgueltig.txt"
    )
    article = publisher.serve("/2026/12/how-honey-bees-keep-their-hive-warm-in-a-long-winter")
    office.post("/articles", {"url": article})
    office.work()
    office.post(f"/jobs/{office.receive(a_mail('Never read.'))}/cancel")
    task = {"title": "Ask for the wage slips", "owner": ADMINISTRATOR, "due": str(day(1)), "client": CLIENT}
    office.post("/tasks", task)

    reviews = {one["job_id"]: one["id"] for one in office.every("/reviews")}
    client = quote(CLIENT, safe="")
    return {
        "/reviews": ["/reviews", "/reviews?status=resolved"],
        "/reviews/{review_id}": [f"/reviews/{reviews[replies[one]]}" for one in ("wrong sum", "urgent")],
        "/mail/{job_id}": [f"/mail/{replies['booked']}"],
        "/mail/{job_id}/letters": [f"/mail/{batch}/letters"],
        "/jobs/{job_id}": [f"/jobs/{replies['booked']}"],
        "/documents/{job_id}": [f"/documents/{document}"],
        "/articles/by-url": [f"/articles/by-url?{urlencode({'url': article})}"],
        "/clients/tasks/{task_id}": [f"/clients/tasks/{office.every('/tasks')[0]['id']}"],
        "/clients/debt/{inquiry_id:path}": ["/clients/debt/Q-1"],
        "/clients/letter/{letter_id}": [f"/clients/letter/{letters[-1]['id']}"],
        "/clients/erase/{client:path}": [f"/clients/erase/{client}?counted=true"],
    } | {
        f"/clients/{page}/{{client:path}}": [f"/clients/{page}/{client}"]
        for page in ("file", "schedule", "plan", "letters", "mentions")
    }


def _a_case_whose_plan_has_lapsed(office, db, smtp):
    """Its letters: some sent, one to print and, last, a draft."""
    head = {"address": "4 Quay Street, Leith EH6 6RA", "language": "en"}
    office.request("PUT", "/letterhead", json=head).raise_for_status()
    case = Case(office, smtp, CLIENT, name="Marie-Luise Oberlindenbach", address="Am Alten Markt 12, Kassel")
    case.authorise().raise_for_status()
    case.owes(HALDEN, "HE-990001")
    case.owes(LONG_NAME, "RWF-2026-0000481516-2342", creditor_email=LONG_ADDRESS, total="123456.78")
    case.owes(TARN, "TB-556677", creditor_email="", address="1 Bank Street, Leeds", estimate="900.00")
    case.read(case.send(debt_ids=[case.debt(HALDEN)["id"]])[0], PARTS.format("12,350.40"))
    case.plan(type="monthly", amount="150.00", months=36)
    case.read(case.send("settlement_offer")[0], "We accept your offer.")
    with db.transaction() as tx:
        tx.execute(sa.text("UPDATE inquiries SET sent_at = sent_at - :age"), {"age": timedelta(days=30)})
    case.draft("offer_reminder")
    return case.letters


def _teach_a_form(office):
    for number in (4, 5):
        office.ask(an_inquiry(number, client_name=forms.CLIENTS[number - 1]))
        forms.decide(office, office.read(forms.form(number)), number)


def _the_post(office):
    """The jobs, by what became of them."""
    debt, other, silent = a_debt(1), a_debt(2, ORVIK, BRUNO), a_debt(3, TARN, BRUNO)
    office.ask(debt, other, silent, an_inquiry(6, client_name="Olaf Brandhorst"))
    mails = {
        "booked": a_balance(debt, "EUR 1,250.40"),
        "wrong sum": a_reply(other, PARTS.format("13,350.40")),
        "urgent": an_urgent_letter(debt, pay_by(3)),
        "question": a_reply(other, "Please send us a signed letter of authority."),
        "ignored": a_mail("I am out of the office.", "Automatic reply", Auto_Submitted="auto-replied"),
        "mention": a_mail("Marie-Luise Oberlindenbach rang us.", LONG_NAME, From=LONG_ADDRESS),
        "decided": a_mail("Our ref: HR-55120\n\nThe balance is EUR 80.00.", From=LONG_ADDRESS),
    }
    jobs = {fate: office.receive(mail) for fate, mail in mails.items()}
    office.work()
    [review] = [one for one in office.every("/reviews") if one["job_id"] == jobs["decided"]]
    claims = [{"inquiry_id": "Q-6", "total": "80.00"}]
    office.post(
        f"/reviews/{review['id']}/resolve", {"decision": "book", "kind": "claim_statement", "claims": claims}
    )
    return jobs
