"""Every mark that AutoSelect is held to. It needs lightgbm, which is a rival and a judge here and nowhere else.

    python -m benchmarks.autoselect [PART ...]

The parts are the functions in `PARTS`; by default all run. Times are processor seconds, on one thread.
"""

import sys
import time
import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_selection import RFECV
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

import featsift as fs
from benchmarks import contests
from benchmarks.chart import draw_leads
from benchmarks.contests import DEVELOPMENT_SETS, OTHER_SETS, RIVALS, UNSEEN_SETS, data_of, judge, remembered
from benchmarks.measure import WORK, Report, allocating
from benchmarks.workloads import HALL_HOLMES_SETS
from featsift.datasets import load
from featsift.datasets.catalogue import MADELON_RELEVANT
from featsift.learners.folds import make_folds
from featsift.table.encode import encode
from featsift.table.target import Target

QUIET = {"n_jobs": 1, "progress": False}
WINS_WANTED = {"Forest importance": 0.75, "Boosted gain": 0.65, "Lasso": 0.75}
FILTERS = {"InfoGain": fs.InfoGain(), "ReliefF": fs.ReliefF(n_probes=250, random_state=0), "CFS": fs.CFS()}


def timed(call):
    started = time.process_time()
    return call(), time.process_time() - started


def fit_on_split(name, split, model, size=None):
    """AutoSelect fitted on a split's training rows, and its seconds."""
    data = data_of(name)
    train = data.splits[split][0]
    X, y = data.X.iloc[train], data.y.iloc[train]
    selector = fs.AutoSelect(model, size, target_type="numeric" if data.numeric else "classes", **QUIET)
    return timed(lambda: selector.fit(X, y))


def contest(sets=DEVELOPMENT_SETS, where="development sets"):
    """Wins against each rival, and the time of a ranking against the forest's."""
    rows, ratios = [], {}
    for name in sets:
        splits = range(len(data_of(name).splits))
        forest_seconds = sum(contests.rival_ranking(name, k, "Forest importance")[1] for k in splits)
        for model in ("trees", "linear"):
            fits = [fit_on_split(name, k, model, min(20, data_of(name).X.shape[1])) for k in splits]
            ours = contests.scores_by_size(name, model, [selector.order_ for selector, _ in fits])
            ratios.setdefault(model, []).append(sum(seconds for _, seconds in fits) / forest_seconds)
            for rival in RIVALS:
                theirs = contests.rival_scores(name, model, rival)
                rows += [
                    (model, rival, name, *own) for own in zip(ours - theirs, contests.wins(ours, theirs), strict=True)
                ]
    table = pd.DataFrame(rows, columns=["model", "rival", "set", "lead", "won"])
    table.to_csv(stem := WORK / f"{where.replace(' ', '-')}.csv", index=False)
    draw_leads(table, stem.with_suffix(".png"))
    for (model, rival), own in table.groupby(["model", "rival"], sort=False):
        share, wanted = own.won.mean(), WINS_WANTED[rival]
        found = f"{share:.1%}, by {100 * own.lead.mean():+.1f} points in the mean"
        yield f"{model}, {where}: wins against {rival.lower()}", f"{wanted:.0%}", found, share >= wanted
    for model, own in ratios.items():
        found = f"{np.median(own):.2f} at the median, {max(own):.2f} at most"
        yield f"{model}, {where}: time of a ranking of 20 / the forest's", "1", found, max(own) <= 1


def elsewhere():
    """The same contests on sets that only helped to choose among the last designs, and on sets that played no part."""
    yield from contest(OTHER_SETS, "other sets")
    yield from contest(UNSEEN_SETS, "unseen sets")


def lead_and_share(name, model):
    """The chosen size's score less that of all features, and the share kept, in the mean over a set's splits."""
    splits, everything = range(len(data_of(name).splits)), range(data_of(name).X.shape[1])
    kept = [fit_on_split(name, k, model)[0].get_support(indices=True) for k in splits]
    leads = [judge(name, k, model, kept[k]) - judge(name, k, model, everything) for k in splits]
    return np.mean(leads), np.mean([len(own) for own in kept]) / len(everything)


def size():
    """The chosen size against all features."""
    for model in ("trees", "linear"):
        by_set = Parallel(-1)(delayed(lead_and_share)(name, model) for name in DEVELOPMENT_SETS)
        differences, shares = np.transpose(by_set)
        found = f"{np.mean(differences):+.4f} (median {np.median(differences):+.4f})"
        yield f"{model}: chosen size less all features, mean", "-0.002", found, np.mean(differences) >= -0.002
        yield f"{model}: share kept, median", "33%", f"{np.median(shares):.0%}", np.median(shares) <= 1 / 3


