"""Fit the reader's models with scikit-learn, which the reader itself does without."""

from array import array
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.ensemble import ExtraTreesRegressor, GradientBoostingClassifier
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from app.reading.readers.trained.models import Linear, Measures, Softmax, Trees

SEED = 0
_LARGEST_WEIGHT = 127


class Text(NamedTuple):
    features: Collection[str]
    wanted: Mapping[str, bool]  # An output that is left out is not known for this row.


class Measured(NamedTuple):
    measures: Measures
    wanted: Mapping[str, bool]


def linear(rows: Sequence[Text], strength: float, most_features: int) -> Linear:
    counts = Counter(feature for row in {id(row): row for row in rows}.values() for feature in row.features)
    features = sorted(feature for feature, count in counts.items() if count > 1)
    columns = {feature: column for column, feature in enumerate(features)}
    known = [sorted(columns[one] for one in row.features if one in columns) for row in rows]
    lengths = list(map(len, known))
    matrix = sparse.csr_matrix(
        (np.ones(sum(lengths)), np.concatenate(known).astype(np.int32), np.cumsum([0, *lengths]))
    )
    biases, weights = {}, []
    for output, chosen, wanted in _outputs(rows):
        scale = _telling(matrix[chosen], wanted)
        learner = LogisticRegression(
            C=strength, solver="liblinear", dual=True, random_state=SEED, max_iter=1000
        )
        learner.fit(matrix[chosen] @ sparse.diags(scale), wanted)
        biases[output] = round(float(learner.intercept_[0]), 3)
        weights.append(learner.coef_[0] * scale)
    table = np.array(weights).T
    kept = np.sort(np.argsort(-np.abs(table).max(axis=1), kind="stable")[:most_features])
    step = round(float(np.quantile(np.abs(table[kept]).max(axis=1), 0.999)) / _LARGEST_WEIGHT, 5)
    whole = np.rint(table[kept] / step).clip(-_LARGEST_WEIGHT, _LARGEST_WEIGHT).astype(np.int8)
    return Linear(biases, [features[row] for row in kept], array("b", whole.tobytes()), step)


def _telling(matrix: Any, wanted: Any) -> Any:
    """How unevenly each feature falls on the two classes. Such features are held back less."""
    yes, no = ((matrix[side] > 0).sum(axis=0).A1 + 1 for side in (wanted, ~wanted))
    return np.sqrt(np.abs(np.log((yes / yes.sum()) / (no / no.sum()))))


def softmax(rows: Sequence[Measured], strength: float) -> Softmax:
    names, scaler = DictVectorizer(sparse=False), StandardScaler()
    matrix = scaler.fit_transform(names.fit_transform([row.measures for row in rows]))
    wanted = [str(max(row.wanted, key=row.wanted.__getitem__)) for row in rows]
    scale = np.maximum(scaler.scale_, 0.3)  # A rare flag must not count for much by being rare.
    learner = LogisticRegression(C=strength, max_iter=1000).fit(matrix * scaler.scale_ / scale, wanted)
    slopes = learner.coef_ / scale
    intercepts = (learner.intercept_ - slopes @ scaler.mean_).round(4).tolist()
    return Softmax(
        dict(zip(map(str, learner.classes_), intercepts, strict=True)),
        dict(zip(names.feature_names_, slopes.T.round(4).tolist(), strict=True)),
    )


def boosted(
    rows: Sequence[Measured], trees: int, rate: float, *, has_rare_outputs: bool = False
) -> dict[str, Trees]:
    """For a rare output the logistic loss takes wild steps. The exponential one gives half the log-odds."""
    names = DictVectorizer(sparse=False)
    matrix, fitted = names.fit_transform([row.measures for row in rows]), {}
    for output, chosen, wanted in _outputs(rows):
        learner = GradientBoostingClassifier(
            loss="exponential" if has_rare_outputs else "log_loss",
            n_estimators=trees,
            max_depth=4,
            learning_rate=rate,
            min_samples_leaf=8,
            subsample=0.7,
            max_features=0.3,
            random_state=SEED,
        ).fit(matrix[chosen], wanted)
        prior, scale = np.log(wanted.sum() / (~wanted).sum()), 2 * rate if has_rare_outputs else rate
        fitted[output] = _laid_out(learner.estimators_[:, 0], names.feature_names_, scale, prior)
    return fitted


def forest(rows: Sequence[Measured], trees: int) -> Trees:
    """Its sum is a share of votes, until it is calibrated."""
    names = DictVectorizer(sparse=False)
    matrix, [(_, _, wanted)] = names.fit_transform([row.measures for row in rows]), _outputs(rows)
    learner = ExtraTreesRegressor(trees, min_samples_leaf=2, max_features=0.4, random_state=SEED)
    return _laid_out(learner.fit(matrix, wanted).estimators_, names.feature_names_, 1 / trees, 0)


def line(rows: Sequence[Measured]) -> Measures:
    """The slopes of a logistic regression for one output. A measure that is always 1 stands for the bias."""
    names = DictVectorizer(sparse=False)
    matrix, [(_, _, wanted)] = names.fit_transform([row.measures for row in rows]), _outputs(rows)
    learner = LogisticRegression(C=10, fit_intercept=False, max_iter=1000).fit(matrix, wanted)
    return dict(zip(names.feature_names_, learner.coef_[0].round(4).tolist(), strict=True))


def calibration(opinions: Sequence[Sequence[float]], wanted: Sequence[bool]) -> list[tuple[float, float]]:
    """For each model a slope and an intercept, with which their sum is log-odds that come true."""
    learner = LogisticRegression(C=100).fit(opinions, wanted)
    return [(float(slope), float(learner.intercept_[0]) / len(opinions[0])) for slope in learner.coef_[0]]


def calibrated(trees: Trees, slope: float, intercept: float) -> Trees:
    numbers = np.where(trees.seconds, trees.numbers, np.multiply(trees.numbers, slope)).round(5)
    numbers[0] += intercept
    return replace(trees, numbers=array("f", numbers))


def _laid_out(learned: Sequence[Any], names: list[str], scale: float, bias: float) -> Trees:
    """The bias is a first tree of one leaf."""
    laid = Trees(names, array("I", [0]), array("H", [0]), array("f", [bias]), array("I", [0]))
    for tree in (one.tree_ for one in learned):
        root, is_leaf = len(laid.asks), tree.children_left < 0
        laid.roots.append(root)
        laid.asks.extend(np.where(is_leaf, 0, tree.feature))
        laid.numbers.extend(np.where(is_leaf, tree.value[:, 0, 0] * scale, tree.threshold).round(5))
        laid.seconds.extend(np.where(is_leaf, 0, root + tree.children_right))
    return laid


def _outputs(rows: Sequence[Text] | Sequence[Measured]) -> list[tuple[str, list[int], Any]]:
    """Each with the rows for which it is known, and what they want."""
    outputs = []
    for output in sorted({output for row in rows for output in row.wanted}):
        chosen = [at for at, row in enumerate(rows) if output in row.wanted]
        outputs.append((str(output), chosen, np.array([rows[at].wanted[output] for at in chosen])))
    return outputs
