import json
from contextlib import closing

from tests.articles.site import BEES, a_page
from tests.support.people import add_user, signed_in


def test_the_console_shows_a_pages_words_as_text(office, db, ask, publisher):
    url = publisher.serve(
        "/bees?a=1&b=2", a_page(f"{BEES}\nWrite &lt;blink&gt; to tell of it.", "Bees &amp; co")
    )
    ask(url, publisher.serve("/gone", 404))
    add_user(db, "casey", "administrator")

    with closing(signed_in(office, "casey")) as console:
        assert "Bees &amp; co" in console.get("/articles").text
        assert "By words" in console.get("/articles", params={"q": "queen"}).text
        assert "Write &lt;blink&gt;" in console.get("/articles/by-url", params={"url": url}).text
        assert "404" in console.get("/articles/by-url", params={"url": publisher.serve("/gone")}).text
        assert "This month: 1 articles" in console.get("/articles/publishers").text
        assert console.put("/api/v1/publishers/127.0.0.1", json={"threshold": "9"}).json()["threshold"] == 9


def test_the_command_asks_shows_searches_and_sets(office, processes, finish, publisher):
    def run(*arguments):
        done = processes.call("articles", *arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    office.request("PUT", "/publishers/WWW.News.Example", json={"threshold": 4, "monthly_tokens": 9})
    finish(run("add", url := publisher.serve("/bees")).strip())

    assert "What does the article say" in run("show", f"{url}#top")
    assert "Bees in winter" in run("related", "queen")
    changed = json.loads(run("set", "news.example", "--monthly-articles", "7", "--monthly-tokens", "none"))
    assert (changed["threshold"], changed["monthly_articles"], changed["monthly_tokens"]) == (4, 7, None)
    assert "0 of 7" in run("publishers")
