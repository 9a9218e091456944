"""What every reader starts from: a mail, cut and numbered, and its candidates."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from app.formats.model import Mail
from app.reading.matching import leaflets
from app.reading.matching.choosing import Matcher
from app.reading.model import Inquiry
from app.reading.text import dating, echo, ibans, numbering, passages
from app.reading.text.letter import BODY, SUBJECT, Amount, Letter, Sentence
from app.reading.text.passages import Passage
from app.reading.text.tokens import AMOUNT

MOST_CHARACTERS = 300_000
MOST_AMOUNTS = 1_500
_DAYS_IN_THE_POST = 45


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

    @cached_property
    def dates(self) -> dict[int, date]:
        """Those in the heads of its documents. One from after the mail was sent is misread."""
        found = ((at, dating.of_document(one)) for at, one in numbering.documents(self.mail))
        return {at: day for at, day in found if day and (self.sent is None or (day - self.sent).days <= 1)}

    @cached_property
    def written(self) -> date | None:
        """When the newest of its documents was, as far as that was lately. Old ones are enclosures."""
        newest = max(self.dates.values(), default=None)
        is_old = newest and self.sent and (self.sent - newest).days > _DAYS_IN_THE_POST
        return self.sent if is_old else newest or self.sent

    def date_of(self, sentence: Sentence) -> date | None:
        """That of the page that it stands on, or else of its document."""
        if sentence.document <= BODY:
            return self.dates.get(BODY, self.sent)
        return self._page_dates.get((sentence.document, sentence.page)) or self.dates.get(
            sentence.document, self.sent
        )

    @cached_property
    def _page_dates(self) -> dict[tuple[int, int | None], date | None]:
        attached = enumerate(self.mail.attachments)
        return {(at, page.number): dating.of_page(page) for at, one in attached for page in one.pages[1:]}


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
