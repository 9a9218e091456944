"""Parse a writer's file of labelled mail. `corpus/README.md` describes the form."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from pathlib import Path

from app.cli.scoring import Label
from app.reading.model import Claim, Decision, Inquiry, Kind, Step

CORPUS = Path(__file__).with_name("corpus")

_MAIL = re.compile(r"^=== (?=\w+\d+\s*$)", re.M)
_PART = re.compile(r"^--- (?=body\s*$|html\s*$|pdf \S|scan \S)", re.M)
_ANSWER = re.compile(r"(?P<key>\w+)(?::(?P<kind>\w+))?(?:=(?P<total>[\d.]+))?")
_ASKED_ON = date(2026, 9, 28)


@dataclass(frozen=True)
class Part:
    form: str  # "body", "html", "pdf" or "scan"
    name: str
    text: str


@dataclass(frozen=True)
class Sample:
    name: str
    sender: str
    subject: str
    in_reply_to: str
    parts: list[Part]
    inquiries: list[Inquiry]
    label: Label
    lines: dict[str, set[Decimal]]  # The amounts that make up each part.
    stop: str  # Words of the sentence that makes the mail need a person.
    because: str  # What that sentence shows.
    step: Step | None
    due: date | None
    dated: date | None


def of_writer(writer: str) -> list[Sample]:
    return [parse(block) for block in _MAIL.split((CORPUS / f"{writer}.txt").read_text("utf-8"))[1:]]


def sentences(folder: str = "sentences") -> Iterator[tuple[str, str]]:
    """Those that were written singly, each after its sort."""
    for file in sorted((CORPUS / folder).glob("*.txt")):
        for block in file.read_text("utf-8").split("== ")[1:]:
            sort, *lines = filter(None, map(str.strip, block.splitlines()))
            yield from ((sort, line) for line in lines)


def parse(block: str) -> Sample:
    head, *parts = _PART.split(block)
    name, *lines = map(str.strip, head.strip().splitlines())
    fields: defaultdict[str, list[str]] = defaultdict(list)
    for field, _, value in (line.partition(":") for line in lines):
        fields[field].append(value.strip())
    inquiries = {line.partition("|")[0].strip(): _inquiry(name, line) for line in fields["inquiry"]}
    thread = inquiries.get("".join(fields["thread"]))
    step, _, due = "".join(fields["urgent"][:1]).partition(" ")
    return Sample(
        name=name,
        sender=fields["from"][0],
        subject=fields["subject"][0],
        in_reply_to=thread.message_id if thread else "",
        parts=[_part(part) for part in parts],
        inquiries=list(inquiries.values()),
        label=_label(name, fields["label"][0], fields["parts"], inquiries),
        lines=_lines(fields["parts"]),
        stop="".join(fields["stop"][:1]),
        because="".join(fields["because"][:1]),
        step=Step(step) if step else None,
        due=date.fromisoformat(due) if due else None,
        dated=next(map(date.fromisoformat, fields["dated"]), None),
    )


def _part(block: str) -> Part:
    title, _, text = block.partition("\n")
    form, _, name = title.strip().partition(" ")
    return Part(form, name, text.strip("\n"))


def _inquiry(mail: str, line: str) -> Inquiry:
    columns = "client_name client_reference creditor_name creditor_email creditor_reference amount currency"
    key, *cells = (cell.strip() for cell in line.split("|"))
    given = dict(zip([*columns.split(), "letter"], cells, strict=True))
    own = {
        "id": f"{mail.upper()}-{key}",
        "message_id": f"<{mail}-{key}@advice.example>",
        "sent_at": _ASKED_ON,
    }
    return Inquiry.model_validate(own | {column: cell for column, cell in given.items() if cell})


def _label(mail: str, line: str, parts: list[str], inquiries: dict[str, Inquiry]) -> Label:
    kind, decision, *answers = line.split()
    breakdowns = {key: _breakdown(terms) for key, *terms in map(str.split, parts)}
    claims = [
        Claim.model_validate(
            {
                "inquiry_id": inquiries[answer["key"]].id,
                "kind": answer["kind"],
                "total": answer["total"],
                "currency": answer["total"] and inquiries[answer["key"]].currency,
                **breakdowns.get(answer["key"], {}),
            }
        )
        for answer in _ANSWER.finditer(" ".join(answers))
    ]
    return Label(file=f"mail/{mail}.eml", kind=Kind(kind), decision=Decision(decision), claims=claims)


def _breakdown(terms: list[str]) -> dict[str, Decimal]:
    parts: defaultdict[str, Decimal] = defaultdict(Decimal)
    for part, _, lines in (term.partition("=") for term in terms):
        parts[part] += sum(map(Decimal, lines.split("+")))
    return parts


def _lines(parts: list[str]) -> dict[str, set[Decimal]]:
    lines: defaultdict[str, set[Decimal]] = defaultdict(set)
    for part, _, amounts in (term.partition("=") for line in parts for term in line.split()[1:]):
        lines[part].update(map(Decimal, amounts.split("+")))
    return dict(lines)
