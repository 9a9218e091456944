import gzip
from datetime import UTC, datetime

import pytest

from app.articles import addresses, extractive, parsing
from app.articles.model import Content
from app.formats import sandbox
from tests.articles.site import BEES, Site, a_page
from tests.support.office import working

GERMAN = """Die Brücke über den Fluss wird im März für zwei Jahre gesperrt, sagte Dr. Amsel am 3. Februar.
Eine Fähre soll die Pendler in dieser Zeit über den Fluss bringen.
Der Neubau der Brücke kostet die Stadt mehr als vierzig Millionen Euro."""


def redirect(to):
    return 302, {"location": to}, ""


@pytest.mark.parametrize(
    ("given", "normal"),
    [
        (" HTTPS://News.Example:443/a/../b?UTM_Source=x&p=2&fbclid=y#top", "https://news.example/b?p=2"),
        ("http://news.example", "http://news.example/"),
        ("http://news.example/%2F?z=2&a=%26&z=1&ref=7", "http://news.example/%2F?a=%26&ref=7&z=2&z=1"),
        ("http://bücher.example/ä", "http://xn--bcher-kva.example/%C3%A4"),
    ],
)
def test_an_address_has_one_spelling(given, normal):
    assert addresses.normalise(given) == addresses.normalise(normal) == normal


def test_what_is_no_web_address_is_refused_at_once(office):
    bad = ("", "ftp://news.example/a", "http://a:b@news.example/", "http://news.example/\0", "news.example")
    for url in (*bad, "http://news.example/" + "a" * 2000):
        assert office.request("POST", "/articles", json={"url": url}).status_code == 422, url

    assert office.every("/publishers") == office.every("/jobs") == []


def test_loopback_is_refused_without_a_visit(ask, publisher):
    url = publisher.serve("/bees")

    jobs = ask(url, url.replace("127.0.0.1", "localhost"), crawl_allow_private=False)

    assert {(job["status"], job["error"]) for job in jobs} == {
        ("failed", "The address is in a private network.")
    }
    assert publisher.visits == []


def test_what_can_never_work_fails_with_its_reason_after_one_visit(ask, publisher):
    publisher.serve("/robots.txt", "User-agent: *\nDisallow: /*secret")
    links = "".join(f'<li><a href="/{n}">Section number {n}</a></li>' for n in range(40))
    cases = {
        "not found (404)": 404,
        "answered 403": 403,
        "has no article": f"<html><body><ul>{links}</ul></body></html>",
        "no article": b"\0\xff" * 500,
        "not an HTML page": (200, {"content-type": "application/pdf"}, "%PDF"),
        "CRAWL_MAX_MB": (200, {"content-encoding": "gzip"}, gzip.compress(b" " * 2**21)),
        "robots.txt forbids": redirect("/top-secret"),
    }
    urls = [publisher.serve(f"/{n}", answer) for n, answer in enumerate(cases.values())]

    for reason, job in zip(cases, ask(*urls, crawl_max_mb=1), strict=True):
        assert job["status"] == "failed" and reason in job["error"], job
    assert [len(publisher.times(f"/{n}")) for n in range(len(cases))] == [1] * len(cases)
    assert not publisher.times("/top-secret")


def test_requests_that_waited_together_share_a_failure_and_a_later_one_tries_again(ask, publisher):
    url = publisher.serve("/late", 404, a_page())

    assert {job["status"] for job in ask(*[url] * 5)} == {"failed"}
    assert ask(url)["status"] == "completed"


def test_a_redirect_obeys_the_robots_txt_of_the_site_that_it_leads_to(ask, publisher):
    with Site() as other:
        other.serve("/robots.txt", "User-agent: sortroom\nDisallow: /\n\nUser-agent: *\nAllow: /")
        job = ask(publisher.serve("/moved", redirect(other.serve("/bees"))))

    assert "robots.txt forbids" in job["error"] and not other.times("/bees")


def test_a_5xx_is_retried_and_nothing_is_fetched_while_robots_txt_gives_one(ask, publisher):
    publisher.serve("/robots.txt", 503, 404)

    job = ask(publisher.serve("/bees", 502, a_page()))

    assert (job["status"], job["attempts"]) == ("completed", 3)
    assert [path for path, _ in publisher.visits] == ["/robots.txt"] * 2 + ["/bees"] * 2


@pytest.mark.parametrize("cause", ["gap", "crawl-delay", "429"])
def test_a_host_is_left_alone_for_as_long_as_it_asks(office, queue, publisher, cause):
    settings = office.settings.model_copy(
        update={"crawl_gap_seconds": 200 * (cause == "gap"), "concurrent_jobs": 1}
    )
    publisher.serve("/robots.txt", "User-agent: *\nCrawl-delay: 200" if cause == "crawl-delay" else 404)
    answer = (429, {"retry-after": "200"}, "") if cause == "429" else a_page()
    ids = [
        office.post("/articles", {"url": publisher.serve(path, answer)})["job_id"] for path in ("/1", "/2")
    ]

    with working(settings):
        second = queue.wait_for(ids[1], "scheduled")

    assert (second.scheduled_at - datetime.now(UTC)).total_seconds() > 150
    assert (second.attempts, publisher.times("/2")) == (0, [])
    assert office.job(ids[0])["status"] == ("scheduled" if cause == "429" else "completed")


def test_a_page_that_takes_too_long_to_read_fails_and_the_worker_goes_on(ask, publisher, monkeypatch):
    heavy = publisher.serve("/heavy", "<html><body>" + "<div><p>A <b>word</b>.</p></div>" * 150_000)
    publisher.serve("/robots.txt", 404)
    real = sandbox.large.call

    def impatient(function, data, *more):
        monkeypatch.setattr(sandbox.large, "_step_seconds", 0.2 if len(data) > 2**20 else 30)
        return real(function, data, *more)

    monkeypatch.setattr(sandbox.large, "call", impatient)

    failed, done = ask(heavy, publisher.serve("/bees"), concurrent_jobs=1)

    assert "too much time or memory" in failed["error"] and done["status"] == "completed"


@pytest.mark.parametrize(
    ("sent", "named"), [("cp1252", "iso-8859-1"), ("utf-8", "iso-8859-1"), ("utf-8", "x")]
)
def test_a_german_page_keeps_its_umlauts_and_is_asked_about_in_german(sent, named):
    digest = extractive.digest(parsing.content(a_page(GERMAN, "Die Brücke").encode(sent), named), "")

    assert digest.summary == " ".join(GERMAN.splitlines())
    assert len(digest.questions) >= 3
    assert "Was sagt der Artikel über „Brücke“?" in [one.question for one in digest.questions]


@pytest.mark.parametrize(
    "text",
    [BEES.replace(".", ",").replace("\n", " "), "蜜蜂在冬天挤成一团。蜂王留在中间。养蜂人留下蜂蜜。" * 10],
)
def test_any_prose_gets_a_summary_and_three_questions(text):
    digest = extractive.digest(Content("", text), "")

    assert digest.summary and len({one.question for one in digest.questions}) >= 3
