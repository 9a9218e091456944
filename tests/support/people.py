"""Users, and clients that are signed in as them."""

import re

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
    token = re.search(r'name="csrf_token" value="(.*?)"', client.get("/sign-in").text)[1]
    fields = {"name": name, "password": password, "csrf_token": token}
    return client.post("/sign-in", data=fields, params=query, follow_redirects=False)


def signed_in(office, name, password=PASSWORD):
    client = stranger(office)
    assert submit(client, name, password).status_code == 303
    client.headers["X-CSRF-Token"] = re.search(r'"csrf-token" content="(.*?)"', client.get("/account").text)[
        1
    ]
    return client
