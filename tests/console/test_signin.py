"""The sign-in form, and the pages for access."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from app.console import pages
from tests.support.people import (
    PASSWORD,
    add_user,
    code_of,
    set_up_second_factor,
    signed_in,
    stranger,
    submit,
)


def test_a_page_leads_to_sign_in_and_back(office, administrator):
    client = stranger(office)
    form = client.get("/users/audit?who=api&object_id=a%26b")

    answer = submit(client, " Head.Office ", next=form.url.params["next"])

    assert form.url.path == "/sign-in"
    assert answer.headers["location"] == "/users/audit?who=api&object_id=a%26b"


def test_signing_in_never_leads_to_another_site(office, administrator):
    for wanted in ("//other.example", "https://other.example", "/\\other.example", "/\t/other.example", ""):
        assert submit(stranger(office), administrator.name, next=wanted).headers["location"] == "/"


def test_the_form_is_refused_unless_it_is_ours(office, administrator):
    client, fields = stranger(office), {"name": administrator.name, "password": PASSWORD}
    without_cookie = client.post("/sign-in", data=fields)
    wrong_token = client.post("/sign-in", data=fields | {"csrf_token": "guessed"})
    client.headers["Sec-Fetch-Site"] = "cross-site"
    from_elsewhere = submit(client, administrator.name)

    assert [answer.status_code for answer in (without_cookie, wrong_token, from_elsewhere)] == [403] * 3
    assert "sortroom_session" not in client.cookies


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_the_cookie_is_closed_to_scripts_and_secure_under_https(office, administrator, scheme):
    answer = submit(stranger(office, base_url=f"{scheme}://testserver"), administrator.name)

    cookie = answer.headers["set-cookie"]
    assert "HttpOnly" in cookie and "SameSite=lax" in cookie
    signs = [
        "; Secure" in cookie,
        cookie.startswith("__Host-"),
        "strict-transport-security" in answer.headers,
    ]
    assert signs == [scheme == "https"] * 3


def test_an_error_is_a_page_for_a_person_and_json_for_a_script(office, db):
    client = signed_in(office, add_user(db, "desk").name)
    client.headers.update({"Accept": "text/html", "Accept-Language": "de"})

    forbidden, astray = client.get("/users"), client.get("/nowhere")

    assert (forbidden.status_code, "Das darf nur die Administration" in forbidden.text) == (403, True)
    assert (astray.status_code, "keine Seite" in astray.text) == (404, True)
    assert "Das darf nur" in client.get("/api/v1/users").json()["detail"]


def test_an_administrator_adds_a_user_who_then_chooses_a_password(page, office):
    page.goto("/users")
    page.get_by_label("User name").fill("desk")
    page.get_by_label("First password").fill("the first of them")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="New password").click()
    page.keyboard.type("the second of them\n")
    expect(page.get_by_role("status")).to_have_text("The password is changed.")
    page.get_by_role("button", name="Sign out").click()
    page.wait_for_url("**/sign-in")

    page.goto("/account")
    page.get_by_label("User name").fill("desk")
    page.get_by_label("Password").fill("the second of them")
    page.keyboard.press("Enter")
    page.wait_for_url("/account")
    page.get_by_label("Current password").fill("the second of them")
    page.get_by_label("New password").fill("one of my very own")
    page.get_by_label("Once more").fill("one of my very own")
    page.keyboard.press("Enter")

    expect(page.get_by_role("status")).to_have_text("The password is changed.")
    assert submit(stranger(office), "desk", "one of my very own").status_code == 303


def type_password(page, name):
    page.get_by_label("User name").fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")


@pytest.mark.parametrize("more_settings", [{"require_second_factor": True}])
def test_a_user_sets_up_the_required_second_factor_and_signs_in_with_it(visitor, db, complaints):
    page = visitor
    add_user(db, "o'neill")
    page.goto("/jobs")
    type_password(page, "O'Neill")
    expect(page.get_by_text("Set it up to go on")).to_be_visible()
    page.get_by_label("Your password").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.get_by_role("img", name="QR code").locator("svg")).to_be_visible()
    key = page.locator("#key").inner_text().replace(" ", "")
    page.keyboard.type("12345\n")
    expect(page.get_by_text("not the code that the app should show")).to_be_visible()
    assert "422" in complaints.pop()
    page.get_by_label("Code that the app shows").fill(code_of(key))
    page.get_by_role("button", name="Confirm").dblclick()
    expect(page.get_by_role("dialog")).to_be_visible()
    assert len(page.locator("#codes").inner_text().split()) == 10
    page.get_by_role("button", name="I have kept them").click()
    page.wait_for_url("/")
    page.get_by_role("button", name="Sign out").click()
    page.wait_for_url("**/sign-in")

    page.goto("/jobs?status=failed")
    type_password(page, "o'neill")
    page.get_by_label("Code from your app").fill(code_of(key, -1))
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("was used before")
    page.get_by_label("Code from your app").fill(code_of(key, 1))
    page.keyboard.press("Enter")

    page.wait_for_url("/jobs?status=failed")


def test_an_administrator_resets_the_second_factor_of_a_user_who_is_at_work(page, office, db):
    desk = signed_in(office, add_user(db, "o'neill").name)
    set_up_second_factor(desk)
    page.on("dialog", lambda question: question.accept())
    page.goto("/users")

    page.get_by_role("button", name="Reset the second factor").click()

    expect(page.get_by_role("row").filter(has_text="o'neill")).to_contain_text("Not set up")
    assert desk.get("/api/v1/jobs").status_code == 401
    assert signed_in(office, "o'neill").get("/api/v1/jobs").status_code == 200


def test_a_user_replaces_the_recovery_codes_and_removes_the_second_factor(visitor, office, db):
    page = visitor
    _, codes = set_up_second_factor(signed_in(office, add_user(db, "desk").name))
    page.goto("/account")
    type_password(page, "desk")
    page.get_by_label("recovery code").fill(codes[0])
    page.keyboard.press("Enter")
    expect(page.get_by_text("Recovery codes left: 9")).to_be_visible()

    page.get_by_label("Your password").fill(PASSWORD)
    page.get_by_role("button", name="Replace the recovery codes").click()
    page.get_by_role("button", name="I have kept them").click()
    expect(page.get_by_text("Recovery codes left: 10")).to_be_visible()
    page.get_by_label("Your password").fill(PASSWORD)
    page.get_by_role("button", name="Remove the second factor").click()

    expect(page.get_by_text("Not set up")).to_be_visible()


def test_a_token_is_shown_once_and_its_revoking_is_in_the_log(page, office):
    page.on("dialog", lambda question: question.accept())
    page.goto("/users")
    page.get_by_label("Token name").fill("case system")
    page.keyboard.press("Enter")
    secret = page.get_by_text("sortroom_").inner_text()
    program = stranger(office, headers={"Authorization": f"Bearer {secret}"})
    assert program.get("/api/v1/claims").status_code == 200

    page.get_by_role("button", name="I have copied it").click()
    page.get_by_role("button", name="Revoke").click()
    expect(page.get_by_text("Revoked")).to_be_visible()

    assert secret not in page.content()
    assert program.get("/api/v1/claims").status_code == 401
    page.get_by_role("link", name="Audit log").click()
    expect(page.get_by_role("row").nth(1)).to_contain_text(
        "head.office Revoke a token case system", use_inner_text=True
    )


def test_a_password_stays_out_of_the_address_when_the_script_is_missing(page):
    page.route("**/console.js", lambda route: route.fulfill(body="", content_type="text/javascript"))
    page.route("**/access.js", lambda route: route.fulfill(body="", content_type="text/javascript"))
    page.goto("/users")
    asked = []
    page.on("request", lambda request: asked.append(request.url))

    page.get_by_label("User name").fill("desk")
    page.get_by_label("First password").fill("the first of them")
    page.get_by_role("button", name="Add the user").click()
    page.get_by_role("link", name="Audit log").click()

    page.wait_for_url("/users/audit")
    assert [url for url in asked if "?" in url] == []


def test_only_a_search_or_a_filter_is_left_to_send_its_fields_in_the_address():
    forms = [
        form
        for template in (Path(pages.__file__).parent / "templates").iterdir()
        for form in re.findall(r"<form[^>]*>", template.read_text())
    ]

    by_get = {form for form in forms if not re.search(r' method="(dialog|post)"', form)}
    assert by_get == {'<form class="row">', '<form class="row" role="search">'}
