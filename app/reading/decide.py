"""Book, review or ignore: the one place that decides, from the proposals, the checks and one threshold."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from typing import NamedTuple

from app.formats.model import Mail
from app.reading import acceptances, checks, claims, urgency
from app.reading.case import Case
from app.reading.checks import figures, invoices
from app.reading.doubts import Doubt
from app.reading.model import BOOKABLE, NOISE, Attachment, Decision, Kind, OtherProposal, ReadBy, Reading
from app.reading.proposal import Proposal
from app.reading.text.letter import BODY

_SHOWN_CANDIDATES = 5
_IGNORING = 0.85  # A reply that is ignored is lost, so no setting lowers this.
_RIVAL = 0.9  # From this confidence on, another reader's proposal is an objection.


class _Checked(NamedTuple):
    proposal: Proposal
    doubts: list[Doubt]

    @property
    def is_bookable(self) -> bool:
        return not self.doubts and self.proposal.kind not in NOISE

    def agrees_with(self, other: "_Checked") -> bool:
        return self.is_bookable and other.is_bookable and self.proposal.entries == other.proposal.entries


def decide(case: Case, proposals: Sequence[Proposal], threshold: float) -> Reading:
    """The best reader's proposal comes first. Another's confusion is no objection, but its booking is."""
    proposals = acceptances.compared(proposals, case)
    best, *others = (_Checked(one, [*one.doubts, *checks.failed(one, case.letter)]) for one in proposals)
    sure = (one for one in others if one.is_bookable and one.proposal.confidence >= _RIVAL)
    rivals = [one for one in sure if not one.agrees_with(best)]
    # To miss a legal step is far worse than a false alarm, so one reader's word is enough.
    step = next((one.step for one in proposals if one.step), None)
    doubts = [
        *([Doubt.LEGAL_STEP] if step else []),
        *(() if best.proposal.kind is Kind.BOUNCE else checks.unread(case.mail)),
        *best.doubts,
        *invoices.doubts(best.proposal, case.mail),
        *(doubt for other in others for doubt in _vetoes(case, best, other)),
        *(() if any(one.agrees_with(best) for one in others) else _unconfirmed(case, best.proposal)),
        *([Doubt.MODEL_DISAGREES] if rivals else []),
    ]
    if rivals and Doubt.NOT_IN_THE_MAIL in best.doubts:
        best, rivals = rivals[0], []
    proposal = replace(best.proposal, stopped_at=step.sentence) if step else best.proposal
    kind = Kind.QUESTION if step and proposal.kind in NOISE else proposal.kind
    reading = _reading(case.mail, kind, [*doubts, *_unsure(proposal, threshold, doubts)])
    reading.passes_checks = not doubts and proposal.kind in BOOKABLE
    reading.urgent = step and urgency.written_out(step, case)
    return _filled_in(reading, case, proposal, [one.proposal for one in rivals])


def _unsure(proposal: Proposal, threshold: float, doubts: Sequence[Doubt]) -> Sequence[Doubt]:
    if proposal.confidence >= (_IGNORING if proposal.kind in NOISE else threshold):
        return ()
    return proposal.suspicions or (() if doubts else [Doubt.LOW_CONFIDENCE])


def _vetoes(case: Case, best: _Checked, other: _Checked) -> Iterator[Doubt]:
    """What the best reader cannot just pass over."""
    proposal = best.proposal
    if Doubt.INSTRUCTION in other.doubts:
        yield Doubt.INSTRUCTION
    if (
        Doubt.PARTS_DO_NOT_ADD_UP in other.doubts
        and best.is_bookable
        and not _shows_the_sum(proposal, other.proposal)
    ):
        yield Doubt.PARTS_DO_NOT_ADD_UP
    if proposal.kind in NOISE and other.is_bookable and other.proposal.confidence < _RIVAL:
        yield Doubt.UNCLEAR_KIND
    elif proposal.kind in NOISE and other.doubts and _may_be_a_reply(case, proposal):
        yield from other.doubts


def _unconfirmed(case: Case, proposal: Proposal) -> Iterator[Doubt]:
    """What one reader cannot settle alone."""
    if not proposal.saw_all:
        yield Doubt.MODEL_SAW_A_PART
    if any(figures.is_far_below(claim, case.letter) for claim in proposal.claims):
        yield Doubt.FAR_FROM_KNOWN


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
    # The trained reader has weighed the amounts, and has been measured on mail that only looks like noise.
    has_amounts = noise.read_by is not ReadBy.TRAINED and any(one.currency for one in case.letter.amounts)
    has_attachments = any(not one.decorative for one in case.mail.attachments)
    return has_amounts or has_attachments or noise.kind is Kind.UNRELATED


def _filled_in(reading: Reading, case: Case, proposal: Proposal, rivals: Sequence[Proposal]) -> Reading:
    reading.read_by, reading.confidence = proposal.read_by, round(proposal.confidence, 3)
    reading.layout_id, reading.dated = proposal.layout_id, _dated(case, proposal)
    reading.claims = [claims.written_out(one, case.letter, case.sent) for one in proposal.claims]
    if proposal.stopped_at and reading.claims and reading.doubts:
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


def _dated(case: Case, proposal: Proposal) -> date | None:
    """The newest document that states a total decides, and the body of a mail is as new as the mail."""
    totals = (claim.total for claim in proposal.claims if claim.total)
    stating = {one.sentence.document for total in totals for one in case.letter.sightings(total)}
    stating = stating or {
        claim.said_in.document for claim in proposal.claims if claim.said_in and proposal.kind in BOOKABLE
    }
    days = [day for at, day in case.dates.items() if at in stating]
    if BODY in stating and case.sent:
        return next((day for day in days if day == case.written), None)
    return max(days if stating else case.dates.values(), default=None)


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
