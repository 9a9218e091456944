"""Users, and clients that are signed in as them."""

import re
import time

import pyotp
import sqlalchemy as sa
from fastapi.testclient import TestClient

from app.api.accounts import users

ADMINISTRATOR = "head.office"
PASSWORD = "a few words for the tests"


def add_user(db, name, role="caseworker"):
    with db.transaction() as tx:
        return users.add(tx, name, role, PASSWORD)


def stranger(office, **options):
    return TestClient(office.client.app, **options)


def submit(client, name, password=PASSWORD, **query):
    """The answer to the sign-in form, filled in as a browser would."""
    return _send_form(client, {"name": name, "password": password}, query)


def submit_code(client, code, **query):
    return _send_form(client, {"code": code}, query)


def _send_form(client, fields, query):
    token = re.search(r'name="csrf_token" value="(.*?)"', client.get("/sign-in").text)[1]
    return client.post("/sign-in", data=fields | {"csrf_token": token}, params=query, follow_redirects=False)


def signed_in(office, name, password=PASSWORD):
    client = stranger(office)
    assert submit(client, name, password).status_code == 303
    return with_csrf_token(client)


def with_csrf_token(client):
    page = client.get("/account").text
    client.headers["X-CSRF-Token"] = re.search(r'"csrf-token" content="(.*?)"', page)[1]
    return client


def code_of(key, steps_ahead=0):
    return pyotp.TOTP(key).at(int(time.time()) + 30 * steps_ahead)


def set_up_second_factor(client):
    """Its key and recovery codes. The present code is spent, so sign in with the next."""
    path = "/api/v1/account/second-factor"
    key = client.post(path, json={"current": PASSWORD}).raise_for_status().json()["key"]
    answer = client.post(f"{path}/confirm", json={"code": code_of(key)}).raise_for_status()
    with_csrf_token(client)
    return key, answer.json()["recovery_codes"]


def age(db, table, column, interval):
    with db.transaction() as tx:
        tx.execute(sa.text(f"UPDATE {table} SET {column} = {column} - interval '{interval}'"))
