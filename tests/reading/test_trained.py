"""The shipped weights, and the threshold that they are held to."""

import subprocess
import sys

import pytest

from app.cli import scoring
from app.cli.scoring import Outcome
from app.reading.reader import read
from app.reading.readers.trained.drafting import Choosers
from app.reading.readers.trained.scored import WordModels
from app.reading.readers.trained.steps import StepWording
from app.reading.readers.trained.weights import Weights
from tests.reading.letters import booked, reply
from training import learners, opening, writers
from training.learners import Measured, Text

BALANCE = "The total balance outstanding is £750.00."


def test_the_shipped_weights_are_no_worse_on_the_test_writers():
    """The margins are a mail or three, for another Tesseract. Do not look the misses up."""
    opened = [one for writer in writers.TEST for one in opening.of_writer(writer)]

    score = scoring.score(
        [one.sample.label for one in opened], (read(one.mail, one.candidates) for one in opened), 0
    )

    count = score.outcomes
    figures = {
        "wrong": count[Outcome.WRONG_BOOKING] / (count[Outcome.WRONG_BOOKING] + count[Outcome.BOOKED]),
        "booked": score.share,
        "best": score.proposals_right / score.bookable,
        "lost": count[Outcome.LOST_REPLY],
        "noise": count[Outcome.NOISE_IN_REVIEW] / (count[Outcome.NOISE_IN_REVIEW] + count[Outcome.IGNORED]),
    }
    assert figures["wrong"] <= 0.011 and figures["lost"] == 0 and figures["noise"] <= 0.18, figures
    assert figures["booked"] >= 0.83 and figures["best"] >= 0.955, figures


def test_the_threshold_decides_and_the_proposal_stays():
    sure, held = reply(BALANCE), reply(BALANCE, threshold=1)

    assert (booked(sure), sure.read_by) == ({"A": "750.00"}, "trained")
    assert (held.doubts, held.passes_checks) == (["low_confidence"], True)
    assert (held.confidence, held.claims) == (sure.confidence, sure.claims)


def test_no_threshold_overrules_a_check_or_ignores_more():
    assert reply(BALANCE, [], threshold=0).decision == "review"
    assert reply("Noted, see you in May.", threshold=0).decision == "review"


@pytest.mark.parametrize(
    ("sentence", "doubt"),
    [
        ("This is only an estimate until the meter has been read.", "estimate"),
        ("Our solicitors' costs are not included and will be billed separately.", "total_incomplete"),
        ("Der Betrag ist vorläufig und beruht auf einer Schätzung.", "estimate"),
    ],
)
def test_the_sentence_that_stops_a_booking_is_the_reason(sentence, doubt):
    reading = reply(f"{BALANCE} {sentence} Kind regards.")

    assert reading.doubts == [doubt]
    assert [one.quote for one in reading.claims[0].evidence if one.field == "stop"] == [sentence]


def test_several_lines_make_one_part():
    lines = "Hauptforderung   600,00 €\nZinsen   20,00 €\nInkassokosten   94,00 €\nGerichtskosten   36,00 €"

    [claim] = reply(f"{lines}\nGesamtforderung   750,00 €").claims

    assert (claim.principal, claim.interest, claim.costs) == (600, 20, 130)


def test_reading_loads_no_library_of_the_training():
    program = (
        "import sys; from tests.reading.letters import reply; reply('£1.00');"
        "print(*{'numpy', 'scipy', 'sklearn'} & set(sys.modules))"
    )

    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == ""


def test_fitted_models_tell_their_classes_apart_and_are_read_back(tmp_path):
    texts = [
        Text({"owes", f"word{n % 7}"} if n % 2 else {"paid", f"word{n % 7}"}, {"debt": n % 2 == 1})
        for n in range(60)
    ]
    rows = [
        Measured({"size": n, "noise": n % 7}, {"large": n >= 30, "middling": 20 <= n < 30, "small": n < 20})
        for n in range(60)
    ]
    words, softmax, trees = (
        learners.linear(texts, 1, 100),
        learners.softmax(rows, 1),
        learners.boosted(rows, 30, 0.3),
    )

    assert words({"owes"})["debt"] > 1 > -1 > words({"paid", "unseen"})["debt"]
    assert softmax({"size": 55})["large"] > 1 > -1 > softmax({"size": 5})["large"]
    assert trees["large"]({"size": 55}) > 1 > -1 > trees["large"]({"size": 5})

    weights = Weights(
        WordModels(words, words, words),
        Choosers(softmax, trees, trees["large"]),
        [trees["small"]],
        StepWording(words, words),
        {"size": 0.5},
    )
    weights.save(tmp_path / "weights")
    assert Weights.load(tmp_path / "weights") == weights
