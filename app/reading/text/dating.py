"""The date in a letter's head."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import pairwise, takewhile

from app.formats.model import Cell, Document, Line, Page
from app.reading.text.tokens import AMOUNT, DATE, tokenise
from app.reading.text.words import fold

SALUTATION = re.compile(
    r"(?:sehr geehrte|dear\b|guten (?:tag|morgen)|hallo\b|hello\b|hi\b|liebe[rs]? |werte[rs]? |gruezi|moin\b"
    r"|good (?:morning|afternoon)|to whom it may)"
)
_HEAD_LINES, _TOP_LINES, _LONGEST_CELL = 30, 4, 90
_OWN_LABEL = (
    r"(?:(?:brief|druck|ausstellungs|mahn|erstell(?:ungs)?)?datum|(?:(?:letter|issue|notice) )?dated?"
    r"(?: of(?: this)? (?:issue|letter|notice)|(?: notice)? issued)?"
    r"|(?:issued|printed|produced)(?: on)?|(?:ausgestellt|erstellt|gedruckt) am)"
)
# A reminder gives these too, for the paper that it is about.
_PAPERS_LABEL = r"(?:(?:\w*rechnungs|bescheid|beleg|auszugs)datum|(?:invoice|bill|statement) date)"
_LABELLED = rf"(?:.*[^a-z] )?{{}} (?:: )?{DATE}.*"  # After a word it is another day's, as in "due date".
_WEEKDAY = r"(?:[a-z]+(?:tag|woch|day) (?:, )?(?:den |the )?)?"
_PLACE = r"(?:[a-z()]+ ){0,4}(?:, (?:den |am )?|den )"
_TITLE = r"\w*(?:bescheid|beschluss|rechnung|aufstellung|auszug|uebersicht|information)"
# Over a cell's words, the surest first.
_FORMS = (
    re.compile(_LABELLED.format(_OWN_LABEL)),
    re.compile(rf"(?:{_PLACE})?{_WEEKDAY}{DATE}(?: [a-z]{{2}}){{0,2}}"),  # With a typist's initials.
    re.compile(_LABELLED.format(_PAPERS_LABEL)),
    re.compile(
        rf"(?!.*\b(?:ihr\w*|bezug|geb\w*|zum)\b)"
        rf"(?:(?:\S+ ){{0,3}}{_TITLE} (?:\S+ ){{0,3}})?vom {DATE}.*"
    ),
)
# In the first lines alone: at the end of a letterhead, or as the day that a statement holds for.
_AT_THE_TOP = re.compile(
    rf"(?!.*\b(?:ihr\w*|your|geb\w*|date|\w*datum|born|birth|dob|vom|seit|since|am|on|bis|by|due|faellig\w*)\b)"
    rf"[^{DATE}]*{DATE}"
)
_LABELS = {0: re.compile(rf"{_OWN_LABEL}:?"), 2: re.compile(rf"{_PAPERS_LABEL}:?")}  # By their forms' ranks.
_OTHER_DAY = re.compile(
    r"dat(?:e|um)|geb|birth|faellig|termin|frist|zugestellt|hearing|\b(?:dob|due|vom|bis|by|stand|per)\b"
)


def of_document(document: Document) -> date | None:
    if document.invoice and document.invoice.issued:
        return document.invoice.issued
    return next((of_page(page) for page in document.pages if page.lines), None)


def of_page(page: Page) -> date | None:
    found = list(_dates(head(page)))
    return min(found, key=lambda one: one[0])[1] if found else None


def head(page: Page) -> list[Line]:
    """The lines above the salutation."""
    lines = [line for line in page.lines[: 2 * _HEAD_LINES] if line.cells][:_HEAD_LINES]
    return list(takewhile(lambda line: not SALUTATION.match(fold(line.text)), lines))


def _dates(lines: Sequence[Line]) -> Iterator[tuple[int, date]]:
    """Each with the rank of its form."""
    for number, (above, line) in enumerate(zip([Line(), *lines], lines, strict=False)):
        forms = (*_FORMS, _AT_THE_TOP) if number < _TOP_LINES else _FORMS
        cells = [
            one for one in line.cells if len(one.text) <= _LONGEST_CELL and any(map(str.isdigit, one.text))
        ]
        tokens = {cell: tokenise(cell.text) for cell in cells}
        is_an_entry = any(token.word == AMOUNT for own in tokens.values() for token in own)
        for cell, own in tokens.items():
            day = next((token.day for token in own if token.word == DATE), None)
            words = " ".join(token.word for token in own)
            rank = next((n for n, form in enumerate(forms) if form.fullmatch(words)), None)
            if day is None or rank is None or (is_an_entry and rank):
                continue
            labels = _labels(cell, line, above) if words == DATE else []
            if ranks := [own for own, label in _LABELS.items() if any(map(label.fullmatch, labels))]:
                yield ranks[0], day
            elif not any(map(_OTHER_DAY.search, labels)):
                yield rank, day


def _labels(cell: Cell, line: Line, above: Line) -> list[str]:
    """What stands to the left of a cell and over it, if that could name it."""
    beside = line.cells[: line.cells.index(cell)][-1:]
    unanswered = (one for one, after in pairwise([*above.cells, Cell("")]) if not after.text[:1].isdigit())
    over = [one for one in unanswered if one.left < cell.right and cell.left < one.right]
    return [
        fold(one.text)
        for one in (*beside, *over)
        if len(one.text) < 30 and not any(map(str.isdigit, one.text))
    ]
