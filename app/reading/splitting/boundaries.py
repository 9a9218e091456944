"""Where each letter of a file begins. A statement and its enclosures stay together."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from app.formats.cutting import Leaf, leaves_of
from app.formats.mail.forwards import is_from_the_office
from app.formats.mail.quoting import states_an_amount
from app.formats.model import Mail, Unread
from app.reading.splitting import signs
from app.reading.splitting.signs import Signs

_ENOUGH, _ENOUGH_FROM_A_CREDITOR = 3, 6
_OLDER_DAYS = 7


class Start(NamedTuple):
    page: int  # Counted through the whole file, from 1.
    is_stray: bool = False  # Nothing shows that it begins a letter, or that it belongs to the one before.


def find(mail: Mail) -> list[Start]:
    """None for a single letter. A mail that states an amount itself is one, with all that it encloses."""
    leaves = leaves_of(mail)
    if len(leaves) < 2 or mail.body.unread or mail.report or states_an_amount(mail.body.text):
        return []
    is_post = is_from_the_office(mail)
    starts = list(_starts(leaves, is_post))
    legible = [one for one in starts if not (one.is_stray and leaves[one.page - 1].page.unread)]
    return starts if len(legible) > 1 else []


def _starts(leaves: Sequence[Leaf], is_post: bool) -> Iterator[Start]:
    """A creditor's mail is mostly one reply, so there it takes more, and a page may go unexplained."""
    pages = [signs.of(leaf.page) for leaf in leaves]
    blanks = [number for number, page in enumerate(pages, 1) if page.is_blank]
    is_duplex = len(blanks) > 1 and all(number % 2 == 0 for number in blanks)
    enough = _ENOUGH if is_post else _ENOUGH_FROM_A_CREDITOR
    letter: list[Signs] = []
    start: Start | None
    is_over = False
    for number, (leaf, page) in enumerate(zip(leaves, pages, strict=True), 1):
        if page.is_blank or page.is_separator:
            is_over |= page.is_separator
            continue
        is_a_mail = leaf.page.unread is Unread.SEVERAL_MAILS
        is_a_back = is_duplex and number % 2 == 0
        if not letter or is_over or is_a_mail:
            start = Start(number if letter else 1)
        elif _score(page, letter) + leaf.is_first - 4 * is_a_back >= enough:
            is_a_cut = is_post or (not leaf.is_attached_by_itself and _is_another_case(page, letter))
            start = Start(number) if is_a_cut else None
        else:
            is_stray = is_post and not is_a_back and not _is_explained(page, letter)
            start = Start(number, is_stray=True) if is_stray else None
        letter, is_over = [page] if start else [*letter, page], is_a_mail
        if start:
            yield start


def _score(page: Signs, letter: Sequence[Signs]) -> float:
    """How much speaks for a new letter."""
    first, last = letter[0], letter[-1]
    same_case, same_person = _shares_a_reference(page, letter), _shares_a_person(page, letter)
    is_announced = any(one.announces_enclosures for one in letter)
    is_older = bool(page.dated and first.dated and (first.dated - page.dated).days > _OLDER_DAYS)
    is_anothers = page.letterhead and not _shares_the_letterhead(page, letter)
    is_like_an_enclosure = page.is_like_an_enclosure and not page.has_salutation
    ends_the_same_letter = page.last_line == last.last_line or (page.has_closing and _is_unfinished(letter))
    is_whole_letter = bool(page.dated and page.has_salutation)
    is_a_later_letter = is_whole_letter and same_case and page.dated != first.dated  # Such as a reminder.
    weights = (
        (2, page.dated),
        (2, page.has_salutation),
        (1, page.has_address),
        (1, page.number == 1),
        (1, is_anothers),
        (1, is_anothers and page.references and not same_case and not same_person),
        (2, page.references and not same_case),
        (2, page.surnames and not same_person),
        (1, last.count and last.number == last.count),
        (-8, page.number and page.number > 1),
        (-4, last.number and last.count and last.number < last.count),
        (-4, page.begins_mid_sentence),
        (-2, last.goes_on),
        (-3, ends_the_same_letter and not (page.has_salutation or page.dated)),
        (-3, page.is_marked_as_a_copy),
        (-2, page.is_a_form),
        (-1, is_like_an_enclosure),
        (-1, is_like_an_enclosure and page.dated == first.dated and not is_anothers),
        (-2, is_older and not (page.has_salutation or page.references or page.surnames)),
        (-3, same_case and not is_a_later_letter),
        (-1, same_person),
        (
            -5,
            _shares_an_amount(page, letter) and (same_person or not page.surnames) and not is_a_later_letter,
        ),
        (-4, is_announced and (same_case or (same_person and (is_older or not is_whole_letter)))),
        (-2, is_announced and is_older and not (page.surnames and not same_person)),
    )
    return sum(weight for weight, holds in weights if holds)


def _is_explained(page: Signs, letter: Sequence[Signs]) -> bool:
    last = letter[-1]
    is_foreseen = last.goes_on or bool(last.number and last.count and last.number < last.count)
    if not page.words or is_foreseen:
        return is_foreseen
    if page.surnames and not _shares_a_person(page, letter) and not _shares_a_reference(page, letter):
        return (page.number or 0) > 1 or page.begins_mid_sentence
    return bool(
        (page.number or 0) > 1
        or _is_unfinished(letter)
        or page.is_like_an_enclosure
        or page.is_a_form
        or page.last_line == last.last_line
        or any(one.announces_enclosures for one in letter)
        or _shares_a_reference(page, letter)
        or _shares_a_person(page, letter)
        or _shares_an_amount(page, letter)
        or _shares_the_letterhead(page, letter)
        or (letter[0].letterhead and letter[0].letterhead <= page.words)
    )


def _is_another_case(page: Signs, letter: Sequence[Signs]) -> bool:
    is_addressed = page.has_salutation or bool(page.surnames)
    is_about_one = is_addressed and any(one.references or one.surnames for one in letter)
    return is_about_one and not _shares_a_reference(page, letter) and not _shares_a_person(page, letter)


def _is_unfinished(letter: Sequence[Signs]) -> bool:
    return any(one.has_salutation for one in letter) and not any(one.has_closing for one in letter)


def _shares_a_reference(page: Signs, letter: Sequence[Signs]) -> bool:
    return any(reference in one.compacted for reference in page.references for one in letter) or any(
        reference in page.compacted for reference in letter[0].references
    )


def _shares_a_person(page: Signs, letter: Sequence[Signs]) -> bool:
    if page.surnames:
        return all(any(name in one.words for one in letter) for name in page.surnames)
    return not page.words.isdisjoint(letter[0].surnames)


def _shares_an_amount(page: Signs, letter: Sequence[Signs]) -> bool:
    return any(page.amounts & one.amounts for one in letter)


def _shares_the_letterhead(page: Signs, letter: Sequence[Signs]) -> bool:
    return bool(page.letterhead) and any(page.letterhead <= one.words for one in letter)
