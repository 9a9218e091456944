"""Book, review or ignore: the one place that decides, from the proposals and the checks."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from app.formats.model import Mail
from app.reading import checks, claims
from app.reading.case import Case
from app.reading.checks import figures
from app.reading.doubts import Doubt
from app.reading.model import NOISE, Attachment, Decision, Kind, OtherProposal, Reading
from app.reading.proposal import Proposal

_SHOWN_CANDIDATES = 5


class _Checked(NamedTuple):
    proposal: Proposal
    doubts: list[Doubt]

    @property
    def books(self) -> bool:
        return not self.doubts and self.proposal.kind not in NOISE


def decide(case: Case, proposals: Sequence[Proposal]) -> Reading:
    """The best reader's proposal comes first. Another's confusion is no objection, but its booking is."""
    best, *others = (_Checked(one, [*one.doubts, *checks.failed(one, case.letter)]) for one in proposals)
    rivals = [one for one in others if one.books and not (best.books and _entries(one) == _entries(best))]
    doubts = [
        *(() if best.proposal.kind is Kind.BOUNCE else checks.unread(case.mail)),
        *best.doubts,
        *(doubt for other in others for doubt in _vetoes(case, best, other)),
        *([Doubt.MODEL_DISAGREES] if rivals else []),
    ]
    if rivals and Doubt.NOT_IN_THE_MAIL in best.doubts:
        best, rivals = rivals[0], []
    reading = _reading(case.mail, best.proposal.kind, doubts)
    return _filled_in(reading, case, best.proposal, [one.proposal for one in rivals])


def _entries(checked: _Checked) -> set[tuple[object, ...]]:
    """What the ledger would get."""
    return {
        (
            claim.inquiry and claim.inquiry.id,
            claim.kind,
            claim.total.value if claim.total and claim.total.value else None,
        )
        for claim in checked.proposal.claims
    }


def _vetoes(case: Case, best: _Checked, other: _Checked) -> Iterator[Doubt]:
    """What the best reader cannot just pass over, or cannot settle alone."""
    proposal = best.proposal
    if Doubt.INSTRUCTION in other.doubts:
        yield Doubt.INSTRUCTION
    if (
        Doubt.PARTS_DO_NOT_ADD_UP in other.doubts
        and best.books
        and not _shows_the_sum(proposal, other.proposal)
    ):
        yield Doubt.PARTS_DO_NOT_ADD_UP
    if not other.books:  # These need a second reader's word.
        if not proposal.saw_all:
            yield Doubt.MODEL_SAW_A_PART
        if any(figures.is_far_below(claim, case.letter) for claim in proposal.claims):
            yield Doubt.FAR_FROM_KNOWN
    if proposal.kind in NOISE and other.doubts and _may_be_a_reply(case, proposal):
        yield from other.doubts


def _shows_the_sum(proposal: Proposal, other: Proposal) -> bool:
    """Whether the parts add up after all, and with no instalment or offer to fill the gap."""
    statements = [claim for claim in proposal.claims if claim.kind is Kind.CLAIM_STATEMENT]
    return all(
        figures.adds_up(claim) and not figures.fills_a_gap(claim, other.demands) for claim in statements
    )


def _may_be_a_reply(case: Case, noise: Proposal) -> bool:
    """Ignoring loses a reply for good, so one reader's word does only for a stranger or a bare note."""
    if not any(fit.is_enough for fit in noise.match.fits):
        return False
    has_more = any(one.currency for one in case.letter.amounts) or any(
        not one.decorative for one in case.mail.attachments
    )
    return has_more or noise.kind is Kind.UNRELATED


def _filled_in(reading: Reading, case: Case, proposal: Proposal, rivals: Sequence[Proposal]) -> Reading:
    reading.read_by = proposal.read_by
    reading.claims = [claims.written_out(one, case.letter, case.sent) for one in proposal.claims]
    if proposal.stopped_at and reading.claims:
        reading.claims[0].evidence.append(proposal.stopped_at.evidence("stop"))
    reading.candidates = [fit.as_candidate() for fit in proposal.match.fits[:_SHOWN_CANDIDATES]]
    reading.references = list(proposal.match.references)
    reading.other_proposals = [
        OtherProposal(
            read_by=one.read_by,
            kind=one.kind,
            totals=[claim.total.value for claim in one.claims if claim.total],
        )
        for one in rivals
    ]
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
