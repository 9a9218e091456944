"""Show what became of each reply, in 80 columns."""

from collections.abc import Mapping, Sequence

from rich import box
from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from app.reading.model import Claim, Decision, Kind, Reading

_SAYS = {
    Kind.CLAIM_STATEMENT: "balance",
    Kind.NO_CLAIM: "nothing owed",
    Kind.SETTLEMENT_ACCEPTED: "offer accepted",
    Kind.SETTLEMENT_DECLINED: "offer declined",
    Kind.AUTO_REPLY: "automatic reply",
}


def report(readings: Sequence[Reading], creditors: Mapping[str, str]) -> RenderableType:
    """`creditors` gives the creditor's name for each inquiry id."""
    booked = _table("Booked", "green", Inquiry=7, Creditor=27, Says=15, Source=10, Total=12)
    booked.columns[-1].justify = "right"
    waiting = _table("Waits for a person", "yellow", Inquiry=7, Creditor=27, Why=41)
    ignored = _table("Set aside", "dim", From=36, Why=41)

    for reading in readings:
        if reading.decision is Decision.IGNORE:
            _add(ignored, reading.sender, _says(reading.kind))
            continue
        for claim in reading.claims or [Claim()]:
            who = claim.inquiry_id or "?", creditors.get(claim.inquiry_id or "", reading.sender)
            if reading.decision is Decision.BOOK:
                _add(booked, *who, _says(reading.kind_of(claim)), _source(claim), _total(claim))
            else:
                _add(waiting, *who, " ".join(reading.reasons))
    return Group(*(part for table in (booked, waiting, ignored) if table.rows for part in (table, "")))


def _says(kind: Kind) -> str:
    return _SAYS.get(kind, kind.replace("_", " "))


def _table(title: str, colour: str, **widths: int) -> Table:
    return Table(
        *(Column(header, width=width) for header, width in widths.items()),
        title=title,
        title_justify="left",
        title_style=f"bold {colour}",
        border_style=colour,
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        padding=(0, 1, 0, 0),
    )


def _add(table: Table, *cells: str) -> None:
    # As `Text`, brackets in a letter's words are not taken for markup.
    table.add_row(*map(Text, cells))


def _source(claim: Claim) -> str:
    total = next((evidence for evidence in claim.evidence if evidence.field == "total"), None)
    return f"PDF, p. {total.page}" if total and total.page else "mail"


def _total(claim: Claim) -> str:
    return "" if claim.total is None else f"{claim.total:,.2f} {claim.currency or '':3}"
