"""Read one mail against its candidate inquiries: readers propose, checks verify, one place decides."""

from collections.abc import Callable, Sequence

from app.formats.model import Mail
from app.reading.case import TooLarge, prepare
from app.reading.decide import decide, give_up
from app.reading.doubts import Doubt
from app.reading.model import Inquiry, Reading
from app.reading.opinion import Opinion
from app.reading.readers import model, rules


def read(
    mail: Mail,
    candidates: Sequence[Inquiry],
    passed: Callable[[str], None] = lambda stage: None,
    opinion: Opinion | None = None,
    tripped: Callable[[Exception], None] = lambda error: None,
    *,
    answer: model.Answer | None = None,
) -> Reading:
    """Never raises: a reply that trips a reader must still reach a person.

    `passed` hears of each stage, and `tripped` of what such a reader raised.
    `answer` is the model's, to the question about this mail and these candidates.
    """
    try:
        case = prepare(mail, candidates)
        passed("extracted")
        proposals = [model.propose(case, answer)] if answer else []
        proposals.append(rules.propose(case, opinion))
        passed("matched")
        return decide(case, proposals)
    except TooLarge:
        return give_up(mail, Doubt.TOO_LARGE)
    except Exception as error:
        tripped(error)
        return give_up(mail, Doubt.UNREADABLE)
