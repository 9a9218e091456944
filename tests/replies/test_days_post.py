"""The shared set of a day's post, through the webhook and the worker."""

import io
import zipfile

import pytest

from app.formats.files import open_file
from tests.replies.test_batches import hand_in, totals
from tests.support.processes import ROOT

POST = ROOT.parent / "shared" / "faults" / "post"

pytestmark = pytest.mark.skipif(not POST.is_dir(), reason="the shared sets are absent")


@pytest.fixture(autouse=True)
def _its_inquiries(office):
    for name in ("anfragen.csv", "more-inquiries.csv"):
        office.request("POST", "/inquiries", content=(POST / name).read_bytes()).raise_for_status()


def read(office, name):
    return hand_in(office, (POST / name).read_bytes(), name)["result"]


def test_each_legal_step_opens_a_task_and_books_nothing(office):
    wanted = {
        "mahnbescheid.pdf": ("court_order", None),
        "pfueb.pdf": ("garnishment", None),
        "sperre.eml": ("disconnection", "2027-01-07"),
        "uk-lbc.eml": ("letter_of_claim", None),
        "uk-noe.eml": ("enforcement", "2027-01-05"),
        "ladung.eml": ("enforcement", "2027-01-12"),
    }

    found = {name: read(office, name)["urgent"] or {} for name in wanted}

    assert {name: (one.get("sort"), one.get("due")) for name, one in found.items()} == wanted
    assert (len(office.every("/tasks", urgent=True)), totals(office)) == (6, {})


@pytest.mark.parametrize(
    ("name", "booked", "sort"),
    [("tagespost4.pdf", {"P1": "3095.00"}, "eviction"), ("tagespost2.pdf", {"M2": "5120.00"}, "other")],
)
def test_anothers_urgent_letter_on_page_two_is_seen(office, name, booked, sort):
    first, second = read(office, name)["letters"]

    assert (first["urgent"], second["urgent"]["sort"], totals(office)) == (None, sort, booked)
    assert [task["job_id"] for task in office.every("/tasks")] == [second["job_id"]]


def test_each_letter_is_in_its_own_clients_zip(office):
    assert [one["claims"][0]["inquiry_id"] for one in read(office, "tagespost.pdf")["letters"]] == [
        "K6",
        "M1",
        "L1",
        "K4",
    ]

    for client, name, count in (("26-0412", "Sabine", 2), ("26-0388", "Aydin", 1), ("26-0391", "Vogt", 1)):
        content = office.request("GET", f"/clients/{client}/schedule", params={"format": "zip"}).content
        archive = zipfile.ZipFile(io.BytesIO(content))
        letters = (open_file(archive.read(one)) for one in archive.namelist() if one.endswith(".pdf"))
        pages = [
            " ".join(line.text for line in page.lines) for one in letters for page in one.attachments[0].pages
        ]
        assert [name in page for page in pages] == [True] * count


def test_an_old_letter_is_history(office):
    assert [read(office, name)["decision"] for name in ("falken.eml", "alt.pdf")] == ["book", "book"]

    old = office.get("/claims/K3/bookings")[-1]
    assert totals(office)["K3"] == "716.34"
    assert (old["total"], old["as_of"], old["is_history"]) == ("598.00", "2024-03-14", True)


def test_an_old_title_is_booked_and_not_urgent(office):
    assert (read(office, "titel.eml")["urgent"], totals(office)) == (None, {"K5": "4211.20"})
