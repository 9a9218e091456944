"""Read one mail against its candidate inquiries: readers propose, checks verify, one place decides."""

from collections.abc import Callable, Sequence

from app.formats.model import Mail
from app.reading.case import TooLarge, prepare
from app.reading.decide import decide, give_up
from app.reading.doubts import Doubt
from app.reading.model import Inquiry, Reading
from app.reading.opinion import Opinion
from app.reading.readers import rules


def read(
    mail: Mail,
    candidates: Sequence[Inquiry],
    passed: Callable[[str], None] = lambda stage: None,
    opinion: Opinion | None = None,
    tripped: Callable[[Exception], None] = lambda error: None,
) -> Reading:
    """Never raises: a reply that trips a reader must still reach a person.

    `passed` hears of each stage, and `tripped` of what such a reader raised.
    """
    try:
        case = prepare(mail, candidates)
        passed("extracted")
        proposal = rules.propose(case, opinion)
        passed("matched")
        return decide(case, proposal)
    except TooLarge:
        return give_up(mail, Doubt.TOO_LARGE)
    except Exception as error:
        tripped(error)
        return give_up(mail, Doubt.UNREADABLE)
