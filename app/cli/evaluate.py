"""`sortroom eval`: how well an office's own labelled mail is read."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli import lists
from app.cli.common import AsJson, WithModel, out, print_json, print_table
from app.errors import BadInput

if TYPE_CHECKING:
    from app.cli.scoring import Answer, Miss, Score

_MEANINGS = {
    "booked": "booked as labelled",
    "reviewed": "sent to a person, as labelled",
    "ignored": "ignored, as labelled",
    "held_back": "bookable, but sent to a person",
    "noise_in_review": "ignorable, but sent to a person",
    "wrong_booking": "booked, but not as labelled",
    "lost_reply": "ignored, though it is a reply",
}


def evaluate(
    folder: Annotated[
        Path,
        typer.Argument(
            metavar="SET",
            exists=True,
            file_okay=False,
            help="Holds labels.jsonl, inquiries.csv and the mail.",
        ),
    ],
    least: Annotated[
        float, typer.Option(min=0, max=1, help="The share of bookable mail that must be booked.")
    ] = 0.9,
    column: lists.Columns = None,
    decimal: lists.DecimalMark = None,
    dates: lists.DateOrder = None,
    encoding: lists.Encoding = None,
    sheet: lists.Sheet = None,
    as_json: AsJson = False,
    with_model: WithModel = False,
) -> None:
    """Score labelled mail. Exits 1 on a wrong booking, a lost reply or too small a share."""
    from app.cli import readers, scoring

    options = lists.options(column, decimal, dates, encoding, sheet)
    inquiries, refused = lists.load(_list_in(folder), options)
    if refused:
        raise BadInput("A score needs the whole inquiry list. Correct the refused rows.")
    labels = scoring.load_labels(folder / "labels.jsonl", {inquiry.id for inquiry in inquiries})
    model = readers.configured_model() if with_model else None
    readings = readers.read_all([folder / label.file for label in labels], inquiries, model)
    score = scoring.score(labels, readings, least)
    score.model = model.meter.used if model else None
    (print_json if as_json else _show)(score)
    raise typer.Exit(1 if score.failures else 0)


def _list_in(folder: Path) -> Path:
    for suffix in ("csv", "xlsx", "xls", "ods", "json"):
        if (path := folder / f"inquiries.{suffix}").is_file():
            return path
    raise BadInput(f"{folder} has no inquiries.csv, .xlsx, .xls, .ods or .json. Put the office's list there.")


def _show(score: "Score") -> None:
    from app.cli.scoring import Outcome

    for miss in score.misses:
        _show_miss(miss)
    rows = [(name.replace("_", " "), f"{count:5}", _MEANINGS[name]) for name, count in score.outcomes.items()]
    print_table(["Outcome", "Mails", "Meaning"], rows)
    out.print()
    print_curve(score)
    details = ", ".join(f"{count} {state}" for state, count in score.details.items())
    out.print(f"\nBooked: {score.outcomes[Outcome.BOOKED]} of {score.bookable} bookable ({score.share:.1%}).")
    out.print(f"Best proposal right: {score.proposals_right} of {score.bookable} bookable.")
    out.print(f"Kind right: {score.kinds_right} of {score.mails}.")
    out.print(f"Parts and IBANs of booked mail: {details}.")
    if score.model:
        out.print(f"{score.model} Mails for which it gave no answer: {score.unanswered}.")
    if score.failures:
        out.print(f"Failed: {'; '.join(score.failures)}.", style="bold red")
    else:
        out.print("Passed.", style="bold green")


def print_curve(score: "Score") -> None:
    rows = [
        (
            f"{point.threshold:.2f}",
            f"{point.booked:5} {point.booked / max(score.bookable, 1):6.1%}",
            f"{point.wrong:5} {point.wrong / max(point.booked + point.wrong, 1):6.1%}",
        )
        for point in score.curve
    ]
    print_table(["BOOKING_CONFIDENCE", "Booked, of bookable", "Wrong, of bookings"], rows)


def _show_miss(miss: "Miss") -> None:
    from app.cli.explaining import WIDTH, labelled, line

    rows = [
        ("wanted", _in_words(miss.wanted)),
        *([("because", miss.why)] if miss.why else []),
        ("got", _in_words(miss.got)),
        *(("because", reason) for reason in miss.reasons),
        *(("wrong", detail) for detail in miss.wrong_details),
    ]
    grid = labelled()
    for label, text in rows:
        grid.add_row(label, line(text))
    out.print(line(f"{miss.file}: {miss.outcome.replace('_', ' ')}", "bold"), grid, "", width=WIDTH)


def _in_words(answer: "Answer") -> str:
    claims = [
        (claim.inquiry_id or "no inquiry")
        + ("" if claim.total is None else f" {claim.total:,.2f} {claim.currency or ''}".rstrip())
        for claim in answer.claims
    ]
    return "; ".join([f"{answer.decision}, {answer.kind.replace('_', ' ')}", *claims])
