import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.articles import accept
from tests.articles.site import BEES, TIDES, a_digest, a_page

with_openai = pytest.mark.parametrize("provider", ["openai"])


def set_terms(office, **terms):
    office.request("PUT", "/publishers/127.0.0.1", json=terms).raise_for_status()


def used(office):
    return office.get("/publishers/127.0.0.1")["this_month"]


def kinds_of_call(model):
    return [("embed" if call.inputs else "ask", call.outcome) for call in model.calls]


@pytest.mark.parametrize("provider", [None, "anthropic", "openai"])
def test_real_pages_go_through_with_their_text(office, ask, publisher, shared, provider):
    folder = shared / "public/articles"
    pages = [*map(json.loads, (folder / "expected.jsonl").read_text().splitlines())]
    urls = [publisher.serve(f"/{page['file']}", (folder / page["file"]).read_bytes()) for page in pages]

    for page, url, job in zip(pages, urls, ask(*urls), strict=True):
        result, text = job["result"], " ".join(office.get("/articles/by-url", url=url)["text"].split())
        assert job["status"] == "completed", job["error"]
        assert [words for words in page["text_has"] if words not in text] == []
        assert result["title"] and (result["title"] in page["title"] or page["title"][:30] in result["title"])
        assert result["summary"] and len(result["questions"]) >= 3
        assert result["method"] == ("model" if provider else "extractive")
        assert bool(result["embedding_model"]) == (provider == "openai")


def test_without_models_the_result_quotes_the_article_and_says_so(ask, publisher):
    result = ask(publisher.serve("/bees"))["result"]

    assert (result["title"], result["method"], result["model"]) == ("Bees in winter", "extractive", None)
    assert all(one["answer"] in BEES for one in result["questions"])
    assert "No language model" in result["notes"][0]
    assert "Embeddings were left out" in result["notes"][1]


@with_openai
def test_fifty_requests_at_once_crawl_once_and_pay_once(office, finish, publisher, model):
    url = publisher.serve("/bees")
    with ThreadPoolExecutor(50) as pool:
        asked = [
            *pool.map(lambda n: office.post("/articles", {"url": f"{url}?utm_source={n}#c{n}"}), range(50))
        ]

    jobs = finish(*(one["job_id"] for one in asked), concurrent_jobs=8)

    assert {(job["status"], job["result"]["title"]) for job in jobs} == {("completed", "Bees in winter")}
    assert len(publisher.times("/bees")) == 1
    assert kinds_of_call(model) == [("ask", "ok"), ("embed", "ok")]
    assert office.get("/articles/by-url", url=url)["requests"] == 50
    tokens = sum(call.input_tokens + call.output_tokens for call in model.calls)
    assert used(office) == {"articles": 1, "questions": 4, "tokens": tokens}


@with_openai
def test_a_retry_or_a_wait_repeats_no_step(office, ask, publisher, model):
    model.retry_after = 0
    model.script("server_error", "rate_limit", "ok", "html_200", "rate_limit")

    job = ask(publisher.serve("/bees"))

    assert (job["status"], job["result"]["requests"]) == ("completed", 1)
    assert len(publisher.times("/bees")) == 1
    assert [kind for kind, _ in kinds_of_call(model)] == ["ask"] * 3 + ["embed"] * 3
    assert (used(office)["articles"], used(office)["questions"]) == (1, 4)


def test_requests_below_the_threshold_are_skipped_and_count_once(office, ask, finish, publisher):
    set_terms(office, threshold=3)
    url = publisher.serve("/bees", 500, a_page())
    again = {
        "url": "/api/v1/articles",
        "json": {"url": url},
        "headers": office.auth | {"Idempotency-Key": "a"},
    }
    (first,) = {office.client.post(**again).json()["job_id"] for _ in range(3)}
    finish(first)
    office.post(f"/jobs/{first}/retry")
    finish(first)

    second, third = ask(url), ask(url)

    assert [job["status"] for job in (office.job(first), second, third)] == [
        "skipped",
        "skipped",
        "completed",
    ]
    assert "request 1 of the 3" in office.job(first)["result"]["reason"]
    assert third["result"]["requests"] == 3


@with_openai
def test_an_article_costs_again_only_when_its_text_has_changed(office, ask, publisher, model):
    url = publisher.serve("/post", a_page(), a_page(banner="Sale"), a_page(TIDES))
    ask(url)

    ask(url, crawl_cache_seconds=0)
    assert (len(publisher.times("/post")), len(model.calls)) == (2, 2)

    assert "moon" in ask(url, crawl_cache_seconds=0)["result"]["summary"]
    assert (len(model.calls), used(office)["articles"]) == (4, 2)


@with_openai
def test_another_embedding_model_embeds_again_and_asks_nothing(ask, publisher, model):
    ask(url := publisher.serve("/bees"))

    job = ask(url, embedding_model="text-embedding-3-large")

    assert job["result"]["embedding_model"] == "text-embedding-3-large"
    assert [kind for kind, _ in kinds_of_call(model)] == ["ask", "embed", "embed"]


