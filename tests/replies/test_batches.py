"""A file that holds several letters."""

import io
import json
import zipfile
from random import Random

import pypdfium2 as pdfium
import pytest
import sqlalchemy as sa

from app.cli.reading_a_file import FileReader
from app.formats import cutting
from app.formats.files import open_file
from app.formats.model import Unread, Unreadable
from app.jobs.errors import Wait
from app.local.tesseract import fetch_on_demand
from app.privacy import retention
from app.reading.index import InquiryIndex
from app.reading.model import Inquiry
from app.reading.splitting import boundaries
from app.replies import page_texts
from tests.formats import builders as build
from tests.support.office import a_mail, a_statement, an_inquiry
from training import printing

NAMES = {1: "Imke Sandvoss", 2: "Olaf Brandhorst", 3: "Greta Lindner"}
INQUIRIES = [an_inquiry(number, client_name=name) for number, name in NAMES.items()]
EVICTION = """Bailiff's Office, County Court at Wendlebury
21 December 2026
Mr Edwin Thackwray, case K7Q44018
Dear Mr Thackwray,
The eviction from your home will take place on 19 January 2027 at 8am.
Yours sincerely"""
STATEMENT = "# Statement of account\nAccount HE-730001\nGas | EUR 60.00\nPower | EUR 40.00"
RECIPE = "Take four eggs and a pound of flour.\nStir well, and bake until golden."


def letter(number, total=None, more=""):
    return f"""Halden Energy Ltd
14 December 2026
{NAMES[number]}, account HE-73000{number}
Dear Sir or Madam,
The total balance outstanding is EUR {total or f"{number}00.00"}. {more}
Yours faithfully"""


def pdf(*pages):
    return printing.printed("\n~~~\n".join(pages), Random(0))


def texts(content):
    return [page.get_textpage().get_text_range() for page in pdfium.PdfDocument(content)]


def hand_in(office, content, name="post.pdf"):
    job_id = office.request("POST", "/replies", content=content, params={"name": name}).json()["job_id"]
    return worked(office, job_id)


def worked(office, job_id):
    while not office.job(job_id)["finished_at"]:
        office.work()
    return office.job(job_id)


def outline(job):
    return [(one["pages"], one["decision"]) for one in job["result"]["letters"]]


def totals(office):
    return {inquiry: total for inquiry, (total, _) in office.balances().items()}


def original(office, job_id):
    return office.request("GET", f"/replies/{job_id}/original")


@pytest.fixture(autouse=True)
def _open_inquiries(office):
    office.ask(*INQUIRIES)


def test_each_letter_of_a_scan_is_its_own_job_with_its_own_pages(office):
    post = pdf(letter(1, more="A statement is enclosed."), STATEMENT, EVICTION, "", letter(2))

    job = hand_in(office, post)

    assert outline(job) == [([1, 2], "book"), ([3, 4], "review"), ([5], "book")]
    assert (job["status"], job["result"]["decision"]) == ("completed", "review")
    assert totals(office) == {"Q-1": "100.00", "Q-2": "200.00"}
    first, urgent, last = job["result"]["letters"]
    assert (urgent["urgent"]["sort"], urgent["urgent"]["due"]) == ("eviction", "2027-01-19")
    assert [review["job_id"] for review in office.every("/reviews")] == [urgent["job_id"]]
    assert texts(original(office, last["job_id"]).content) == texts(post)[4:]
    assert office.job(first["job_id"])["result"]["dated"] == "2026-12-14"
    assert original(office, job["id"]).content == post

    read = FileReader(
        InquiryIndex(Inquiry(**one) for one in INQUIRIES), None, office.settings.booking_confidence
    )
    for one in job["result"]["letters"]:
        one["job_id"] = None
    assert job["result"] == read.read(post, "post.pdf").model_dump(mode="json")


@pytest.mark.parametrize(
    "content",
    [
        b"".join(b"From MAILER-DAEMON Fri Dec 25 17:22:32 2026\n%s\n" % a_mail(letter(n)) for n in (1, 2)),
        build.zipped({"a.pdf": pdf(letter(1)), "b.txt": letter(2)}),
        build.zipped({"a.eml": a_mail(letter(1)), "b.eml": a_mail(letter(2))}),
        build.zipped({"a.pdf": pdf(letter(1)), "b.eml": a_mail(letter(2))}),
        build.mail("Two for you.", {"a.eml": a_mail(letter(1)), "b.eml": a_mail(letter(2))}, Subject="Fwd:"),
        build.mail(
            "Größe: 1,25 MB",
            {"scan.pdf": pdf(letter(1), letter(2))},
            From="scan@o.example",
            To="in@o.example",
        ),
        build.mail("See attached.", {"both.pdf": pdf(letter(1), letter(2))}, From="a@halden-energy.example"),
    ],
    ids=["mbox", "zip", "zip of mails", "mixed zip", "forwarded", "scanner", "creditor"],
)
def test_several_letters_are_told_apart_however_they_are_packed(office, content):
    job = hand_in(office, content, "file")

    assert outline(job) == [([1], "book"), ([2], "book")]
    assert totals(office) == {"Q-1": "100.00", "Q-2": "200.00"}
    own = open_file(original(office, job["result"]["letters"][1]["job_id"]).content)
    assert "Sandvoss" not in "".join(one.text for one in (own.body, *own.attachments))


def test_a_scan_within_an_mbox_is_cut_in_its_turn_and_goes_with_an_erased_client(office):
    scan = build.mail(
        "Scanned.", {"s.pdf": pdf(letter(1), letter(2))}, From="scan@o.example", To="in@o.example"
    )
    mbox = b"".join(b"From - Fri Dec 25 17:22:32 2026\n%s\n" % one for one in (scan, a_mail(letter(3))))

    job = hand_in(office, mbox, "Inbox")

    assert totals(office) == {"Q-1": "100.00", "Q-2": "200.00", "Q-3": "300.00"}
    assert len(job["result"]["claims"]) == 3
    erase(office, 2)
    assert original(office, job["id"]).status_code == 404


def test_a_page_that_nothing_explains_is_a_review(office):
    job = hand_in(office, pdf(letter(1), RECIPE))

    assert outline(job) == [([1], "book"), ([2], "review")]
    assert "stray_page" in job["result"]["letters"][1]["doubts"]


def test_a_separator_sheet_ends_a_letter(office):
    job = hand_in(office, pdf(letter(1), "TRENNBLATT Patch T", letter(2).split("\n", 2)[2]))

    assert [pages for pages, _ in outline(job)] == [[1, 2], [3]]


def test_a_note_that_says_something_urgent_keeps_the_file_before_a_person(office):
    note = "The bailiff will come to evict Mr Thackwray on 19 January 2027."
    files = {"scan.pdf": pdf(letter(1), letter(2))}

    result = hand_in(office, build.mail(note, files, From="eva@o.example", To="in@o.example"))["result"]

    assert (result["letters"], result["urgent"]["quote"]) == ([], note)


def erase(office, number):
    client = INQUIRIES[number - 1]["client_reference"]
    office.post(f"/clients/{client}/erasure", {"confirm": client})


def test_a_clients_export_has_their_pages_and_erasure_leaves_the_others_theirs(office, db):
    job = hand_in(office, pdf(letter(1), letter(2)))
    client = INQUIRIES[0]["client_reference"]

    export = zipfile.ZipFile(io.BytesIO(office.request("GET", f"/clients/{client}/data").content))
    [own] = (name for name in export.namelist() if name.startswith("originals/"))
    assert ["Sandvoss" in page for page in texts(export.read(own))] == [True]
    assert len(json.loads(export.read("client.json"))["replies"]) == 1
    assert "left-out.txt" not in export.namelist()

    erase(office, 1)

    assert original(office, job["id"]).status_code == 404
    assert "Brandhorst" in texts(original(office, job["result"]["letters"][1]["job_id"]).content)[0]
    with db.statements() as connection:
        assert "Sandvoss" not in connection.scalar(sa.text("SELECT string_agg(jobs::text, '') FROM jobs"))
    assert office.request("POST", "/replies", content=pdf(letter(1), letter(2))).json()["status"] == "ignored"


def test_a_file_stays_until_one_of_its_letters_expires(office, db):
    job = hand_in(office, pdf(letter(1), letter(2)))
    settings = office.settings.model_copy(update={"keep_ignored_days": 1, "keep_originals_days": 1})
    kept = []
    for job_id in (job["id"], *(one["job_id"] for one in job["result"]["letters"])):
        with db.transaction() as tx:
            tx.execute(sa.text("UPDATE jobs SET finished_at = '2020-01-01' WHERE id = :id"), {"id": job_id})
        retention.expire(db, settings)
        kept.append(original(office, job["id"]).status_code)

    assert kept == [200, 404, 404]


def test_a_person_joins_two_letters_and_splits_them_again(office):
    job = hand_in(office, pdf(letter(1), letter(2), letter(3)))
    _, second, third = (one["job_id"] for one in job["result"]["letters"])

    assert office.request("POST", f"/replies/{second}/join").status_code == 409
    office.post(f"/replies/{second}/join", {"withdraw": True})
    assert office.request("POST", f"/replies/{third}/join", json={"withdraw": True}).status_code == 409
    joined = worked(office, job["id"])["result"]["letters"]
    assert [(one["pages"], one["job_id"] == third) for one in joined] == [([1, 2], False), ([3], True)]

    office.post(f"/replies/{joined[0]['job_id']}/split", {"page": 2, "withdraw": True})

    assert outline(worked(office, job["id"])) == [([1], "book"), ([2], "book"), ([3], "book")]
    assert totals(office) == {"Q-1": "100.00", "Q-2": "200.00", "Q-3": "300.00"}
    assert office.every("/reviews") == []


def test_a_person_splits_what_was_read_as_one_letter(office):
    job = hand_in(office, pdf(letter(1, more="A statement is enclosed."), STATEMENT))
    assert (job["result"]["letters"], totals(office)) == ([], {"Q-1": "100.00"})
    assert office.request("POST", f"/replies/{job['id']}/split", json={"page": 3}).status_code == 422

    office.post(f"/replies/{job['id']}/split", {"page": 2, "withdraw": True})

    first, _ = worked(office, job["id"])["result"]["letters"]
    [balance] = office.every("/claims")
    assert (balance["total"], balance["job_id"]) == ("100.00", first["job_id"])
    assert [one["pages"] for one in office.get(f"/replies/{job['id']}/letters")["letters"]] == [[1], [2]]


def test_the_file_follows_a_letter_that_is_read_again(office):
    job = hand_in(
        office, pdf(letter(1), letter(2).replace("Olaf Brandhorst", "Nils Auer").replace("730002", "730009"))
    )
    assert job["result"]["decision"] == "review"

    office.ask(an_inquiry(9, client_name="Nils Auer"))
    office.work()

    assert worked(office, job["id"])["result"]["decision"] == "book"


@pytest.mark.parametrize("form", ["pdf", "tiff"])
def test_no_page_goes_through_ocr_twice_and_no_letter_has_anothers_picture(office, monkeypatch, form):
    fetch_on_demand()
    scan = printing.scanned(pdf(letter(1), letter(2)), Random(3))
    if form == "tiff":
        first, second = (page.render(scale=2.5).to_pil().convert("L") for page in pdfium.PdfDocument(scan))
        scan = build.saved(first, "TIFF", save_all=True, append_images=[second], compression="jpeg")
    read, add = [], page_texts.Stored.add

    def add_and_stop(stored, scanned):
        add(stored, scanned)
        read.append(scanned.page.number)
        raise Wait("a deploy", 0)

    monkeypatch.setattr(page_texts.Stored, "add", add_and_stop)

    job = hand_in(office, scan, f"post.{form}")

    assert (read, [pages for pages, _ in outline(job)]) == ([1, 2], [[1], [2]])
    own = original(office, job["result"]["letters"][1]["job_id"]).content
    assert len(own) < 0.7 * len(scan)
    assert "Brandhorst" in open_file(own).attachments[0].text


def test_a_mail_with_one_letter_stays_one_job(office):
    assert office.read(a_statement())["result"]["letters"] == []
    assert len(office.every("/jobs", kind="reply")) == 1


def test_a_creditors_note_that_says_something_keeps_its_letters_together(office):
    note = "The debt of Ms Sandvoss has now been paid in full, and nothing more is owed."

    job = hand_in(
        office, build.mail(note, {"a.pdf": pdf(letter(1), letter(2))}, From="a@halden-energy.example")
    )

    assert job["result"]["letters"] == []


def test_a_legal_step_is_found_among_mails_that_stay_together(office):
    mails = {"a.eml": a_mail(letter(1)), "b.eml": build.mail(files={"b.pdf": pdf(EVICTION)})}

    job = hand_in(
        office, build.mail("One is over EUR 120.00.", mails, From="eva@o.example", To="in@o.example")
    )

    assert (job["result"]["letters"], job["result"]["urgent"]["sort"]) == ([], "eviction")
    assert office.request("POST", f"/replies/{job['id']}/split", json={"page": 2}).status_code == 409


def test_whole_mails_are_not_joined(office):
    job = hand_in(office, build.zipped({"a.eml": a_mail(letter(1)), "b.eml": a_mail(letter(2))}))
    second = job["result"]["letters"][1]["job_id"]

    assert office.request("POST", f"/replies/{second}/join", json={"withdraw": True}).status_code == 409


def test_a_cut_that_fails_leaves_the_letters_as_they_were_and_can_be_asked_for_again(office, monkeypatch):
    job = hand_in(office, pdf(letter(1), letter(2)))
    second = job["result"]["letters"][1]["job_id"]

    def refuse(*_):
        raise Unreadable(Unread.DAMAGED)

    monkeypatch.setattr(cutting, "cut", refuse)
    office.post(f"/replies/{second}/join", {"withdraw": True})

    assert outline(worked(office, job["id"])) == [([1], "book"), ([2], "book")]
    assert office.post(f"/replies/{second}/join", {"withdraw": True})["job_id"] == job["id"]


def test_a_scan_that_was_split_by_hand_is_in_no_zip_for_the_task_that_it_keeps(office):
    urgent = letter(
        1, more="The bailiff will attend on 19 January 2027 to take goods. A statement is enclosed."
    )
    job = hand_in(office, pdf(urgent, STATEMENT))
    [task] = office.every("/tasks")
    office.request("PATCH", f"/tasks/{task['id']}", json={"owner": "kim"}).raise_for_status()
    office.post(f"/replies/{job['id']}/split", {"page": 2})
    worked(office, job["id"])

    content = office.request("GET", "/clients/AZ-4001/26/schedule", params={"format": "zip"}).content

    archive = zipfile.ZipFile(io.BytesIO(content))
    assert {len(texts(archive.read(one))) for one in archive.namelist() if one.endswith(".pdf")} == {1}
    assert office.get(f"/tasks/{task['id']}")["closed_at"] is None


def test_a_fault_in_the_splitter_sends_the_file_to_a_person(office, monkeypatch):
    monkeypatch.setattr(boundaries, "find", lambda mail: 1 / 0)

    job = hand_in(office, pdf(letter(1), letter(2)))

    assert (job["result"]["doubts"][0], totals(office)) == ("uncut", {})
