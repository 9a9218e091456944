"""Book, review or ignore: the one place that decides, from the proposals and the checks."""

from collections.abc import Iterable

from app.formats.model import Mail
from app.reading import checks, claims
from app.reading.case import Case
from app.reading.doubts import Doubt
from app.reading.model import NOISE, Attachment, Decision, Kind, Reading
from app.reading.proposal import Proposal

_SHOWN_CANDIDATES = 5


def decide(case: Case, proposal: Proposal) -> Reading:
    mail, match = case.mail, proposal.match
    unread = () if proposal.kind is Kind.BOUNCE else checks.unread(mail)
    reading = _reading(
        mail, proposal.kind, (*unread, *proposal.doubts, *checks.failed(proposal, case.letter))
    )
    reading.claims = [claims.written_out(one, case.letter, case.sent) for one in proposal.claims]
    reading.candidates = [fit.as_candidate() for fit in match.fits[:_SHOWN_CANDIDATES]]
    reading.references = list(match.references)
    return reading


def give_up(mail: Mail, doubt: Doubt) -> Reading:
    return _reading(mail, Kind.QUESTION, [doubt])


def _reading(mail: Mail, kind: Kind, doubts: Iterable[Doubt]) -> Reading:
    doubts = list(dict.fromkeys(doubts))
    return Reading(
        subject=mail.subject,
        sender=mail.sender,
        body=mail.body.text.strip(),
        attachments=[Attachment(name=document.name) for document in mail.attachments],
        kind=kind,
        decision=Decision.REVIEW if doubts else Decision.IGNORE if kind in NOISE else Decision.BOOK,
        reasons=[doubt.value for doubt in doubts],
        doubts=[doubt.code for doubt in doubts],
    )
