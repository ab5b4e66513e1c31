"""AutoSelect's accuracy beside all features and single filters, on the 15 sets that it was developed on."""

import numpy as np
from joblib import Parallel, delayed
from sklearn.base import clone

import featsift as fs
from benchmarks.measure import Report
from featsift.datasets import load
from featsift.datasets.catalogue import CATALOGUE
from featsift.learners.folds import make_folds
from featsift.table.encode import encode
from featsift.table.target import Target

SETS = [name for name, entry in CATALOGUE.items() if entry.loader == "arff"]
QUIET = {"n_jobs": 1, "progress": False}
LEARNERS = {"Naive Bayes": fs.NaiveBayes(**QUIET), "C4.5": fs.C45(**QUIET)}
FILTERS = {"InfoGain": fs.InfoGain(), "ReliefF": fs.ReliefF(n_probes=250, random_state=0), "CFS": fs.CFS()}


def outcomes(name, learner):
    """[scheme, (accuracy, share kept)] over one 10-fold run. A filter's size is chosen by `RankCV`."""
    data = load(name)
    table, target = encode(data.X), Target.from_data(data.y)
    selectors = [*(fs.RankCV(ranker, learner, **QUIET) for ranker in FILTERS.values()), fs.AutoSelect(learner, **QUIET)]
    results = []
    for train, test in make_folds(10, target, random_state=1):
        X, y = table.take(train), target.take(train)
        for kept in [np.ones(X.shape[1], bool), *(selector.fit(X, y).get_support() for selector in selectors)]:
            predicted = clone(learner).fit(X.select(kept), y).predict(table.take(test).select(kept))
            results.append((np.mean(predicted == np.asarray(data.y)[test]), kept.mean()))
    return np.reshape(results, (10, -1, 2)).mean(axis=0)


if __name__ == "__main__":
    report = Report("autoselect", "Learner", "All features", *FILTERS, "AutoSelect")
    for label, learner in LEARNERS.items():
        means = np.mean(Parallel(-1)(delayed(outcomes)(name, learner) for name in SETS), axis=0)
        report.row(label, *(f"{accuracy:.2%} ({share:.0%} kept)" for accuracy, share in means))
