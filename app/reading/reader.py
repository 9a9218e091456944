"""Read one mail against its candidate inquiries: readers propose, checks verify, one place decides."""

from collections.abc import Callable, Sequence

from app.formats.model import Mail
from app.reading.case import TooLarge, prepare
from app.reading.decide import decide, give_up
from app.reading.doubts import Doubt
from app.reading.layouts.layout import Layout, Outline
from app.reading.model import Inquiry, Reading
from app.reading.opinion import Opinion
from app.reading.readers import layout, model, rules, trained
from app.settings import BOOKING_CONFIDENCE


def read(
    mail: Mail,
    candidates: Sequence[Inquiry],
    passed: Callable[[str], None] = lambda stage: None,
    opinion: Opinion | None = None,
    tripped: Callable[[Exception], None] = lambda error: None,
    *,
    answer: model.Answer | None = None,
    layouts: Sequence[Layout] = (),
    earlier: Sequence[Outline] = (),
    threshold: float = BOOKING_CONFIDENCE,
) -> Reading:
    """Never raises: a reply that trips a reader must still reach a person.

    `passed` hears of each stage, and `tripped` of what such a reader raised.
    `answer` is the model's, to the question about this mail and these candidates.
    `layouts` are the forms that have been learned of its sender, and `earlier` its last booked letters.
    """
    try:
        case = prepare(mail, candidates)
        passed("extracted")
        findings = rules.examine(case, opinion)
        guess = trained.propose(case, findings, earlier)
        proposals = [layout.propose(case, layouts, findings, guess) or guess, findings.proposal]
        if findings.proposal.confidence:  # More than their phrases speaks for the rules.
            proposals.reverse()
        if answer:
            proposals.insert(0, model.propose(case, answer))
        passed("matched")
        return decide(case, proposals, threshold)
    except TooLarge:
        return give_up(mail, Doubt.TOO_LARGE)
    except Exception as error:
        tripped(error)
        return give_up(mail, Doubt.UNREADABLE)
