"""Train the reader, write its weights into `app/`, and print the curve for the tuning writers.

python -m training.train
"""

from collections.abc import Sequence

from app.reading.readers.trained.weights import SHIPPED
from training import fitting, opening, report, writers
from training.lessons import Lesson
from training.opening import Opened


def train(opened: Sequence[Opened]) -> None:
    weights, readings = fitting.fit([Lesson(*one) for one in opened], say=print)
    weights.save(SHIPPED)
    tuning = [at for at, one in enumerate(opened) if one.writer in writers.TUNING]
    report.show([opened[at].sample.label for at in tuning], [readings[at] for at in tuning])


if __name__ == "__main__":
    print("Printing and opening the mail")
    train(opening.of_writers([*writers.TUNING, *writers.TRAINING, *writers.STEPS]))
