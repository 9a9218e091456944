"""Keys under which an inquiry is filed and a mail looks it up. Sharing one makes the inquiry a candidate.

No key is a name or a creditor alone, as those would fetch thousands of rows. The web process imports this.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations, permutations

from app.formats.model import Mail
from app.reading.matching import codes
from app.reading.model import Inquiry
from app.reading.text.words import fold

_PIECE = re.compile(r"[a-z]+|[0-9]+")
_PIECES_IN_A_ROW = re.compile(r"[a-z0-9]+(?:(?: ?[-/._] ?| {1,2}|\n)[a-z0-9]+)*")
_MASKED = re.compile(
    r"(?:[*x•#.]{2}[- ]?|\bend(?:ing|s|et|end|ziffern|nummer|ung)(?: in| with| auf| mit)?:? )(\d[\d -]{2,10})"
)
_NAME_WORD = re.compile(r"[a-z]{2,}")
_SPELT_ALIKE = {"tsch": "ch", "tch": "ch", "sch": "sh", "kh": "ch", "ph": "f", "y": "i", "j": "i", "w": "v"}
_SPELLING = re.compile("|".join(_SPELT_ALIKE))
_SOUNDS_ALIKE = re.compile(r"(?<=[aou])e|(?<=[^cs ])h|(.)(?=\1)")
_NOT_A_NAME = re.compile("dr|prof|mrs?|ms|miss|herr|frau|von|van|der?|geb|nee")
_MAIL_PROVIDERS = re.compile(
    r"(?:gmail|googlemail|outlook|hotmail|live|msn|yahoo|ymail|aol|icloud|me|gmx|web|t-online|freenet|posteo|arcor"
    r"|mailbox|proton|protonmail|bluewin|hispeed|sunrise|aon|a1|chello|btinternet|sky|virginmedia|talktalk|eircom"
    r"|online|comcast|att|verizon|bigpond|service-now|\w*(?:mail|post)\w*)\.(?:com?\.|net\.)?\w+$"
)
# Services that give each customer a subdomain.
_HOSTS = re.compile(
    r"\.(?:zendesk|freshdesk|freshservice|onmicrosoft|helpscoutapp|atlassian|zohodesk|zammad|kayako|happyfox"
    r"|intercom-mail|salesforce|hubspot|teamwork|otrs)\.\w+$"
)
_SECOND_LEVEL = re.compile("com?|org?|gov|gv|ac|nhs|net")
_LOOKALIKES = str.maketrans("oqilzsgb", "00112568")
_MOST_PIECES, _SHORTEST, _LONGEST, _TELLING_DIGITS = 9, 4, 40, 6
_LONGEST_KEY, _MOST_NAMES = 200, 6
_SEARCHED_CHARACTERS = 60_000
TAIL = 4
MOST_PER_KEY = 50
"""A key under which more inquiries are filed tells nothing, and fetches none."""


def inquiry_keys(inquiry: Inquiry) -> set[str]:
    names, party = name_in_order(inquiry.client_name), organisation(inquiry.creditor_email)
    references = reference_forms(inquiry.creditor_reference) | reference_forms(inquiry.client_reference)
    keys = {f"ref:{reference}" for reference in references}
    keys |= {f"ref:{lookalike(form)}" for form in reference_forms(inquiry.creditor_reference)}
    keys |= {name_key(*pair) for pair in combinations(names, 2)}
    if inquiry.message_id:
        keys.add(f"thread:{thread_id(inquiry.message_id)}")
    if code := codes.of(inquiry.message_id):
        keys.add(f"code:{code}")
    if party:
        pairs = (_half_name(*pair) for pair in permutations(names, 2))
        keys |= {f"at:{party}:{word}" for word in (*names, *pairs, tail(inquiry.creditor_reference)) if word}
    return {key[:_LONGEST_KEY] for key in keys}


def mail_keys(mail: Mail) -> set[str]:
    text = fold(f"{own_text(mail)}\n\n{mail.quoted[:_SEARCHED_CHARACTERS]}")
    names, party = name_words(text), organisation(mail.sender)
    keys = {f"thread:{thread_id(one)}" for one in mail.thread_ids}
    keys |= {f"code:{code}" for code in mail_codes(mail)}
    keys |= {f"ref:{reference}" for reference in references_in(text) | scanned_references(mail)}
    pairs = set(neighbours(names))
    keys |= {name_key(one, other) for one, other in pairs}
    if party:
        halves = {_half_name(one, other) for one, other in pairs} | {
            _half_name(two, one) for one, two in pairs
        }
        keys |= {f"at:{party}:{word}" for word in halves.union(names, masked_tails(text))}
    return {key[:_LONGEST_KEY] for key in keys}


def own_text(mail: Mail) -> str:
    """All that the sender wrote or attached."""
    attached = (f"{document.name}\n\n{document.text}" for document in mail.attachments)
    return "\n\n".join((mail.subject, mail.body.text, *attached))[:_SEARCHED_CHARACTERS]


def mail_codes(mail: Mail) -> set[str]:
    """The codes of the letters that it answers. What it quotes may be earlier ones, and so comes last."""
    addressed = "\n".join((*mail.recipients, *mail.thread_ids))
    return codes.found_in(f"{addressed}\n{own_text(mail)}") or codes.found_in(
        mail.quoted[:_SEARCHED_CHARACTERS]
    )


def thread_id(message_id: str) -> str:
    return message_id.strip("<> ").lower()


def organisation(address: str) -> str:
    """The domain, without subdomains. At a mail provider, whose domain is shared, the whole address."""
    address = address.strip().lower()
    domain = address.rpartition("@")[2]
    if _MAIL_PROVIDERS.match(domain):
        return address
    if _HOSTS.search(domain):
        return domain
    labels = domain.split(".")
    has_long_suffix = len(labels) > 2 and _SECOND_LEVEL.fullmatch(labels[-2])
    return ".".join(labels[-3 if has_long_suffix else -2 :])


def compact(reference: str) -> str:
    return "".join(_PIECE.findall(fold(reference)))


def reference_forms(reference: str) -> set[str]:
    """A reference without its spacing and, where they are telling alone, its digits without a prefix."""
    whole = compact(reference)
    digits = whole.lstrip("abcdefghijklmnopqrstuvwxyz").lstrip("0")
    forms = {whole, digits} if len(digits) > _TELLING_DIGITS else {whole}
    return {form for form in forms if len(form) >= _SHORTEST and not form.isalpha()}


def references_in(folded: str) -> set[str]:
    """Every run of letters and digits that could be a reference, however it is spaced."""
    found = set()
    for row in _PIECES_IN_A_ROW.findall(folded):
        pieces = _PIECE.findall(row)
        numbers = [index for index, piece in enumerate(pieces) if piece.isdigit()]
        for start in {start for index in numbers for start in range(max(index - 3, 0), index + 1)}:
            run, words = "", 0
            for piece in pieces[start : start + _MOST_PIECES]:
                run += piece
                words += len(piece) > 4 and piece.isalpha()
                if len(run) > _LONGEST or words > 1:
                    break
                if len(run) >= _SHORTEST and not run.isalpha():
                    found.add(run)
    return found | {run.lstrip("0") for run in found if len(run.lstrip("0")) > _TELLING_DIGITS}


def lookalike(reference: str) -> str:
    """One spelling for the characters that OCR takes for each other."""
    return reference.translate(_LOOKALIKES)


def scanned_text(mail: Mail) -> str:
    cells = (
        cell for one in mail.attachments for page in one.pages for line in page.lines for cell in line.cells
    )
    return "\n\n".join(cell.text for cell in cells if cell.confidence is not None)[:_SEARCHED_CHARACTERS]


def scanned_references(mail: Mail) -> set[str]:
    return set(map(lookalike, references_in(fold(scanned_text(mail)))))


def tail(reference: str) -> str:
    return compact(reference)[-TAIL:]


def masked_tails(folded: str) -> set[str]:
    """The last digits of numbers given as "****1234" or "ending 1234"."""
    return {tail(digits) for digits in _MASKED.findall(folded)}


def name_words(text: str) -> list[str]:
    """Words reduced to what survives transliteration: Müller is Muller, and Schewtschuk is Shevchuk."""
    return list(filter(None, map(_as_it_sounds, _NAME_WORD.findall(fold(text).replace("'", "")))))


@lru_cache(maxsize=8192)
def _as_it_sounds(word: str) -> str:
    if _NOT_A_NAME.fullmatch(word):
        return ""
    return _SOUNDS_ALIKE.sub("", _SPELLING.sub(lambda letters: _SPELT_ALIKE[letters[0]], word))


def name_in_order(name: str) -> list[str]:
    """The words of a name, with the surname last."""
    surname, comma, given = name.partition(",")
    return name_words(f"{given} {surname}" if comma else name)[-_MOST_NAMES:]


def neighbours(words: list[str]) -> Iterator[tuple[str, str]]:
    """Pairs that could be a first and a last name, with or without a middle name between them."""
    yield from zip(words, words[1:], strict=False)  # noqa: RUF007
    yield from zip(words, words[2:], strict=False)


def name_key(one: str, other: str) -> str:
    return f"name:{one} {other}" if one < other else f"name:{other} {one}"


def _half_name(whole: str, other: str) -> str:
    """One name and the start of another, which may be misspelt further on."""
    return f"{whole} {other[:2]}"
