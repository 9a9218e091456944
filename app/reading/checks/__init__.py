"""Facts about a proposal, whichever reader made it. They know no wording, and any of them stops a booking."""

from collections.abc import Iterator

from app.formats.model import Mail
from app.reading.checks import figures, grounds, inquiries
from app.reading.doubts import Doubt
from app.reading.model import NOISE, Kind
from app.reading.proposal import Proposal
from app.reading.text.letter import Letter


def failed(proposal: Proposal, letter: Letter) -> Iterator[Doubt]:
    if proposal.kind in NOISE:
        return
    for claim in proposal.claims:
        yield from grounds.doubts(claim, is_explained=bool(proposal.doubts))
        yield from figures.doubts(claim, letter)
    if proposal.kind is not Kind.BOUNCE:
        yield from inquiries.doubts(proposal)


def unread(mail: Mail) -> Iterator[Doubt]:
    """What could not be read may hold the real answer."""
    for document in (mail.body, *mail.attachments):
        if document.unread and not document.decorative:
            yield Doubt[document.unread.name]
