"""Two clients, their creditors, and a way to see all that the database holds."""

import io
import os
import subprocess
from zipfile import ZipFile

from app.local import programs
from app.local.postgres import POSTGRESQL
from tests.support.office import a_mail, an_inquiry

IMKE, BRUNO = "AZ-4001/26", "AZ-5002/26"
NAMES = {IMKE: "Imke Sandvoss", BRUNO: "Bruno Käfernburg"}
HALDEN, TARN, ORVIK = "Halden Energy Ltd", "Tarn Bank plc", "Orvik Mobile Ltd"


def address(creditor):
    return f"accounts@{creditor.split()[0].lower()}.example"


def a_debt(number, creditor=HALDEN, client=IMKE, **changes):
    whose = {"client_name": NAMES[client], "client_reference": client, "sent_at": "2026-02-01"}
    return an_inquiry(number, creditor_name=creditor, creditor_email=address(creditor), **whose | changes)


def an_offer(number, debt, **changes):
    """A second letter about a debt."""
    again = {"id": f"Q-{number}", "message_id": f"<letter-{number}@office.example>"}
    return debt | again | {"letter": "settlement_offer", "sent_at": "2026-03-01"} | changes


def case(debt):
    return f"{debt['client_name']}, account {debt['creditor_reference']}"


def a_reply(debt, text, **headers):
    thread = {"From": debt["creditor_email"], "In_Reply_To": debt["message_id"]}
    return a_mail(f"{case(debt)}\n\n{text}", **thread | headers)


def a_balance(debt, amount, **headers):
    return a_reply(debt, f"The total balance outstanding is {amount}.", **headers)


def a_list(*rows):
    """One mail with a balance for each of several debts."""
    lines = (f"{case(debt)}\nThe total balance outstanding is {amount}." for debt, amount in rows)
    return a_mail("\n\n".join(lines), From=rows[0][0]["creditor_email"])


def unzipped(content):
    with ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def dump(database_url):
    """As `pg_dump` writes it, with stored files as text and not as hex."""
    command = [programs.locate(POSTGRESQL).with_name("pg_dump"), "--data-only", database_url]
    environment = os.environ | {"PGOPTIONS": "-c bytea_output=escape"}
    return subprocess.run(command, env=environment, capture_output=True, check=True).stdout.decode()
