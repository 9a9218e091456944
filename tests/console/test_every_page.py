"""Every page that the console has a route for can be used with a screen reader, and on a phone.

With SORTROOM_SCREENSHOTS=FOLDER it also saves a picture of each: empty and full, at both widths.
"""

import os
import re
from pathlib import Path
from urllib.parse import urljoin

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from fastapi.routing import iter_route_contexts

from app.api.language import COOKIE
from tests.articles.site import Site, a_digest
from tests.console import full_office
from tests.documents import books
from tests.support.letters import OFFICE
from tests.support.llm_server import LlmServer

PHONE, DESKTOP = 390, 1280
# axe-core takes most of the time. So it meets each language and each layout, but not each pair of them.
AXE_AT = {"en": DESKTOP, "de": PHONE}
SCREENSHOTS = os.environ.get("SORTROOM_SCREENSHOTS")

UNFOLD = "document.querySelectorAll('main details').forEach((one) => (one.open = true))"
# Filtered in the browser, since the whole report takes longer to hand over than to make.
SERIOUS_VIOLATIONS = """axe.run({ resultTypes: ["violations"], preload: false })
    .then(({ violations }) => violations
        .filter(({ impact }) => ["serious", "critical"].includes(impact))
        .flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id} at ${html.slice(0, 150)}`)))"""
# Also within a box that scrolls or clips by itself, which the page's own width does not show.
TOO_WIDE = """[...document.querySelectorAll("html, body *:not(input, select, textarea, svg, svg *)")]
    .filter((one) => one.clientWidth > 1 && one.scrollWidth > one.clientWidth + 1)
    .filter((one) => {
        const { overflowX, textOverflow } = getComputedStyle(one);
        return one === document.documentElement || (overflowX !== "visible" && textOverflow !== "ellipsis");
    })
    .map((one) => `${one.cloneNode().outerHTML} is ${one.scrollWidth} px wide`)"""


@pytest.fixture
def more_settings(smtp):
    with LlmServer("openai") as model:
        model.answer = lambda call: books.read_entries(call) if "Entry 1" in call.text else a_digest(call)
        reading = {"llm_reads": "none", "booking_confidence": 0.98, "spot_check_share": 1}
        crawling = {"crawl_allow_private": True, "crawl_gap_seconds": 0}
        yield smtp.settings | OFFICE | model.settings | reading | crawling


@pytest.fixture
def routes(office):
    every = iter_route_contexts(office.client.app.routes)
    gets = (route for route in every if "GET" in (route.methods or ()))
    own = {route.path for route in gets if route.endpoint.__module__.startswith("app.console.")}
    return sorted(own - {"/upload/fates"})  # a part of the upload page


@pytest.fixture
def addresses(office, db, smtp, administrator):
    with Site() as publisher:
        return full_office.fill(office, db, smtp, publisher)


@pytest.fixture
def page(page):
    page.add_init_script(AXE_SCRIPT)
    return page


def faults_of(page, address, language, state):
    page.context.add_cookies([{"name": COOKIE, "value": language, "url": urljoin(page.url, "/")}])
    assert page.goto(address).ok, address
    assert page.locator("html").get_attribute("lang") == language
    page.evaluate(UNFOLD)
    faults = []
    for width in sorted({PHONE, AXE_AT[language]}):
        page.set_viewport_size({"width": width, "height": 800})
        faults += page.evaluate(TOO_WIDE)
        if width == AXE_AT[language]:
            faults += page.evaluate(SERIOUS_VIOLATIONS)
    if SCREENSHOTS and language == "de":
        save_pictures(page, f"{state}{address}")
    return [f"{address} in {language}: {fault}" for fault in faults]


def save_pictures(page, name):
    for width in (PHONE, DESKTOP):
        page.set_viewport_size({"width": width, "height": 800})
        page.screenshot(
            path=Path(SCREENSHOTS, re.sub(r"\W+", "-", f"{width}-{name}") + ".png"), full_page=True
        )


def test_in_a_new_office(routes, page):
    plain = [route for route in routes if "{" not in route and route != "/articles/by-url"]
    assert {"/", "/sign-in", "/clients/letters"} < set(plain)

    faults = [fault for address in plain for fault in faults_of(page, address, "de", "empty")]

    assert not faults, "\n".join(faults)


@pytest.mark.timeout(600)
def test_in_a_full_office(routes, addresses, page):
    forgotten = [route for route in routes if "{" in route and route not in addresses]
    assert not forgotten, "give it an address in full_office.fill"
    every = [address for route in routes for address in addresses.get(route, [route])]

    faults = [
        fault for code in AXE_AT for address in every for fault in faults_of(page, address, code, "full")
    ]

    assert not faults, "\n".join(faults)
