"""Mail that says nothing about a debt. Ignoring loses a reply for good, so it takes words that say so."""

import re
from collections.abc import Sequence
from itertools import takewhile

from app.formats.model import Mail
from app.reading.doubts import Doubt
from app.reading.model import Inquiry, Kind
from app.reading.readers.rules import figures
from app.reading.readers.rules.cues import Cues
from app.reading.readers.rules.labels import DEBT, PARTS
from app.reading.readers.rules.sections import Section
from app.reading.readers.rules.verdict import Verdict
from app.reading.text.letter import BODY, SUBJECT
from app.reading.text.passages import Passage
from app.reading.vocabulary.senses import Cue, Grammar, Role

_MAIL_SYSTEM = re.compile(r"mailer.?daemon|post.?master|mail delivery|mail administrator", re.I)
_LONGEST_ACKNOWLEDGEMENT = 400  # In words, with signature and small print.
_SIGNATURE = 15  # In words, with the salutation.
_ASKS_OR_REFERS = (Cue.CANNOT_FIND, Cue.REQUEST, Cue.HANDED_OVER, Cue.PORTAL)
_ANSWERS = (Cue.NOTHING_OWED, Cue.SETTLED, Cue.ACCEPTED, Cue.SUBSTANCE, *_ASKS_OR_REFERS)
_OWED = (*DEBT, *PARTS, Role.ARREARS)


def bounce(mail: Mail, whole: Section, cues: Cues) -> Verdict | None:
    said = cues.all(Cue.BOUNCE)
    is_report = mail.report == "delivery-status" or "x-failed-recipients" in mail.headers
    is_from_system = bool(_MAIL_SYSTEM.search(f"{mail.sender} {mail.sender_name}"))
    is_repeated = len(said) > 1 and not whole.figures
    is_said = bool(said) and (
        said[0].document == SUBJECT or mail.headers.get("return-path") == "<>" or is_repeated
    )
    return (
        Verdict(Kind.BOUNCE, cues.first(Cue.BOUNCE), Doubt.BOUNCE)
        if is_report or is_from_system or is_said
        else None
    )


def unrelated(mail: Mail, whole: Section, cues: Cues) -> Verdict | None:
    """For a mail that names no client and no account."""
    said = set(cues.all(Cue.UNRELATED, Cue.MAILING, Cue.SUPPLIES))
    if not said or cues.all(Cue.CASE, Cue.PORTAL):
        return None
    is_bulk = _is_from_a_list(mail) or (Cue.MAILING in cues and len(said) > 1)
    names_someone = any(Grammar.CLIENT in passage.senses for passage in whole.passages)
    # Collectors send by bulk mailers too, and a client's inquiry may not have been imported yet.
    if _states(whole, DEBT) and (names_someone or Cue.OWING in cues):
        return None
    is_plain = is_bulk or len(said) > 2 or (Cue.SUPPLIES in cues and not names_someone)
    may_be_a_reply = _states(whole, _OWED) or cues.all(
        Cue.NOTHING_OWED, Cue.SETTLED, Cue.OWING, *_ASKS_OR_REFERS
    )
    return (
        Verdict(Kind.UNRELATED, cues.first(Cue.UNRELATED, Cue.MAILING, Cue.SUPPLIES))
        if is_plain or not may_be_a_reply
        else None
    )


def auto_reply(mail: Mail, whole: Section, cues: Cues) -> Verdict | None:
    said = cues.all(Cue.AWAY, Cue.ACKNOWLEDGED)
    if mail.report == "disposition-notification":
        return Verdict(Kind.AUTO_REPLY, next(iter(said), None))
    is_automatic = _is_from_a_machine(mail)
    # People also write "we have your letter" before they answer it, so one sign is not enough.
    signs = len(said) + is_automatic + any(passage.document == SUBJECT for passage in said)
    is_brief = (
        sum(len(one.words) for one in whole.passages if one.document == BODY and one not in said) < _SIGNATURE
    )
    signs += is_brief and (Cue.AWAY in cues or (not whole.figures and _is_a_signature(whole, said)))
    if not said or signs < 2 or _says_more(mail, whole, cues, is_automatic):
        return None
    return Verdict(Kind.AUTO_REPLY, said[0])


def _is_a_signature(whole: Section, said: Sequence[Passage]) -> bool:
    """Whether nothing but a greeting and a name stand beside the acknowledgement, which is itself short."""
    body = [passage for passage in whole.passages if passage.document == BODY]
    return all(len(passage.words) <= (10 if passage in said else 3) for passage in body)


def is_marked(mail: Mail) -> bool:
    """Whether its headers call it a report, an automatic reply or a mailing."""
    return bool(mail.report) or _is_from_a_machine(mail) or _is_from_a_list(mail)


def _is_from_a_list(mail: Mail) -> bool:
    return "list-unsubscribe" in mail.headers or "list-id" in mail.headers


def _is_from_a_machine(mail: Mail) -> bool:
    headers = mail.headers
    is_marked = (
        "x-autoreply" in headers or "x-autorespond" in headers or headers.get("precedence") == "auto_reply"
    )
    return is_marked or headers.get("auto-submitted", "no") != "no"


def _says_more(mail: Mail, whole: Section, cues: Cues, is_automatic: bool) -> bool:
    body = [passage for passage in whole.passages if passage.document == BODY]
    refusals = [passage for passage in cues.all(Cue.DECLINED) if Cue.OUR_OFFER in passage.senses]
    harmless = (Role.ASIDE, Role.FUTURE, *((Role.ITEM, Role.INSTALMENT) if is_automatic else ()))
    return (
        Cue.PORTAL in cues
        or any(passage in body for passage in (*cues.all(*_ANSWERS, Cue.OWING), *refusals))
        or any(figure.role not in harmless for figure in whole.figures if figure.passage in body)
        or (not is_automatic and any(map(_is_stray, takewhile(_is_no_closing, body))))
        or any(passage in body and _is_no_routine(passage) for passage in cues.all(Cue.OBSTACLE))
        or any(not document.decorative for document in mail.attachments)
        or (not is_automatic and any("?" in one.words and Cue.HARMLESS not in one.senses for one in body))
        or sum(len(passage.words) for passage in body) > _LONGEST_ACKNOWLEDGEMENT
    )


def _is_no_closing(passage: Passage) -> bool:
    return Cue.CLOSING not in passage.senses


def _is_no_routine(passage: Passage) -> bool:
    return passage.senses.isdisjoint({Cue.AWAY, Cue.ACKNOWLEDGED, Cue.HARMLESS})


def _is_stray(passage: Passage) -> bool:
    """Whether a sentence beside the acknowledgement denies something of a client, or speaks of our offer."""
    denies = Grammar.NEGATION in passage.senses and passage.senses & {Grammar.PERSON, Grammar.TITLE, *DEBT}
    return _is_no_routine(passage) and bool(denies or passage.senses & {Cue.OUR_OFFER, Cue.COUNTER})


def _states(whole: Section, roles: Sequence[Role]) -> bool:
    return any(figure.role in roles for figure in whole.figures)


def may_be_an_answer(dropped: Sequence[Passage], candidates: Sequence[Inquiry]) -> bool:
    """Whether what passed for our letter says something that the office could not have known."""
    stated = {one.value for one in figures.find(dropped) if one.role in (*DEBT, Role.ARREARS)}
    is_news = Cues(dropped).all(Cue.NOTHING_OWED, Cue.SETTLED, Cue.HANDED_OVER, Cue.CANNOT_FIND)
    return bool(is_news or stated - {inquiry.amount for inquiry in candidates})
