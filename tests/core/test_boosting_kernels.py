"""AutoSelect's kernels and searches against plain twins, written from the definitions."""

import itertools

import numpy as np
import pandas as pd
import plain_measures as plain
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.stats import rankdata
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import mutual_info_score, roc_auc_score

from featsift.kernels.boosting.stages import Binned, Stages, boost, split_gains
from featsift.kernels.work import Work
from featsift.selectors.automatic import screening
from featsift.selectors.automatic.boosted import new_fit
from featsift.selectors.automatic.candidates import make_candidates
from featsift.selectors.automatic.cmim import by_cmim
from featsift.selectors.automatic.linear import PENALTY, LinearSearch
from featsift.selectors.automatic.pool import Observations, make_pool
from featsift.selectors.automatic.sizes import mean_auc
from featsift.table.encode import encode
from featsift.table.target import Target

WORK = Work(1)


def awkward_numbers(seed, n_rows=150):
    """Continuous, tied, mostly zero, binary, constant and empty columns, one with missing values, and a copy."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 8))
    X[:, 1], X[:, 2], X[:, 3] = X[:, 1].round(), X[:, 2] * (rng.random(n_rows) < 0.1), X[:, 3] > 0
    X[:, 4], X[:, 5], X[::5, 6], X[:, 7] = 2, np.nan, np.nan, X[:, 0]
    return X, rng


def plain_bins(column, most):
    """Fill bins from the lowest value, each as near as it can get to an even share of the rows that are left."""
    values, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    bins = [[]]
    for place, count in enumerate(counts):
        held, n_open = counts[bins[-1]].sum(), most - len(bins) + 1
        share = (held + counts[place:].sum()) / n_open
        if held and (len(values) - place < n_open or held + count - share > share - held):
            bins.append([])
        bins[-1].append(place)
    bin_of = {values[place]: number for number, own in enumerate(bins) for place in own}
    return np.array([bin_of.get(value, len(bins)) for value in column])


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("most", [3, 32])
def test_bins(container, most):
    X, _ = awkward_numbers(most)
    bins, _ = screening.bin_table(encode(container(X)), most, WORK)
    assert_array_equal(bins, [plain_bins(column, most) for column in X.T])
    assert np.ptp(np.bincount(bins[0])) <= 1 and bins[0].max() == most - 1


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_the_screen(container):
    X, rng = awkward_numbers(0)
    residuals = rng.normal(size=len(X)) + X[:, 1] ** 2 + 3 * X[:, 2]
    residuals = (residuals - residuals.mean()) / residuals.std()
    found = screening.screen(encode(container(X)), residuals[:, None], WORK)
    for j, column in enumerate(X.T):
        bins = plain_bins(column, screening.SCREEN_BINS)
        freedom, expected = len(set(bins)) - 1, -np.inf
        if freedom:
            between = (pd.Series(residuals).groupby(bins).transform("mean") ** 2).sum()
            trend = len(X) * np.corrcoef(rankdata(bins), residuals)[0, 1] ** 2
            expected = max(trend - 1, (between - freedom) / freedom**0.5)
        assert (found.evidence[j], found.n_unusual[j]) == (pytest.approx(expected), len(X) - np.bincount(bins).max())


def test_all_pairs():
    X, rng = awkward_numbers(1, 200)
    parts, labels = screening.thirds(encode(X), WORK).astype(int), rng.integers(0, 3, 200)
    partners = screening.all_partners(screening.make_planes(parts, labels), WORK)

    def told(codes):
        return 200 * mutual_info_score(codes, labels)

    for i in range(1, len(parts)):
        synergies = [told(3 * parts[i] + other) - told(parts[i]) - told(other) for other in parts[:i]]
        agreements = np.abs((parts[:i] - 1) @ (parts[i] - 1))
        assert partners.synergy[i] - told(labels) == pytest.approx(max(synergies), abs=1e-8)
        assert synergies[partners.helper[i]] == pytest.approx(max(synergies), abs=1e-8)
        assert partners.agreement[i] == agreements.max() == agreements[partners.nearest[i]]


def plain_split(bins, columns, rows, gradients, curvature, least):
    """The (gain, column, last bin on the left) of the best split of some rows."""

    def merit(side):
        return np.square(gradients[side].sum(axis=0)).sum() / (curvature[side].sum() + 1)

    best = (0.0, None, None)
    for j, cut in itertools.product(columns, range(bins.max())):
        sides = rows & (bins[j] <= cut), rows & (bins[j] > cut)
        gain = merit(sides[0]) + merit(sides[1]) - merit(rows)
        if min(curvature[side].sum() for side in sides) >= least and gain > best[0] + 1e-8:
            best = (gain, j, cut)
    return best


def plain_boosting(bins, outputs, weights, logistic, raw, allowed, depth, least_leaf, rate):
    """Newton boosting. Rows of weight 0 are only predicted."""
    gains, link = np.zeros(len(bins)), (lambda raw: 1 / (1 + np.exp(-raw))) if logistic else np.copy
    for columns in allowed:
        predicted = link(raw)
        gradients = weights[:, None] * (outputs - predicted)
        hessians = weights[:, None] * (predicted * (1 - predicted) if logistic else np.ones_like(raw))
        least, waiting = least_leaf * hessians[weights > 0].mean(), [(np.ones(len(raw), bool), 0)]
        while waiting:
            rows, level = waiting.pop()
            gain, j, cut = plain_split(bins, columns if level < depth else [], rows, gradients, hessians.mean(1), least)
            if j is None:
                step = rate * gradients[rows].sum(axis=0) / (hessians[rows].sum(axis=0) + 1)
                raw[rows] += np.clip(step, -4, 4) if logistic else step
            else:
                gains[j] += gain
                waiting += [(rows & (bins[j] <= cut), level + 1), (rows & (bins[j] > cut), level + 1)]
    return gains, outputs - link(raw)


@pytest.mark.parametrize("n_classes", [0, 2, 3, 4])
def test_boosting(n_classes):
    X, rng = awkward_numbers(n_classes)
    bins, n_bins = screening.bin_table(encode(np.nan_to_num(X)), 8, WORK)
    y = X[:, 0] * X[:, 1] + X[:, 3] + rng.normal(size=len(X))
    outputs = np.eye(n_classes)[pd.qcut(y, n_classes, False)][:, n_classes == 2 :] if n_classes else y[:, None]
    weights = rng.uniform(0.5, 1.5, 100)
    data = Binned(bins, n_bins, np.ascontiguousarray(outputs), weights, bool(n_classes))
    stages, fit = Stages(np.sort([rng.permutation(8)[:5] for _ in range(4)]), 3, 5.0, 0.5), new_fit(data)
    start = -np.log(fit.raw) if data.logistic else fit.raw.copy()
    expected = plain_boosting(bins, outputs, np.pad(weights, (0, 50)), data.logistic, start.copy(), *stages)
    boost(data, stages, fit)
    assert_allclose(fit.gains, expected[0], atol=1e-9)
    assert_allclose(fit.residuals, expected[1], atol=1e-9)

    split_gains(data, np.arange(len(bins)), 5.0, fit := new_fit(data))
    for j in range(len(bins)):
        stump = plain_boosting(bins, outputs, np.pad(weights, (0, 50)), data.logistic, start.copy(), [[j]], 1, 5.0, 1)
        assert fit.gains[j] == pytest.approx(stump[0][j])


def test_each_tree_lowers_the_error_on_a_rare_class():
    rows = np.arange(30_000)
    marked, y = rows < 600, (rows < 600) & (rows % 2 == 0)
    data = Binned(marked[None].astype(np.uint8), np.array([2]), y[:, None] * 1.0, np.ones(len(y)), True)
    fit, errors = new_fit(data), [y.var()]
    for _ in range(6):
        boost(data, Stages(np.zeros((1, 1), np.int64), 1, 15.0, 0.4), fit)
        errors.append(np.square(fit.residuals).mean())
    assert (np.diff(errors) < 0).all()


def pool_of(X, y):
    table, target = encode(X), Target.from_data(y)
    candidates = make_candidates(table.schema, None, np.empty(0, int))
    return make_pool(Observations(table, target, np.ones(len(y)), None), candidates, 0, WORK)


def test_the_score_test_and_the_wald_test_are_what_refitting_finds():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(80, 4)) + rng.normal(size=(80, 1))
    pool = pool_of(X, X @ [1, -1, 0.5, 0] + rng.normal(size=80))
    search, inputs, y = LinearSearch(pool), pool.inputs.T.astype(float), pool.outputs[:, 0]

    def penalised_loss(members):
        model = Ridge(PENALTY).fit(inputs[:, members], y)
        return np.square(y - model.predict(inputs[:, members])).sum() + PENALTY * model.coef_ @ model.coef_

    saved = penalised_loss([0, 1]) - penalised_loss([0, 1, 2])
    for worth, members in ((search.worth_adding, [0, 1]), (search.worth_keeping, [0, 1, 2])):
        price = saved / search.fit(members).dispersion - worth(members)[2]
        assert 1.5 < price < 2  # Akaike's 2, for a degree of freedom that the penalty has shrunk a little
    left_out = [
        y[i] - Ridge(PENALTY).fit(np.delete(inputs, i, 0), np.delete(y, i)).predict(inputs[[i]])[0] for i in range(5)
    ]
    assert_allclose(search.residuals([0, 1, 2, 3])[:5, 0], left_out, atol=1e-3)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_logistic_fits_and_auc_agree_with_scikit_learn(n_classes):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 4))
    pool = pool_of(X, (X + rng.normal(size=X.shape))[:, :n_classes].argmax(axis=1))
    labels = pool.outputs.argmax(axis=1) if n_classes > 2 else pool.outputs[:, 0].astype(int)
    expected = LogisticRegression(C=1 / PENALTY).fit(pool.inputs.T, labels).predict_proba(pool.inputs.T)
    chances = pool.outputs - LinearSearch(pool).fit([0, 1, 2, 3]).residuals.T
    assert_allclose(chances, expected[:, n_classes == 2 :], atol=0.02)
    tied, weights = expected.round(1), rng.random(400)
    areas = [roc_auc_score(labels == k, tied[:, k], sample_weight=weights) for k in range(n_classes)]
    assert mean_auc(labels, tied, weights) == pytest.approx(np.mean(areas))


def test_weighted_cmim_picks_what_the_plain_one_does_on_repeated_rows():
    rng = np.random.default_rng(0)
    X, repeats = rng.random((3000, 6)) < 0.5, rng.integers(1, 4, 3000)
    X[:, 1] = X[:, 0] ^ (rng.random(3000) < 0.05)
    y = X @ [3, 0, 2, 1.4, 0.8, 0] + 4 * X[:, 5] * (repeats == 3) + rng.normal(size=3000) > 4
    table = encode(X * 1.0)
    sample = Observations(table, Target.from_data(y), repeats * 1.0, None)
    pool = make_pool(sample, make_candidates(table.schema, None, np.empty(0, int)), 0, WORK)
    expected, _ = plain.cmim(X.repeat(repeats, axis=0).T.tolist(), y.repeat(repeats).tolist())
    assert pool.members[by_cmim(pool, 6, WORK)].tolist() == expected
