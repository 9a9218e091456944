import json

import pytest

from app.cli import scoring
from app.errors import BadInput
from app.reading.model import Reading

CLAIM = {"inquiry_id": "Q-1", "total": "1250.40", "currency": "EUR"}
BOOK = {"file": "mail/a.eml", "kind": "claim_statement", "decision": "book", "claims": [CLAIM]}
REVIEW, IGNORE = BOOK | {"decision": "review"}, BOOK | {"decision": "ignore"}


def claiming(kind="claim_statement", **changes):
    return BOOK | {"kind": kind, "claims": [CLAIM | changes]}


@pytest.mark.parametrize(
    ("label", "reading", "outcome", "passes"),
    [
        (BOOK, claiming(total="1250.4"), "booked", True),
        (claiming("no_claim", total="0"), claiming("no_claim", total="0", currency=None), "booked", True),
        (claiming("settlement_accepted", total=None), claiming("settlement_accepted"), "booked", True),
        (claiming(costs="5"), BOOK, "booked", True),
        (claiming(costs="5"), claiming(costs="6"), "booked", False),
        (BOOK, claiming(total="1250.41"), "wrong_booking", False),
        (BOOK, claiming(currency="CHF"), "wrong_booking", False),
        (BOOK, claiming(inquiry_id="Q-2"), "wrong_booking", False),
        (BOOK, claiming("no_claim"), "wrong_booking", False),
        (REVIEW, BOOK, "wrong_booking", False),
        (REVIEW, IGNORE, "lost_reply", False),
        (BOOK, REVIEW, "held_back", True),
        (REVIEW, REVIEW, "reviewed", True),
        (IGNORE, IGNORE, "ignored", True),
        (IGNORE, REVIEW, "noise_in_review", False),
    ],
)
def test_each_reading_has_one_outcome(label, reading, outcome, passes):
    score = scoring.score([scoring.Label(**label)], [Reading(**reading)], least=0)
    assert (score.outcomes[outcome], not score.failures) == (1, passes)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{oops", "Invalid JSON"),
        (json.dumps(BOOK | {"kind": "letter"}), "kind"),
        (json.dumps(BOOK | {"claims": []}), "needs claims"),
        (json.dumps(BOOK | {"file": "mail/z.eml"}), "not there"),
        (json.dumps(BOOK | {"file": "mail/b.eml"}), "label already"),
        (json.dumps(claiming(inquiry_id="Q-9")), "not in the list"),
    ],
)
def test_a_malformed_label_names_its_line(folder, line, cause):
    (path := folder / "labels.jsonl").write_text(f"{json.dumps(REVIEW | {'file': 'mail/b.eml'})}\n\n{line}")
    with pytest.raises(BadInput, match=f"line 3: .*{cause}"):
        scoring.load_labels(path, {"Q-1"})


def test_too_small_a_share_fails_and_each_miss_says_why(sortroom, folder):
    labels = [BOOK, BOOK | {"file": "mail/b.eml", "why": "A renumbered account."}]
    (folder / "labels.jsonl").write_text("\n".join(map(json.dumps, labels)))

    failed, passed = sortroom("eval", "."), sortroom("eval", ".", "--least", "0.5", "--json")

    assert (failed.returncode, passed.returncode, json.loads(passed.stdout)["share"]) == (1, 0, 0.5)
    for part in ("mail/b.eml: held back", "A renumbered account.", "another account", "less than 90%"):
        assert part in failed.stdout


def test_the_threshold_is_the_one_that_is_set_and_the_curve_shows_the_others(sortroom, folder):
    (folder / "labels.jsonl").write_text(json.dumps(BOOK))
    (folder / ".env").write_text("BOOKING_CONFIDENCE=1")

    score = json.loads(sortroom("eval", ".", "--json").stdout)

    assert (score["outcomes"]["held_back"], score["proposals_right"]) == (1, 1)
    assert score["curve"][0] == {"threshold": 0.5, "booked": 1, "wrong": 0}
