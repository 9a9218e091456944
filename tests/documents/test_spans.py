from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from app.documents.merging import Finding, duplicates
from app.documents.quotes import Finder
from app.documents.splitting import Span, spans


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.text("ab .\n", max_size=300), max_size=8), st.integers(40, 200))
def test_spans_hold_every_word_and_keep_to_their_size(pieces, size):
    found = list(spans(pieces, size))

    covered = {place for span in found for place in range(*span)}
    assert all(place in covered for place, letter in enumerate("".join(pieces)) if not letter.isspace())
    assert all(0 < span.stop - span.start <= size for span in found)


def test_spans_overlap_and_end_with_a_paragraph():
    text = "One line. And more\nof it.\n\n" * 200

    for one, following in pairwise(spans([text], 600)):
        assert text[: one.stop].endswith("\n\n")
        assert one.stop - following.start >= 60


def test_a_quote_may_differ_in_its_typography_but_not_in_its_figures():
    text = "Die „Haupt-\nforderung“  beträgt 1250 €, zahlbar ﬁx."

    assert Finder(text).find('die "Hauptforderung" beträgt … fix.') == (0, len(text))
    assert [Finder(text).find(quote) for quote in ("beträgt 125", "250 €", "beträgt 12.50", " ", "...")] == [
        None
    ] * 5


def test_words_that_stand_twice_are_found_at_each_place():
    finder = Finder("fee 5, fee 5")

    assert [finder.find("fee 5"), finder.find("fee 5")] == [(0, 5), (7, 12)]


def merged(first, second):
    ours, theirs = (
        [Finding(base + n, part, Span(at, at + 10), data, True) for n, (at, data) in enumerate(found)]
        for base, part, found in ((0, Span(0, 200), first), (10, Span(100, 300), second))
    )
    return sorted(dropped.id for dropped, _ in duplicates(ours, theirs))


def test_true_repeats_stay_inside_an_overlap_and_outside_it():
    fee = {"fee": 5}

    assert merged([(20, fee), (110, fee), (180, fee)], [(110, fee), (180, fee), (250, fee)]) == [2, 10]


def test_of_a_record_that_was_cut_short_the_fuller_one_stays():
    assert merged([(110, {"who": "A"})], [(110, {"who": "a", "fee": 5})]) == [0]


def test_two_records_in_one_line_stay_two():
    one, other = {"who": "A", "fee": 5}, {"who": "B", "fee": 5}

    assert merged([(110, one)], [(110, other), (110, one)]) == [11]
