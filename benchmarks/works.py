"""The rows of the benchmark: what we fit, who the rivals are, the ratio to reach, and how answers are compared."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

import featsift as fs
from benchmarks.workloads import NAMES, SHAPES
from featsift.measures.information import Information
from featsift.table.encode import encode

PICKS = 50
WEKAS = ("weka-3.9", "weka-3.6")


def close(tolerance):
    def compare(ours, theirs):
        if len(ours) != len(theirs):
            return False, f"{len(ours)} values against {len(theirs)}"
        difference = np.abs(ours - theirs).max(initial=0)
        return difference <= tolerance, f"within {difference:.0e}" if difference else "equal"

    return compare


def same_picks(ours, theirs):
    """Each answer is the picks, then their scores. Two searches may part only at a tie."""
    (picks, scores), (their_picks, their_scores) = ours.reshape(2, -1), theirs.reshape(2, -1)
    n = min(len(picks), len(their_picks))
    if not (differs := picks[:n] != their_picks[:n]).any():
        return n > 0, f"same {n} picks"
    at = differs.argmax()
    is_tie = abs(scores[at] - their_scores[at]) < 1e-7
    return is_tie, f"same {at} picks, then {'a tie' if is_tie else 'another'}"


def correlated(ours, theirs):
    """On categories many neighbours are equally near. We share their places, and the rival takes some of them."""
    r = np.corrcoef(ours, theirs)[0, 1]
    return r > 0.9, f"r = {r:.3f}"


def same_leaders(ours, theirs):
    """The two sides' bins differ, so only the best columns can be compared: our first is among their first five."""
    return ours[0] in theirs[:5], f"{len(np.intersect1d(ours[:5], theirs[:5]))} of the first 5 shared"


def same_best_scores(ours, theirs):
    return same_leaders(np.argsort(-ours), np.argsort(-theirs))


def scores(model, X, y):
    return model.scores_


def picks(model, X, y):
    order = model.order_[:PICKS]
    return np.concatenate([order, model.scores_[order]])


def cfs_picks(model, X, y):
    """The picks before the first that is independent of an earlier one, which Weka counts as wholly redundant."""
    information, order = Information(encode(X, "all"), y), model.order_[:PICKS]
    independent = (k for k in range(1, len(order)) if information.uncertainty(order[k])[order[:k]].min() < 1e-6)
    return picks(model, X, y).reshape(2, -1)[:, : next(independent, None)].ravel()


def cuts(model, X, y):
    return np.concatenate(list(model.cut_points_))


def nodes(model, X, y):
    return np.array([model.n_nodes_, model.n_leaves_])


def best_accuracy(model, X, y):
    """The two sides draw different folds, so only the accuracy reached can be compared."""
    return np.array([model.scores_.max()])


def pair_information(model, X, y):
    """The rival ranks nothing, so our counts are compared: I(first column; j | class), by the chain rule."""
    information = Information(encode(X, "all"), y)
    given = np.array([information.conditional(0, [j]) for j in range(1, 21)])
    return given - information.relevance()[0] + information.mutual(0)[1:21]


class Work(NamedTuple):
    title: str
    target: float  # on the small workload, 1 or under 2 ms; but for the works that have no other
    estimator: Callable
    arguments: dict
    answer: Callable
    compare: Callable
    rivals: tuple[str, ...]
    form: str = "codes"
    workloads: tuple[str, ...] = NAMES
    most_rows: int | None = None
    as_published: bool = True  # wherever the rival computes the same rule
    least_rows_to_agree: int = 0  # with fewer, luck decides which columns lead under each side's bins

    def model(self):
        model = self.estimator(**self.arguments)
        settings = {"categorical_features": "all" if self.form == "codes" else "from_dtype", "progress": False}
        settings["as_published"] = self.as_published
        return model.set_params(**{name: value for name, value in settings.items() if name in model.get_params()})


def _wrapper(name, target, learner):
    arguments = {"estimator": learner(), "n_features_to_select": "all"}
    title = f"Wrapper, {name}"
    return Work(title, target, fs.Wrapper, arguments, best_accuracy, close(0.04), WEKAS, workloads=("small",))


_FIFTY, _ALL = {"n_features_to_select": PICKS}, {"n_features_to_select": "all"}
_NUMERIC = {"form": "numeric", "workloads": tuple(SHAPES)}
_FLOATS = {"rivals": ("praznik",), "as_published": False, "least_rows_to_agree": 1_000, **_NUMERIC}
_BINS = {"discretizer": "bins", **_FIFTY}
_RELIEF = {"estimator": fs.ReliefF, "arguments": _FIFTY, "answer": scores, "rivals": ("fast-select",)}

WORKS = {
    "infogain": Work("Information gain", 2, fs.InfoGain, _FIFTY, scores, close(1e-9), ("praznik",)),
    "cmim": Work("CMIM", 2, fs.CMIM, _FIFTY, picks, same_picks, ("praznik",)),
    "jmi": Work("JMI", 5, fs.JMI, _FIFTY, picks, same_picks, ("praznik",)),
    "mrmr": Work("mRMR", 10, fs.MRMR, _FIFTY, picks, same_picks, ("praznik",)),
    "infogain-floats": Work("Information gain, floats", 1.5, fs.InfoGain, _BINS, scores, same_best_scores, **_FLOATS),
    "cmim-floats": Work("CMIM, floats", 3, fs.CMIM, _FIFTY, picks, same_leaders, **_FLOATS),
    "jmi-floats": Work("JMI, floats", 10, fs.JMI, _FIFTY, picks, same_leaders, **_FLOATS),
    "mrmr-floats": Work("mRMR, floats", 10, fs.MRMR, _FIFTY, picks, same_leaders, **_FLOATS),
    "blanket": Work(
        "Markov blanket",
        10,
        fs.MarkovBlanket,
        _ALL,
        pair_information,
        close(1e-9),
        ("praznik",),
        workloads=("medium", "tall", "sparse"),
    ),
    "mdl": Work("MDL discretization", 5, fs.MDLDiscretizer, {}, cuts, close(1e-6), (*WEKAS, "orange"), **_NUMERIC),
    "relieff-numeric": Work("ReliefF, numeric", 5, compare=close(1e-4), most_rows=10_000, **_RELIEF, **_NUMERIC),
    "relieff": Work("ReliefF, categorical", 10, compare=correlated, most_rows=10_000, **_RELIEF),
    "cfs": Work("CFS", 20, fs.CFS, _FIFTY, cfs_picks, same_picks, WEKAS),
    "consistency": Work("Consistency", 20, fs.Consistency, _FIFTY, picks, same_picks, ("weka-3.6",)),
    "c45": Work("C4.5, categorical", 5, fs.C45, {}, nodes, close(0), WEKAS),
    "c45-numeric": Work("C4.5, numeric", 5, fs.C45, {}, nodes, close(0), WEKAS, "magnified", tuple(SHAPES)),
    "wrapper-nb": _wrapper("naive Bayes", 100, fs.NaiveBayes),
    "wrapper-c45": _wrapper("C4.5", 20, fs.C45),
}
