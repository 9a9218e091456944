"""Drop the office's own letter where a ticket system repeats it without any mark of quotation.

It is known by what only an adviser would write, and runs from its salutation to its closing.
"""

from collections.abc import Sequence

from app.reading.model import Inquiry
from app.reading.readers.rules import figures
from app.reading.readers.rules.cues import Cues
from app.reading.readers.rules.labels import DEBT
from app.reading.text.passages import Passage
from app.reading.vocabulary.senses import Cue, Role

_REACH = 12  # In passages.


def our_letter(passages: Sequence[Passage]) -> slice:
    ours = [index for index, passage in enumerate(passages) if Cue.OUR_LETTER in passage.senses]
    if not ours:
        return slice(0)
    earlier = range(ours[0], max(ours[0] - _REACH, 0), -1)
    start = next((index for index in earlier if Cue.OPENING in passages[index].senses), None)
    if start is None or not any(len(passage.words) > 5 for passage in passages[:start]):
        return slice(0)  # The salutation is the sender's own.
    later = range(ours[-1], min(ours[-1] + _REACH, len(passages)))
    end = next((index for index in later if Cue.CLOSING in passages[index].senses), ours[-1])
    return slice(start, end + 1)


def may_be_an_answer(dropped: Sequence[Passage], candidates: Sequence[Inquiry]) -> bool:
    """Whether what passed for our letter says something that the office could not have known."""
    stated = {one.value for one in figures.find(dropped) if one.role in (*DEBT, Role.ARREARS)}
    is_news = Cues(dropped).all(Cue.NOTHING_OWED, Cue.SETTLED, Cue.HANDED_OVER, Cue.CANNOT_FIND)
    return bool(is_news or stated - {inquiry.amount for inquiry in candidates})
