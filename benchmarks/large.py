"""The wrapper's forward ranking of Hall and Holmes's large sets, on their training rows."""

import argparse
import time
from functools import partial

import featsift as fs
from benchmarks.measure import Report, duration, once
from benchmarks.ratios import chosen
from featsift.datasets import load
from featsift.learners.folds import make_folds

# The places to rank with each learner. C4.5 would take hours to rank all of anonymous.
PLACES = {
    "internet-ads": {"NaiveBayes": "all", "C45": "all"},
    "anonymous": {"NaiveBayes": "all", "C45": 30},
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.large", description=__doc__)
    parser.add_argument("--workload", nargs="+", default=[], help=f"of {', '.join(PLACES)}")
    parser.add_argument("--work", nargs="+", default=[], help="of NaiveBayes, C45")
    options = parser.parse_args()
    report = Report("large", "Set", "Shape", "Learner", "Places", "Time", "Processor time")
    for name in chosen(options.workload, PLACES):
        data = load(name)
        train, _ = data.split or make_folds(3, data.y)[0]
        X, y = data.X.iloc[train], data.y.iloc[train]
        for learner in chosen(options.work, PLACES[name]):
            wrapper = fs.Wrapper(getattr(fs, learner)(), 1, as_published=True, progress=False).fit(X, y)
            wrapper.set_params(n_features_to_select=PLACES[name][learner])
            started = time.process_time()
            times = once(partial(wrapper.fit, X, y)), time.process_time() - started
            report.row(name, "{:,} × {:,}".format(*X.shape), learner, wrapper.n_features_, *map(duration, times))
