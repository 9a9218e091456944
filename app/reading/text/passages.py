"""Cut a document into passages: sentences of prose, rejoined where they were wrapped, and rows of tables."""

import re
from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property, partial

from app.formats.model import Cell, Document, Line
from app.reading.text.currencies import DOLLAR, currencies_in
from app.reading.text.letter import BODY, Amount, Sentence
from app.reading.text.tokens import AMOUNT, NUMBER, Token, tokenise
from app.reading.vocabulary import phrases
from app.reading.vocabulary.phrases import Hit
from app.reading.vocabulary.senses import Grammar, Sense

_SENTENCE_END = re.compile(
    r"(?<=[.!?]) +(?=[\"„“(]?[A-ZÄÖÜ£$€])|(?<=[ a-zäöüß][a-zäöüß]{3}[.!?]) +(?=[a-zäöü])"
)
_ABBREVIATION = re.compile(
    r"(?:\b(?:[a-z]|\d{1,2}|mrs?|ms|dr|prof|hr|fr|sfr|nr|az"
    r"|ref|acct|inkl|incl|excl|einschl|zzgl|abzgl|ca|bzw|ggf"
    r"|gem|lt|mtl|vgl|evtl|abs|co|st|str|approx|geb|verz|unverz|gesetzl|urspr|ihv)|(?<!\d)\d\d\.\d\d)\.$",
    re.I,
)
_SENTENCE_START = re.compile(r"(?:We|I|The|This|It|If|Please|Our|Your|Wir|Ich|Die|Der|Das|Es|Bitte|Sie)\b")
_LIST_ITEM = re.compile(r"[-*•·–+] |\d{1,2}[.)] +[A-ZÄÖÜ]|[A-ZÄÖÜ][^:.,]{1,35}: ")
# Not the empty circle, which is more often the bullet of a list.
_UNTICKED = re.compile(r"(?:[☐□❑◻]|\[ *\]|\( +\))[^☒☑■●\[(]*")
_DAY_FIRST_DOLLARS = ("AUD", "NZD")
_SHORTEST_WRAPPED_LINE = 48
_LONGEST_LABEL = 14  # In words.
_LONGEST_PASSAGE = 1200
_PIECE = re.compile(rf".{{1,{_LONGEST_PASSAGE}}}(?: |$)|.{{{_LONGEST_PASSAGE}}}")


@dataclass(eq=False, kw_only=True)
class Passage(Sentence):
    """A sentence with its words, and the phrases among them."""

    tokens: list[Token]
    is_row: bool = False
    cells: list[Cell] = field(default_factory=list)  # In a row of several cells, that of each token.
    amounts: dict[int, Amount] = field(default_factory=dict)  # By position, once the mail is numbered.

    def __post_init__(self) -> None:
        """Private people write "he owes me 400", with neither currency nor decimals."""
        for hit in self.hits if NUMBER in self.words else ():
            if hit.sense is Grammar.BARE_AMOUNT and NUMBER in self.words[hit.start : hit.end]:
                self.words[self.words.index(NUMBER, hit.start)] = AMOUNT

    @cached_property
    def words(self) -> list[str]:
        return [token.word for token in self.tokens]

    @cached_property
    def hits(self) -> list[Hit]:
        return phrases.find(self.words)

    @cached_property
    def senses(self) -> set[Sense]:
        return {hit.sense for hit in self.hits}

    def within(self, start: int, end: int) -> list[Hit]:
        return [hit for hit in self.hits if start <= hit.start < end]

    def says(self, sense: Sense, start: int, end: int) -> bool:
        return sense in self.senses and any(hit.sense is sense for hit in self.within(start, end))

    def clause(self, position: int) -> tuple[int, int]:
        """From and up to where the clause around a word runs."""
        turns = {hit.start for hit in self.hits if hit.sense is Grammar.CONTRAST}
        # A colon ends a clause, unless it only leads from a label to its amount.
        marks = (",", ";") if AMOUNT in self.words else (",", ";", ":")
        breaks = sorted(turns | {index for index, word in enumerate(self.words) if word in marks})
        start = max((index for index in breaks if index <= position), default=0)
        return start, min((index for index in breaks if index > position), default=len(self.words))

    def last_turn(self, position: int) -> int:
        """Where the last "but" before a word stands: no "if" or "not" reaches past it."""
        return max(
            (hit.start for hit in self.within(0, position) if hit.sense is Grammar.CONTRAST), default=0
        )


def of_text(text: str, document: int = BODY, source: str = "body") -> Passage:
    return Passage(
        document=document, source=source, page=None, text=text, tokens=tokenise(text[:_LONGEST_PASSAGE])
    )


def of_document(document: Document, position: int, currencies_asked: Set[str]) -> list[Passage]:
    month_first = currencies_asked.isdisjoint(_DAY_FIRST_DOLLARS) and _is_in_dollars(document.text)
    cutters = (
        _Cutter(position, document.name, page.number, month_first).cut(page.lines) for page in document.pages
    )
    return [passage for cutter in cutters for passage in cutter]


