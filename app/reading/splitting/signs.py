"""What a page shows of being the first of a letter, or a later one."""

import re
from dataclasses import dataclass
from datetime import date

from app.formats.model import Page
from app.reading.matching.keys import compact
from app.reading.text import dating
from app.reading.text.tokens import AMOUNT, DATE, tokenise
from app.reading.text.words import WORD, fold

_HEAD_LINES, _EDGE_LINES, _SEPARATOR_WORDS, _SPECKS = 14, 5, 40, 12
_SEPARATOR = re.compile(
    r"trenn(?:blatt|seite|bogen)|dokument\w*trenn|separator|separation (?:sheet|page)"
    r"|\bpatch[- ]?(?:code|t\b|\d)|(?:naechste[sr]|neue[sr]) (?:dokument|brief)"
    r"|(?:next|new) (?:document|letter)"
)
_LEFT_BLANK = re.compile(r"left blank|(?:bleibt|absichtlich) (?:leer|frei)|leerseite")
_PAGE_NUMBER = re.compile(
    r"(?<!siehe )(?<!auf )(?<!see )(?<!on )\b(?:seite|blatt|page):? ?(\d\d?)(?: ?(?:von|of|/) ?(\d\d?))?$"
    r"|^(?:- ?)?(\d)(?: ?(?:/|von|of) ?(\d))?(?: ?-)?$"
)
_POSTCODE = re.compile(r"\b\d{4,5} [A-ZÄÖÜ][a-zäöü]|\b[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}\b")
_CLOSING = re.compile(
    r"gruess?en?\b|gruss\b|hochachtungsvoll|\byours \w+ly|regards|best wishes|im auftrag|ohne unterschrift"
)
_ANNOUNCES = re.compile(
    r"\banlage|\banbei|anliegend|bei(?:gefuegt|liegend|lage)|lieg(?:t|en) (?:\w+ ){0,4}bei\b|\bfuegen? "
    r"|\bkopie|abschrift|uebersende|\benclos|\bencs?\b|attach(?:ed)?\b|\bcop(?:y|ies)\b|same envelope"
)
_GOES_ON = re.compile(
    r"bitte wenden|b\. ?w\.|rueckseite|umseitig|folgeseite|overleaf|turn over|\bpto\b|continued"
)
_IS_A_COPY = re.compile(
    r"\b(?:kopie|abschrift|zweitschrift|duplikat|anlage|copy|duplicate|enclosure|appendix)\b"
)
_ENCLOSURE = re.compile(
    r"aufstellung|auszug|berechnung|uebersicht|buchung|hinweis|information|merkblatt|datenschutz|dsgvo"
    r"|vollmacht|antwort|vordruck|mandat|bedingungen|belehrung|vereinbarung|auskunft|uebertrag|fortsetzung"
    r"|betrag|statement|schedule|breakdown|\bform\b|\bnotes?\b|sheet|privacy|terms|authority|ways to pay"
    r"|how (?:to|we)|brought forward|continued|particulars|expenditure|advice|\bhelp\b|rights|amount|account"
)
_BLANKS = re.compile(r"\[ ?\]|[☐□]|(?:unterschrift|signed|signature):?$", re.M)
_TICKED = re.compile(r"\[x\]|[☒☑]")
_ODD_AMOUNT = re.compile(r"(?<![\d.,])(?:\d{1,3}[.,])?\d{3}[.,](?!00)\d\d(?![.,]?\d)")
_NUMBER = re.compile(r"(?<![\w.,/-])[A-Za-z]{0,4}[-/]?\d[\dA-Z]*(?:[-/. ]?(?:[A-Z]{1,3}[-/ ]?)?\d+)*")
_NOT_THE_CASES = re.compile(
    r"\btel|fax|phone|\bcall|durchwahl|iban|\bbic\b|\bhr[ab]\b|\bust|\bvat\b|postfach|\bbox\b|regist|company"
    r"|sort code|§|\bact\b|glaeubiger-id"
)
_ROLES = (
    "Schuldner|ngsschuldner|Antragsgegner|Kund|Klient|Mieter|Patient|inhaber|Versicherte|Mitglied|Name"
    "|Defendant|[Cc]lient|Debtor|Customer|Tenant|Resident|holder|payer|Member"
)
_PERSON = re.compile(
    rf"(?:\b(?:Herrn?|Frau|Mrs?|Ms|Miss|gegen)|\./\.|(?:{_ROLES})[\w/]*:) "
    r"(?:(?:Herrn?|Frau|Mr?s?|Miss|Dr\.) )*"
    r"(?:[A-ZÄÖÜ][\w'-]*\.? )?([A-ZÄÖÜ][^\W\d][\w'-]+)"
)


