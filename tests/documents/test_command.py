import json

import pytest

from tests.documents.books import SCHEMA, all_entries, text_book


@pytest.fixture
def extract(processes, tmp_path):
    (tmp_path / "book.txt").write_bytes(text_book(12))
    (tmp_path / "schema.json").write_text(json.dumps(SCHEMA))
    return lambda *more, **settings: processes.run(
        "extract", "book.txt", "--schema", "schema.json", *more, **settings
    )


def test_with_only_a_key_it_goes_on_after_a_failure_and_leaves_nothing_behind(extract, model, tmp_path):
    alone = {"database_url": None, "smtp_host": None, "xdg_data_home": tmp_path / "data"}
    model.script("server_error")

    failed, done = extract(**alone), extract(**alone)

    assert (failed.returncode, done.returncode) == (1, 0), done.stderr
    found = [*map(json.loads, done.stdout.splitlines())]
    assert [(one["data"]["entry"], one["page"]) for one in found] == all_entries(12)
    assert "book.txt: 36 records from 12 pages." in done.stderr
    assert len(model.calls) == len({call.text for call in model.calls}) + 1
    assert not [*(tmp_path / "data/sortroom/extract").iterdir()]


def test_it_uses_the_database_that_is_set(extract, office):
    done = extract("--format", "csv")

    assert done.stdout.splitlines()[1] == "1,lamp oil,,book.txt,1,Entry 1: lamp oil.,", done.stderr
    assert [job["status"] for job in office.every("/jobs", kind="document")] == ["completed"]
    assert extract("--format", "csv", "--german").stdout.splitlines()[1].startswith("1;lamp oil;;book.txt;")
