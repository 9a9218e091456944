"""Candidates from a list of inquiries in memory, by the same keys that the database holds."""

from collections import defaultdict
from collections.abc import Iterable

from app.formats.model import Mail
from app.reading.matching.keys import MOST_PER_KEY, inquiry_keys, mail_keys
from app.reading.model import Inquiry


class InquiryIndex:
    def __init__(self, inquiries: Iterable[Inquiry]) -> None:
        self._by_key: defaultdict[str, list[Inquiry]] = defaultdict(list)
        for inquiry in inquiries:
            for key in inquiry_keys(inquiry):
                self._by_key[key].append(inquiry)

    def candidates(self, mail: Mail) -> list[Inquiry]:
        filed = (self._by_key.get(key, []) for key in mail_keys(mail))
        found = {inquiry.id: inquiry for few in filed if len(few) <= MOST_PER_KEY for inquiry in few}
        return [found[inquiry_id] for inquiry_id in sorted(found)]