def accuracy(name, selector, learner):
    """Over three 10-fold runs, since one is uncertain by more than "level" allows. Other runs shaped the size rule."""
    data = load(name)
    table, target, scores = encode(data.X), Target.from_data(data.y), []
    with warnings.catch_warnings(action="ignore"):  # some classes have fewer rows than folds
        folds = [fold for seed in (4, 5, 6) for fold in make_folds(10, target, random_state=seed)]
    for train, test in folds:
        X, y = table.take(train), target.take(train)
        kept = selector.fit(X, y).get_support()
        predicted = clone(learner).fit(X.select(kept), y).predict(table.take(test).select(kept))
        scores.append(np.mean(predicted == np.asarray(data.y)[test]))
    return np.mean(scores)


def learners():
    """Accuracy on Hall and Holmes's sets against the best filter, whose size `RankCV` chooses. Level is 0.2 points."""
    for learner in (fs.NaiveBayes(**QUIET), fs.C45(**QUIET)):
        selectors = {label: fs.RankCV(ranker, learner, **QUIET) for label, ranker in FILTERS.items()}
        means = {
            label: np.mean(Parallel(-1)(delayed(accuracy)(name, selector, learner) for name in HALL_HOLMES_SETS))
            for label, selector in (selectors | {"ours": fs.AutoSelect(learner, **QUIET)}).items()
        }
        ours, best = means.pop("ours"), max(means, key=means.get)
        wanted = f"{means[best]:.2%} ({best})"
        yield f"{type(learner).__name__}: accuracy", wanted, f"{ours:.2%}", ours >= means[best] - 0.002


@remembered
def rfecv_seconds(name):
    data = data_of(name)
    train = data.splits[0][0]
    search = RFECV(contests.forest(data.numeric))
    return timed(lambda: search.fit(contests.filled(data.codes, train)[train], data.labels[train]))[1]


def rfecv():
    """On narrow sets, where RFECV does best: it fits a forest for each column and fold."""
    for name in ("heart-statlog", "credit-g"):
        ratio = rfecv_seconds(name) / fit_on_split(name, 0, "trees")[1]
        yield f"{name}: RFECV's time / ours, choosing the size", "10", f"{ratio:.0f}", ratio >= 10


def known():
    """Two sets whose relevant columns are known."""
    data = load("madelon")
    train, test = train_test_split(np.arange(len(data.y)), test_size=600, stratify=data.y, random_state=0)
    kept = fs.AutoSelect(**QUIET).fit(data.X.iloc[train], data.y.iloc[train]).get_support(indices=True)
    n_wrong = len(np.setdiff1d(kept, MADELON_RELEVANT))
    yield "madelon: kept, of which irrelevant", "20, 0", f"{len(kept)}, {n_wrong}", len(kept) <= 20 and not n_wrong
    model = HistGradientBoostingClassifier(random_state=0).fit(data.X.iloc[train, kept], data.y.iloc[train])
    area = roc_auc_score(data.y.iloc[test], model.decision_function(data.X.iloc[test, kept]))
    yield "madelon: AUC of default boosting on 600 held-out rows", "0.93", f"{area:.3f}", area >= 0.93
    data = load("gametes-2way-1000")
    selector, seconds = timed(lambda: fs.AutoSelect(**QUIET).fit(data.X, data.y))
    names = selector.get_feature_names_out().tolist()
    yield "gametes: kept", "P1, P2, two more", ", ".join(names), {"P1", "P2"} <= set(names) and len(names) <= 4
    yield "gametes: seconds", "5", f"{seconds:.1f}", seconds <= 5


def scale():
    """Noise with ten columns that matter. Memory is what the fit allocates, which may be the input's plus 500 MB."""
    for n_rows, n_columns, most_seconds in ((1_000_000, 100, 120), (300, 20_000, 20)):
        rng = np.random.default_rng(0)
        X = rng.normal(size=(n_rows, n_columns))
        y = X[:, :10] @ np.linspace(2, 0.5, 10) + rng.normal(size=n_rows) > 0
        (_, seconds), megabytes = allocating(lambda: timed(lambda: fs.AutoSelect(**QUIET).fit(X, y)))  # noqa: B023
        shape, allowed = f"{n_rows:,} × {n_columns:,}", X.nbytes / 1e6 + 500
        yield f"{shape}: seconds, while memory is traced", most_seconds, f"{seconds:.1f}", seconds <= most_seconds
        yield f"{shape}: MB beyond the input", f"{allowed:.0f}", f"{megabytes:.0f}", megabytes <= allowed


PARTS = {part.__name__: part for part in (contest, elsewhere, size, learners, rfecv, known, scale)}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(PARTS):
        sys.exit(f"There is no part {', '.join(unknown)}. The parts are {', '.join(PARTS)}.")
    warnings.simplefilter("ignore")
    warm = load("ionosphere")
    fs.AutoSelect(cv=2, sizes=[2], **QUIET).fit(warm.X.assign(word=warm.y), warm.y)  # loads the kernels
    report = Report("autoselect", "Measure", "Mark", "Found", "Met")
    for part in sys.argv[1:] or PARTS:
        for *cells, met in PARTS[part]():
            report.row(*cells, "yes" if met else "no")