@pytest.mark.parametrize("provider", ["anthropic"])
def test_a_useless_answer_gives_way_to_extraction_and_is_still_charged(office, ask, publisher, model):
    model.answer = lambda call: {"summary": "Bees.", "questions": []}

    jobs = []
    for number, outcomes in enumerate([["refusal"], ["cut_off", "cut_off"], ["not_json"], []]):
        model.script(*outcomes)
        jobs.append(ask(publisher.serve(f"/{number}")))

    assert {job["result"]["method"] for job in jobs} == {"extractive"}
    assert len({job["result"]["notes"][0] for job in jobs}) == len(model.calls) - 1 == 4
    assert used(office)["tokens"] == sum(call.input_tokens + call.output_tokens for call in model.calls)


@pytest.mark.parametrize("provider", ["anthropic"])
def test_a_text_too_long_for_the_model_is_shortened_and_sent_as_data(ask, publisher, model):
    model.retry_after = 0
    model.script("too_long", "rate_limit")
    text = "\n".join(f"Day {n} brought {n * 7} bees back to the hive before the rain." for n in range(1000))

    result = ask(publisher.serve("/diary", a_page(text)))["result"]

    assert [round(len(call.text), -3) for call in model.calls] == [40_000, 20_000, 20_000]
    assert "first 20,000 of" in result["notes"][0]
    assert "hive" not in model.calls[0].instructions


def test_the_limit_on_articles_holds_for_jobs_that_run_together(office, ask, publisher):
    set_terms(office, monthly_articles=2)

    jobs = ask(*(publisher.serve(f"/{n}") for n in range(6)))

    assert sorted(job["status"] for job in jobs) == ["completed"] * 2 + ["skipped"] * 4
    done = next(job for job in jobs if job["status"] == "completed")
    assert ask(done["result"]["url"])["status"] == "completed"


@with_openai
def test_past_the_limit_on_tokens_nothing_more_is_sent(office, ask, publisher, model):
    set_terms(office, monthly_tokens=10)

    first, second = ask(publisher.serve("/one")), ask(publisher.serve("/two"))

    assert (first["status"], second["status"], len(model.calls)) == ("completed", "skipped", 2)
    assert "10 tokens a month" in second["result"]["reason"]


def test_the_metric_names_only_the_first_publishers(office, ask, publisher, monkeypatch):
    monkeypatch.setattr(accept, "LABELLED_PUBLISHERS", 1)
    url = publisher.serve("/bees")

    ask(url, url.replace("127.0.0.1", "localhost"))

    metrics = office.client.get("/metrics", headers=office.auth).text
    polled = [line for line in metrics.splitlines() if line.startswith('jobs_polled_total{kind="article"')]
    assert {line.split('"')[3] for line in polled} == {"127.0.0.1", "other"}


EDITED = f"{BEES}\nCorrection: the hive needs fifteen kilograms of honey."


def standing(office, url):
    article = office.get("/articles/by-url", url=url)
    return article["summary"], article["questions"], article["method"], article["is_outdated"]


def found_by_meaning(office):
    related = office.get("/articles/related", q="queen")
    assert related["ranking"] != "text"
    return [one["url"] for one in related["articles"]]


@with_openai
def test_a_summary_stays_while_its_replacement_is_made_and_if_that_fails(office, ask, publisher, model):
    ask(url := publisher.serve("/bees", a_page(), a_page(EDITED)))
    *before, _ = standing(office, url)
    model.script("server_error")

    failed = ask(url, crawl_cache_seconds=0, max_retries=0)

    assert (failed["status"], standing(office, url)) == ("failed", (*before, True))
    assert found_by_meaning(office) == [url]

    meanwhile = []

    def answer(call):
        meanwhile.append(standing(office, url))
        return a_digest(call) | {"summary": "Fifteen kilograms."}

    model.answer = answer
    result = ask(url)["result"]

    assert meanwhile == [(*before, True)]
    assert (result["summary"], result["is_outdated"], result["notes"]) == ("Fifteen kilograms.", False, [])
    assert (len(result["questions"]), used(office)["articles"]) == (4, 2)


def test_past_a_limit_an_edited_article_is_still_served_with_its_summary(office, ask, publisher):
    set_terms(office, monthly_articles=1)
    first = ask(url := publisher.serve("/bees", a_page(), a_page(EDITED)))["result"]

    job = ask(url, crawl_cache_seconds=0)

    assert (job["status"], job["result"]["term"]) == ("skipped", "monthly_articles")
    assert (job["result"]["summary"], job["result"]["is_outdated"]) == (first["summary"], True)
    assert standing(office, url) == (first["summary"], first["questions"], "extractive", True)


@with_openai
def test_an_article_is_found_by_meaning_until_its_new_summary_is_embedded(office, ask, publisher, model):
    ask(url := publisher.serve("/bees", a_page(), a_page(TIDES)))
    model.script("ok", "server_error")

    assert ask(url, crawl_cache_seconds=0, max_retries=0)["status"] == "failed"
    assert found_by_meaning(office) == [url]

    ask(url)
    assert len(model.calls[-1].inputs) == 5
    assert "moon" in model.calls[-1].inputs[0]
