"""A reading, laid out so that a person sees what was decided and why."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from app.cli.common import plain
from app.reading.model import Claim, Decision, Inquiry, Reading

WIDTH = 80
_COLOURS = {Decision.BOOK: "green", Decision.REVIEW: "yellow", Decision.IGNORE: "blue"}
_FIGURES = ("total", "principal", "interest", "costs", "payments")


def line(value: object, style: str = "") -> Text:
    return Text(" ".join(plain(value).split()), style)


def labelled() -> Table:
    """Rows of a short label and a text that wraps beside it."""
    grid = Table.grid(padding=(0, 1))
    grid.add_column(style="dim", width=11, justify="right")
    grid.add_column(overflow="fold")
    return grid


def explain(reading: Reading, inquiries: Mapping[str, Inquiry]) -> RenderableType:
    colour = _COLOURS[reading.decision]
    title = Text.assemble((f" {reading.decision.upper()} ", f"bold reverse {colour}"), " ")
    if reading.letters:
        letters = (
            explain(one.model_copy(update={"file": _pages(one)}), inquiries) for one in reading.letters
        )
        heading = title + line(f"{reading.file}: {len(reading.letters)} letters", "bold")
        return Group(heading, Padding(Group(*letters), (0, 0, 0, 2)))
    grid = labelled()
    urgent = reading.urgent
    second = reading.second_reading
    about = {
        "from": reading.sender,
        "subject": reading.subject[:200],
        "attached": ", ".join(attachment.name for attachment in reading.attachments),
        "dated": reading.dated,
        "urgent": urgent
        and f"{urgent.sort.replace('_', ' ')}{f', due {urgent.due}' if urgent.due else ''}: “{urgent.quote}”",
        "kind": reading.kind.replace("_", " "),
        "read by": reading.confidence and f"{reading.read_by}, {reading.confidence:.0%} sure",
        "model": second and " ".join(filter(None, (f"{second.outcome}.", second.note))),
    }
    for label, value in about.items():
        if value:
            grid.add_row(label, line(value))
    for reason in reading.reasons:
        grid.add_row("why", line(reason, colour))
    for claim in reading.claims:
        label = "inquiry" if reading.decision is Decision.BOOK else "proposal"
        grid.add_row(label, _inquiry(claim.inquiry_id, inquiries))
        if reading.kind_of(claim) is not reading.kind:
            grid.add_row("kind", line(reading.kind_of(claim).replace("_", " ")))
        for row in _claim(claim):
            grid.add_row(*row)
    for rank, candidate in enumerate(reading.candidates, 1):
        signals = ", ".join(signal.replace("_", " ") for signal in candidate.signals)
        grid.add_row(f"candidate {rank}", _inquiry(candidate.inquiry_id, inquiries))
        grid.add_row("", line(f"score {candidate.score:g}: {signals}", "dim"))
    return Group(title + line(reading.file, "bold"), grid)


def _pages(letter: Reading) -> str:
    first, last = letter.pages[0], letter.pages[-1]
    return f"pages {first} to {last}" if first < last else f"page {first}"


def _inquiry(inquiry_id: str | None, inquiries: Mapping[str, Inquiry]) -> Text:
    if (inquiry := inquiries.get(inquiry_id or "")) is None:
        return line("no inquiry")
    parties = " · ".join(filter(None, (inquiry.client_name, inquiry.creditor_name)))
    return Text.assemble(line(inquiry.id, "bold"), "  ", line(parties))


def _claim(claim: Claim) -> Iterator[tuple[str, Text]]:
    """Each value, and under it the words that it was read from."""
    first_use: dict[str, str] = {}  # One sentence often bears out several fields, and is shown once.
    for evidence in sorted(claim.evidence, key=lambda one: (one.field != "stop", one.field not in _FIGURES)):
        page = f", page {evidence.page}" if evidence.page else ""
        first_use.setdefault(f"“{evidence.quote}” ({evidence.source}{page})", evidence.field)
    quotes = defaultdict(list)
    for quote, field in first_use.items():
        quotes[field].append(line(quote, "dim"))
    for field in (*_FIGURES, "iban", "as_of"):
        if (value := getattr(claim, field)) is not None:
            shown = f"{value:,.2f} {claim.currency or ''}" if field in _FIGURES else value
            yield field.replace("_", " "), line(shown, "bold" if field == "total" else "")
            yield from (("", quote) for quote in quotes.pop(field, ()))
    for field, others in quotes.items():
        yield from (("look at" if field == "stop" else "evidence", quote) for quote in others)


def summary(decisions: Counter[str]) -> Text:
    counts = (Text(f"{decisions[decision]} to {decision}", colour) for decision, colour in _COLOURS.items())
    files = f"{decisions.total()} file{'s' * (decisions.total() != 1)}: "
    return Text.assemble((files, "bold"), Text(", ").join(counts), ".")
