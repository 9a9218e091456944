import json
import subprocess
import sys

import pytest
import sqlalchemy as sa

from app.jobs.errors import JobError, Permanent
from app.llm import embeddings
from app.llm.onnx_model import OnnxModel
from tests.articles.site import TIDES, a_page
from tests.support.extra_servers import need
from tests.support.llm_server import LlmServer
from tests.support.office import working
from tests.support.waiting import until

with_openai = pytest.mark.parametrize("provider", ["openai"])


@pytest.fixture
def by_meaning(db):
    """The ranking that this PostgreSQL allows. Put one with pgvector first on PATH to test the other."""
    with db.statements() as connection:
        has_it = connection.scalar(
            sa.text("SELECT count(*) FROM pg_available_extensions WHERE name = 'vector'")
        )
    return "pgvector" if has_it else "embeddings"


@pytest.fixture
def two_articles(ask, publisher):
    ask(publisher.serve("/bees"), publisher.serve("/tides", a_page(TIDES, "The tides")))


@pytest.fixture(scope="session")
def local_model():
    try:
        return OnnxModel(embeddings.DEFAULT_MODELS["local"]).run(["A sentence."])
    except (ImportError, JobError) as error:
        return need(f"The local embedding model ({error})", False)


def test_without_embeddings_any_word_of_a_question_finds_its_article(office, two_articles):
    found = office.get("/articles/related", q="Why do the tides rise so high in some bays?")

    assert (found["ranking"], [one["title"] for one in found["articles"]]) == ("text", ["The tides"])
    assert {one["title"] for one in found["questions"]} == {"The tides"}
    assert office.get("/articles/related", q="tides", domain="other.example")["articles"] == []
    for odd in ("the", " ", "' & | !(:* \\", "a\0b", "http://x.example/a'b & c"):
        assert office.get("/articles/related", q=odd)["articles"] == []


@with_openai
def test_a_query_is_embedded_and_a_refusal_falls_back_on_words(office, two_articles, model, by_meaning):
    first = office.get("/articles/related", q="moon tides", limit=1)
    model.retry_after = 600
    model.script("rate_limit")
    later = [office.get("/articles/related", q="moon tides") for _ in range(2)]

    assert [found["ranking"] for found in (first, *later)] == [by_meaning, "text", "text"]
    assert {found["articles"][0]["title"] for found in (first, *later)} == {"The tides"}
    assert [call.outcome for call in model.calls if call.text == "moon tides"] == ["ok", "rate_limit"]


@pytest.mark.parametrize("changes", [{"embedding_provider": "local"}])
def test_a_real_local_model_ranks_the_right_article_first(
    local_model, office, ask, publisher, shared, by_meaning
):
    folder = shared / "public/articles"
    files = [json.loads(line)["file"] for line in (folder / "expected.jsonl").read_text().splitlines()]
    ask(*(publisher.serve(f"/{file}", (folder / file).read_bytes()) for file in files))
    questions = {
        "Which movies have a hero who relives one day again and again?": "time loops",
        "How can I tell how much of my program the tests exercise?": "Covered",
        "linear algebra with imaginary numbers": "matrix",
        "How do I synthesise hardware for a tiny FPGA chip?": "Verilog",
    }

    for question, in_title in questions.items():
        found = office.get("/articles/related", q=question)
        assert (found["ranking"], len(found["articles"])) == (by_meaning, 5)
        assert in_title in found["articles"][0]["title"], question


def test_a_model_is_also_read_from_a_folder(local_model, tmp_path):
    from huggingface_hub import try_to_load_from_cache

    with pytest.raises(Permanent, match=r"has no tokenizer\.json"):
        OnnxModel(str(tmp_path)).run(["A sentence."])
    for name, cached in (("tokenizer.json", "tokenizer.json"), ("model.onnx", "onnx/model_quantized.onnx")):
        (tmp_path / name).symlink_to(try_to_load_from_cache(embeddings.DEFAULT_MODELS["local"], cached))

    assert OnnxModel(str(tmp_path)).run(["A sentence."]) == local_model


@with_openai
def test_a_server_of_its_own_is_not_sent_the_key_and_its_refusal_holds_the_job(
    office, queue, publisher, model
):
    job_id = office.post("/articles", {"url": publisher.serve("/bees")})["job_id"]
    with LlmServer("openai") as other:
        changes = {"embedding_base_url": other.settings["openai_base_url"], "max_backoff_seconds": 600}
        with working(office.settings.model_copy(update=changes)):
            until(lambda: "On hold" in (queue.get(job_id).note or ""))

    assert [call.outcome for call in other.calls] == ["bad_key"]
    assert office.get("/articles/by-url", url=publisher.serve("/bees"))["method"] == "model"


def test_starting_up_loads_no_parser_and_no_model():
    code = """
import sys, app.web, app.kinds, app.settings
app.kinds.job_kinds(app.settings.Settings(embedding_provider="openai", embedding_api_key="key"))
print(*{"trafilatura", "protego", "onnxruntime", "tokenizers", "openai"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []
