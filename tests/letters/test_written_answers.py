"""Model-written answers to Sortroom's own letters, read with no model. `-s` prints the counts."""

import json
from collections import Counter
from uuid import uuid4

import pytest

from app.formats.files import open_file
from app.local.demo import creditors
from app.reading.reader import read
from app.replies import lookup
from tests.support.letters import Case, an_answer, text_of
from training.samples import CORPUS

# What the writers were shown: for each language three clients, each with a plan, and four creditors.
CLIENTS = {
    "en": ["Priya Raman", "Callum O'Neill", "Agnieszka Nowak"],
    "de": ["Marlene Ostertag", "Mehmet Yıldırım", "Jörg Weißenborn"],
}
PLANS = [
    {"type": "lump_sum", "amount": "3000"},
    {"type": "monthly", "amount": "85", "months": 36},
    {"type": "flexible", "months": 36},
]
DEBTS = {
    "en": [
        ("Halden Energy Ltd", "HE-73000", "1250.40"),
        ("Tarn Bank plc", "5566778", "6420.75"),
        ("Orvik Mobile Ltd", "OM-44881", "389.20"),
        ("Brackenfield Lettings", "BL/229", "2140.00"),
    ],
    "de": [(one.name, one.reference[:-1], str(one.total)) for one in creditors.every()[:4]],
}
KINDS = {"accepted": "settlement_accepted", "declined": "settlement_declined", "statement": "claim_statement"}
TUNING, UNSEEN = "12", "3"


def letters_in(language, office, smtp):
    """By the ids that the answers give, each with its code."""
    sent = {"request": [], "offer": []}
    for at, (name, plan) in enumerate(zip(CLIENTS[language], PLANS, strict=True)):
        case = Case(office, smtp, f"{language.upper()}-{2040 + at}/26", name=name)
        for creditor, reference, total in DEBTS[language]:
            case.owes(
                creditor, f"{reference}{at + 3}", total=total, currency={"en": "GBP", "de": "EUR"}[language]
            )
        sent["request"] += case.send(language=language)
        case.plan(**plan)
        sent["offer"] += case.send("settlement_offer", language=language)
    return {f"{language}-{what}-{at}": one for what, own in sent.items() for at, one in enumerate(own, 1)}


def outcome(answer, letter, db):
    code = letter["Message-ID"][1:].partition("@")[0]
    text, headers = answer["body"].replace("{code}", code), {}
    if answer["how"] == "quoted":
        text += "\n\nOn Monday, Harbour Debt Advice wrote:\n" + "".join(
            f"> {line}\n" for line in text_of(letter).splitlines()
        )
    if answer["how"] == "fresh":
        headers = {"To": None, "In_Reply_To": None, "subject": answer["subject"].replace("{code}", code)}
    mail = open_file(an_answer(letter, text, **headers))
    reading = read(mail, lookup.for_mail(db, uuid4(), mail).candidates)
    if reading.decision != "book":
        return {"review": "countered" if reading.kind == "counter_offer" else "review", "ignore": "lost"}[
            reading.decision
        ]
    booked = [(one.inquiry_id, one.kind, one.total and str(one.total)) for one in reading.claims]
    return "booked" if booked == [(code, KINDS.get(answer["label"]), answer.get("total"))] else "wrong"


@pytest.mark.parametrize("language", CLIENTS)
def test_few_are_booked_wrongly_and_none_is_lost(office, smtp, db, language):
    letters = letters_in(language, office, smtp)

    def counted(writers):
        files = (CORPUS / "answers" / f"{language}{writer}.jsonl" for writer in writers)
        answers = [json.loads(line) for file in files for line in file.read_text("utf-8").splitlines()]
        counts = Counter((one["label"], outcome(one, letters[one["letter"]], db)) for one in answers)
        print(language, writers, sorted(counts.items()))
        return Counter(result for _, result in counts.elements())

    tuning, unseen = counted(TUNING), counted(UNSEEN)

    assert (tuning["wrong"], tuning["lost"], unseen["lost"]) == (0, 0, 0)
    assert unseen["wrong"] <= 1
    assert tuning["booked"] >= 35 and unseen["booked"] >= 12
