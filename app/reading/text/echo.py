"""Drop the office's own letter where a ticket system repeats it without any mark of quotation.

It is known by what only an adviser would write, and runs from its salutation to its closing.
"""

from collections.abc import Sequence

from app.reading.text.passages import Passage
from app.reading.vocabulary.senses import Cue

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
