"""What every reader starts from: a mail, cut and numbered, and its candidates."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from app.formats.model import Mail
from app.reading.matching import leaflets
from app.reading.matching.choosing import Matcher
from app.reading.model import Inquiry
from app.reading.text import echo, ibans, numbering, passages
from app.reading.text.letter import SUBJECT, Amount, Letter
from app.reading.text.passages import Passage
from app.reading.text.tokens import AMOUNT

MOST_CHARACTERS = 300_000
MOST_AMOUNTS = 1_500


class TooLarge(Exception):
    """The mail has more text or more amounts than are read."""


@dataclass(frozen=True)
class Case:
    mail: Mail
    candidates: Sequence[Inquiry]
    letter: Letter
    passages: Sequence[Passage]  # The letter's sentences, without leaflets and the office's own words.
    echoed: Sequence[Passage]  # Those own words.
    payable: dict[int, Amount]  # What the XML of each e-invoice states.
    matcher: Matcher

    @property
    def sent(self) -> date | None:
        return self.mail.date.date() if self.mail.date else None


def prepare(mail: Mail, candidates: Sequence[Inquiry]) -> Case:
    if sum(len(document.text) for document in (mail.body, *mail.attachments)) > MOST_CHARACTERS:
        raise TooLarge
    every: list[Passage] = []
    own: list[Passage] = []
    for cut, is_leaflet in _documents(mail, candidates):
        every += cut
        own += () if is_leaflet else (passage for passage in cut if not passage.is_ours)
        if sum(passage.words.count(AMOUNT) for passage in own) > MOST_AMOUNTS:
            raise TooLarge
    numbered = numbering.number(mail, every)
    letter = Letter(numbered.sentences, numbered.amounts, ibans.find(own), numbered.scanned)
    echoed = [passage for passage in every if passage.is_ours]
    return Case(mail, candidates, letter, own, echoed, numbered.payable, Matcher(mail, own, candidates))


def _documents(mail: Mail, candidates: Sequence[Inquiry]) -> Iterator[tuple[list[Passage], bool]]:
    """The passages of each, and whether it is a leaflet."""
    yield [passages.of_text(mail.subject, SUBJECT, "subject")], False
    currencies = {inquiry.currency for inquiry in candidates}
    for position, document in numbering.documents(mail):
        cut = passages.of_document(document, position, currencies)
        for passage in cut[echo.our_letter(cut)]:
            passage.is_ours = True
        yield cut, document is not mail.body and leaflets.is_one(document, cut, mail, candidates)
