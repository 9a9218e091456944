"""Whether a file is read as several letters, and what their readings come to together."""

from collections.abc import Sequence
from dataclasses import replace

from app.formats.mail.forwards import is_from_the_office
from app.formats.model import Mail
from app.reading.model import ANSWERS_TO_AN_OFFER, NOISE, Attachment, Claim, Decision, Kind, Reading
from app.reading.reader import read
from app.reading.splitting import boundaries
from app.reading.splitting.boundaries import Start

MOST_DEPTH = 3  # Of files within files, such as a scan in a mail in an mbox.
_LONGEST_NOTE = 400  # In characters. A creditor who writes more says something itself.
_SAYS_SOMETHING = (Kind.NO_CLAIM, Kind.HANDED_OVER, *ANSWERS_TO_AN_OFFER)


def starts(mail: Mail) -> list[Start]:
    """None for one letter. The note that brings several is not read again, so it must say nothing."""
    if not (found := boundaries.find(mail)):
        return []
    note = read(replace(mail, subject="", attachments=()), ())
    is_a_cover = len(mail.body.text) <= _LONGEST_NOTE and note.kind not in _SAYS_SOMETHING
    return found if (is_a_cover or is_from_the_office(mail)) and not note.urgent else []


def cover(mail: Mail) -> Reading:
    """What the file itself is, before its letters are read."""
    return Reading(
        subject=mail.subject,
        sender=mail.sender,
        body=mail.body.text.strip(),
        attachments=[Attachment(name=document.name) for document in mail.attachments],
        kind=Kind.UNRELATED,
        decision=Decision.IGNORE,
    )


def combined(file: Reading, letters: Sequence[Reading]) -> Reading:
    """The file is booked only if no letter needs a person. Each letter has its `pages`."""
    decisions = {letter.decision for letter in letters}
    replies = [letter for letter in letters if letter.kind not in NOISE]
    reasons = {reason: None for letter in letters for reason in letter.reasons}
    together = {
        "kind": (replies or letters)[0].kind,
        "decision": next(
            one for one in (Decision.REVIEW, Decision.BOOK, Decision.IGNORE) if one in decisions
        ),
        "urgent": next((letter.urgent for letter in letters if letter.urgent), None),
        "reasons": list(reasons),
        "doubts": list({doubt: None for letter in letters for doubt in letter.doubts}),
        "claims": [_in_the_file(claim, letter) for letter in letters for claim in letter.claims],
        "confidence": min(letter.confidence for letter in letters),
        "letters": list(letters),
    }
    return file.model_copy(update=together)


def _in_the_file(claim: Claim, letter: Reading) -> Claim:
    is_of_one_scan = len(letter.attachments) == 1
    numbers = dict(enumerate(letter.pages, 1)) if is_of_one_scan else {}
    evidence = [
        one.model_copy(update={"page": numbers.get(one.page or 0, one.page)}) for one in claim.evidence
    ]
    return claim.model_copy(update={"kind": letter.kind_of(claim), "evidence": evidence})
