"""The console as a signed-in administrator: in this process (`console`), or in Chromium (`page`)."""

import shutil
import threading
from contextlib import closing

import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright

from app.jobs.broker import connect
from app.jobs.shutdown import Shutdown
from app.local import stack
from tests.support.apps import an_app
from tests.support.extra_servers import need
from tests.support.office import an_inquiry, working
from tests.support.people import ADMINISTRATOR, PASSWORD, add_user, signed_in
from tests.support.waiting import until

PATIENCE_MS = 15_000
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
REPORT_VIOLATIONS = """
addEventListener("securitypolicyviolation", (found) => console.error(`CSP: ${found.violatedDirective}`))
"""


@pytest.fixture
def administrator(db):
    return add_user(db, ADMINISTRATOR, "administrator")


@pytest.fixture
def console(office, administrator):
    """A client with the session's cookie and CSRF header, on the same app as `office`."""
    with closing(signed_in(office, administrator.name)) as client:
        yield client


@pytest.fixture
def site(settings):
    """The address of a real server with a running worker, on the same database as `office`."""
    broker, shutdown = connect(settings), Shutdown(1)
    app = an_app(settings, broker=broker, shutdown=shutdown)
    server = uvicorn.Server(
        uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=1)
    )
    with stack.listen("127.0.0.1", 0) as listener, working(settings, broker=broker):
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        until(lambda: server.started)
        yield stack.address(listener)
        server.should_exit = True
        thread.join()
        shutdown.run()


# Not for the whole run: while Playwright is up, its event loop keeps `asyncio.run` from other tests.
@pytest.fixture(scope="module")
def chromium():
    program = next(filter(None, map(shutil.which, ("google-chrome", "chromium", "chromium-browser"))), None)
    need("Chromium", program)
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def complaints():
    """What the browser objected to. A test that provokes a 4xx takes its line out."""
    return []


@pytest.fixture
def visitor(chromium, site, complaints):
    """A browser that is not signed in. It fails the test on any error, violation or foreign request."""

    def note_if_foreign(request):
        if not request.url.startswith((f"{site}/", f"blob:{site}/")):
            complaints.append(f"request to {request.url}")

    with chromium.new_context(base_url=site, viewport={"width": 1280, "height": 720}, locale="en-GB") as tabs:
        tabs.set_default_timeout(PATIENCE_MS)
        tabs.add_init_script(REPORT_VIOLATIONS)
        tabs.on("console", lambda message: message.type == "error" and complaints.append(message.text))
        tabs.on("weberror", lambda thrown: complaints.append(str(thrown.error)))
        tabs.on("request", note_if_foreign)
        yield tabs.new_page()
    assert complaints == []


@pytest.fixture
def page(visitor, administrator):
    """Signed in through the form. Paths are enough: `page.goto("/reviews")`."""
    visitor.goto("/sign-in?next=/account")
    visitor.get_by_label("User name").fill(administrator.name)
    visitor.get_by_label("Password").fill(PASSWORD)
    visitor.keyboard.press("Enter")
    visitor.wait_for_url(lambda url: "/sign-in" not in url)
    return visitor


@pytest.fixture
def receive(office, site):
    office.ask(an_inquiry(), an_inquiry(2, client_name="Olaf Brandhorst"))

    def receive(mail):
        job_id = office.receive(mail)
        until(lambda: office.job(job_id)["result"])
        return job_id

    return receive