def _is_in_dollars(text: str) -> bool:
    if "$" not in text and "USD" not in text:
        return False
    used = {token.amount.currency for token in tokenise(text) if token.amount} - {None}
    return (used or currencies_in(text)) <= {DOLLAR, "USD"}


@dataclass
class _Cutter:
    document: int
    source: str
    page: int | None
    month_first: bool

    def cut(self, lines: Sequence[Line]) -> Iterator[Passage]:
        prose: list[str] = []
        for line in _with_values_beside_labels(list(map(_without_unticked, lines))):
            text = " ".join(cell.text for cell in line.cells)
            continues = bool(prose) and bool(text) and _runs_on(prose[-1], text)
            row = self._row(line, text, continues)
            if row or not continues:
                yield from self._sentences(" ".join(prose))
                prose = []
            if row:
                yield row
            elif text:
                prose.append(text)
        yield from self._sentences(" ".join(prose))

    @property
    def _passage(self) -> Callable[..., Passage]:
        return partial(Passage, document=self.document, source=self.source, page=self.page)

    def _row(self, line: Line, text: str, continues: bool) -> Passage | None:
        cells = _with_currencies_attached(line.cells)
        is_spaced_prose = any(cell.text.endswith((".", "?", "!")) and len(cell.text) > 40 for cell in cells)
        if len(text) > _LONGEST_PASSAGE:
            return None
        if len(cells) > 1 and not is_spaced_prose:
            placed = [(token, cell) for cell in cells for token in tokenise(cell.text, self.month_first)]
            tokens, places = [token for token, _ in placed], [cell for _, cell in placed]
            return self._passage(text=text, tokens=tokens, is_row=True, cells=places)
        if continues or text.endswith((".", ",")) or not any(map(str.isdigit, text)):
            return None
        row = self._passage(text=text, tokens=tokenise(text, self.month_first), is_row=True)
        is_short = 0 < len(row.words) <= _LONGEST_LABEL and row.words[-1] == AMOUNT
        is_labelled = ":" in row.words or len(text) < _SHORTEST_WRAPPED_LINE or _LIST_ITEM.match(text)
        return row if is_short and is_labelled and len(_split(text)) == 1 else None

    def _sentences(self, text: str) -> Iterator[Passage]:
        for sentence in _split(text):
            for piece in _PIECE.findall(sentence):
                yield self._passage(text=piece, tokens=tokenise(piece, self.month_first))


def _split(text: str) -> list[str]:
    sentences: list[str] = []
    for piece in _SENTENCE_END.split(text):
        if sentences and _is_abbreviated(sentences[-1], piece):
            sentences[-1] += f" {piece}"
        else:
            sentences.append(piece)
    return sentences


def _runs_on(above: str, line: str) -> bool:
    if _LIST_ITEM.match(line) or above.endswith(":"):
        return False
    return len(above) >= _SHORTEST_WRAPPED_LINE or (line[0].islower() and not above.endswith(","))


def _without_unticked(line: Line) -> Line:
    """On a reply form, the choice beside an empty box is what the sender does not say."""
    if not _UNTICKED.search(line.text):
        return line
    rest = _UNTICKED.sub("", line.text).strip()
    return Line((Cell(rest),) if rest else ())


def _with_currencies_attached(cells: Sequence[Cell]) -> list[Cell]:
    """Tables often give the currency a column of its own, before or after the number."""
    joined: list[Cell] = []
    for cell in cells:
        if joined and any(len(one.text) <= 4 and currencies_in(one.text) for one in (cell, joined[-1])):
            both = f"{joined[-1].text} {cell.text}"
            if [token.word for token in tokenise(both)] == [AMOUNT]:
                joined[-1] = Cell(both, joined[-1].left, cell.right)
                continue
        joined.append(cell)
    return joined


def _with_values_beside_labels(lines: Sequence[Line]) -> list[Line]:
    """An amount that stands alone on its line belongs to the words above it."""
    result: list[Line] = []
    for line in lines:
        is_value = len(line.cells) == 1 and len(line.text) < 20 and _words(line) == [AMOUNT]
        above = next((index for index in (-1, -2) if len(result) >= -index and result[index].cells), None)
        if is_value and above and len(result[above].cells) == 1 and _words(result[above])[-1:] != [AMOUNT]:
            label = result[above].cells[0]
            result[above:] = [Line((Cell(f"{label.text} {line.text}", label.left, label.right),))]
        else:
            result.append(line)
    return result


def _words(line: Line) -> list[str]:
    return [token.word for token in tokenise(line.text)]


def _is_abbreviated(before: str, after: str) -> bool:
    """Whether the full stop between them belongs to an abbreviation or an ordinal, and ends no sentence."""
    if before.endswith((" No.", " no.")):
        return any(map(str.isdigit, after[:6]))
    if not _ABBREVIATION.search(before[-12:]):
        return False
    if not before[-2].isdigit():
        return True
    ends_with_amount = [token.word for token in tokenise(before[-20:])][-1:] == [AMOUNT]
    return not ends_with_amount and not _SENTENCE_START.match(after)