@dataclass(frozen=True)
class Signs:
    is_blank: bool
    is_separator: bool
    number: int | None  # As it is printed,
    count: int | None  # and of how many.
    dated: date | None
    has_salutation: bool
    has_address: bool
    begins_mid_sentence: bool
    is_marked_as_a_copy: bool
    is_like_an_enclosure: bool
    is_a_form: bool
    has_closing: bool
    announces_enclosures: bool
    goes_on: bool
    letterhead: frozenset[str]  # The words of its first cell, if that may name the sender.
    references: frozenset[str]  # In its head.
    surnames: frozenset[str]  # In its head.
    amounts: frozenset[str]  # Those that are too odd to be a usual fee, as digits.
    words: frozenset[str]
    last_line: str
    compacted: str  # All its letters and digits, to look for a reference in.


def of(page: Page) -> Signs:
    lines = [line for line in page.lines if line.cells]
    cells = [cell.text for line in lines[:_HEAD_LINES] for cell in line.cells]
    folded = [fold(line.text) for line in lines]
    text, top = "\n".join(folded), "\n".join(folded[:4])
    words, first = WORD.findall(text), fold(cells[0]) if cells else ""
    is_short = len(words) < _SEPARATOR_WORDS
    edges = (cell for line in (*lines[-_EDGE_LINES:], *lines[: 2 * _EDGE_LINES]) for cell in line.cells)
    numbered = next(filter(None, (_PAGE_NUMBER.search(fold(cell.text)) for cell in edges)), None)
    number, count = [*map(int, filter(None, numbered.groups() if numbered else ())), None, None][:2]
    return Signs(
        is_blank=not page.unread
        and (len("".join(words)) < _SPECKS or (is_short and bool(_LEFT_BLANK.search(text)))),
        is_separator=is_short and bool(_SEPARATOR.search(text)),
        number=number,
        count=count,
        dated=dating.of_page(page),
        has_salutation=any(map(dating.SALUTATION.match, folded)),
        has_address=any(map(_POSTCODE.search, cells)),
        begins_mid_sentence=bool(cells) and cells[0][:1].islower() and len(cells[0].split()) > 5,
        is_marked_as_a_copy=any(_IS_A_COPY.search(fold(one)) and len(one) < 40 for one in cells[:6]),
        is_like_an_enclosure=bool(_ENCLOSURE.search(top)),
        is_a_form=bool(_BLANKS.search(text)) and not _TICKED.search(text),
        has_closing=bool(_CLOSING.search(text)),
        announces_enclosures=bool(_ANNOUNCES.search(text)),
        goes_on=bool(_GOES_ON.search("\n".join(folded[-_EDGE_LINES:]))),
        letterhead=frozenset(() if _is_a_title(first) else WORD.findall(first)),
        references=frozenset(one for cell in cells for one in _references(cell)),
        surnames=frozenset(
            WORD.findall(fold(name))[-1] for cell in cells if len(cell) < 90 for name in _PERSON.findall(cell)
        ),
        amounts=frozenset(map(compact, _ODD_AMOUNT.findall(text))),
        words=frozenset(words),
        last_line=folded[-1] if folded else "",
        compacted=compact(text),
    )


def _is_a_title(cell: str) -> bool:
    return (bool(_ENCLOSURE.search(cell)) and len(cell.split()) < 4) or any(map(str.isdigit, cell[:12]))


def _references(cell: str) -> list[str]:
    """Not the numbers that stand on all of a sender's letters."""
    return [
        compact(found[0])
        for found in _NUMBER.finditer(cell)
        if sum(map(str.isdigit, found[0])) >= 5
        and not _NOT_THE_CASES.search(fold(cell[max(found.start() - 25, 0) : found.start()]))
        and not _POSTCODE.search(cell[found.start() : found.end() + 3])
        and not re.match(r"0\d{2,5}[ /]\d", found[0])
        and {AMOUNT, DATE}.isdisjoint(token.word for token in tokenise(cell[found.start() : found.end() + 3]))
    ]
