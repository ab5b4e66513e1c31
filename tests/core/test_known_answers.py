"""Tables with a known answer, over every information-based selector. Each must hold for 19 seeds of 20."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import expit
from tables import FILTERS

import featsift as fs

every_filter = pytest.mark.parametrize("name", FILTERS)
WITH_A_STOPPING_RULE = ["CFS", "Consistency", "FCBF"]


def nearly_always(holds):
    failed = [seed for seed in range(20) if not holds(np.random.default_rng(seed))]
    assert len(failed) <= 1, f"fails for the seeds {failed}"


def order(name, X, y, **options):
    return FILTERS[name](n_features_to_select="all", n_jobs=1, **options).fit(X, y).order_.tolist()


def kept(name, X, y):
    size = None if name in WITH_A_STOPPING_RULE else 0.5
    return set(FILTERS[name](n_features_to_select=size, n_jobs=1).fit(X, y).get_support(indices=True).tolist())


def planted(rng, n_rows, n_columns=20):
    """Return noise, the five true columns, and their sum."""
    X, true = rng.normal(size=(n_rows, n_columns)), rng.choice(n_columns, 5, replace=False)
    return X, set(true.tolist()), X[:, true].sum(axis=1)


def rarest(rng, signal, share):
    latent = signal + rng.logistic(size=len(signal))
    return latent > np.quantile(latent, 1 - share)


def codes(rng, n_rows, n_levels):
    return pd.Categorical(rng.integers(0, n_levels, n_rows) if n_levels < n_rows else rng.permutation(n_rows))


@every_filter
@pytest.mark.parametrize(
    ("n_rows", "n_levels", "target", "weight"),
    [(2000, 500, 2, 0.35), (2000, 2000, 2, 0.35), (500, 60, 2, 0.8), (2000, 300, 8, 0.4), (1000, 200, "numeric", 0.5)],
)
def test_a_random_zip_code_or_an_identifier_ranks_among_the_noise(name, n_rows, n_levels, target, weight):
    def holds(rng):
        X, true, signal = planted(rng, n_rows)
        y = weight * signal + rng.logistic(size=n_rows)
        y = y if target == "numeric" else pd.qcut(y, target, labels=False)
        X = pd.DataFrame(X).assign(zip=codes(rng, n_rows, n_levels)).rename(columns=str)
        return set(order(name, X, y)[:5]) == true and (name not in WITH_A_STOPPING_RULE or 20 not in kept(name, X, y))

    nearly_always(holds)


@every_filter
def test_a_column_of_many_levels_that_matters_is_found(name):
    def holds(rng):
        X, true, signal = planted(rng, 2000)
        town = rng.integers(0, 150, 2000)
        y = rng.random(2000) < expit(0.4 * signal + rng.normal(size=150)[town])
        X = pd.DataFrame(X).assign(town=pd.Categorical(town), zip=codes(rng, 2000, 500)).rename(columns=str)
        return set(order(name, X, y)[:6]) == true | {20} and 20 in kept(name, X, y)

    nearly_always(holds)


@every_filter
@pytest.mark.parametrize("known", ["noise", "words", "one value", "sparse"])
def test_a_column_whose_absence_tells_the_class_is_first(name, known):
    def holds(rng):
        y = rng.random(500) < 0.5
        X = rng.normal(size=(500, 10)) + 0.5 * y[:, None] * (np.arange(10) < 3)
        X[:, 7] = {"words": rng.integers(0, 4, 500), "one value": 1}.get(known, X[:, 7])
        X[rng.random(500) < np.where(y, 0.85, 0.15), 7] = np.nan
        X = pd.DataFrame(X).astype({7: "category"}) if known == "words" else X
        X = sparse.csr_array(X) if known == "sparse" else X
        return order(name, X, y)[0] == 7 and 7 in kept(name, X, y)

    nearly_always(holds)


@every_filter
def test_one_wild_cell_hides_nothing(name):
    def holds(rng):
        X = rng.normal(size=(300, 10))
        y = rng.random(300) < expit(3 * X[:, 6])
        X[rng.integers(300), 6] = 9999
        return order(name, X, y)[0] == 6

    nearly_always(holds)


@every_filter
@pytest.mark.parametrize("share", [0.01, 0.1])
def test_a_rare_class(name, share):
    def holds(rng):
        X, true, signal = planted(rng, 5000)
        y = rarest(rng, signal, share)
        return set(order(name, X, y)[:5]) == true and len(kept(name, X, y) & true) >= 4

    nearly_always(holds)


TIED_TABLES = {
    "a rare class": lambda rng: (X := rng.normal(size=(1500, 20)), rarest(rng, X[:, :5].sum(axis=1) / 2, 0.01)),
    "a small sample": lambda rng: (rng.normal(size=(24, 60)), np.arange(24) % 2),
    "bits": lambda rng: (rng.random((40, 25)) < 0.4, np.arange(40) % 2),
    "genotypes": lambda rng: (rng.binomial(2, 0.3, (40, 25)), np.arange(40) % 3),
    "sparse counts": lambda rng: (sparse.csc_array(rng.poisson(0.15, (90, 25))), np.arange(90) % 2),
}


@every_filter
@pytest.mark.parametrize("table", TIED_TABLES)
def test_reversing_the_columns_changes_nothing(name, table):
    def holds(rng):
        X, y = TIED_TABLES[table](rng)
        last = X.shape[1] - 1
        if name in WITH_A_STOPPING_RULE and kept(name, X, y) != {last - j for j in kept(name, X[:, ::-1], y)}:
            return False
        return order(name, X, y) == [last - j for j in order(name, X[:, ::-1], y)]

    nearly_always(holds)


@every_filter
@pytest.mark.parametrize("n_ill", [12, 9])
def test_of_perfect_genes_the_widest_margin_wins(name, n_ill):
    def holds(rng):
        X, y, genes = rng.random((24, 200)), np.arange(24) < n_ill, rng.choice(200, 8, replace=False)
        X[:, genes] += np.outer(y, [6, *np.linspace(1.1, 2.5, 7)]) * rng.choice([-1, 1], 8)
        return order(name, X * rng.lognormal(size=200), y)[0] == genes[0]

    nearly_always(holds)


@every_filter
@pytest.mark.parametrize("sizes", [(27, 11), (60, 6), (990, 10)])
def test_a_column_that_parts_unequal_classes_is_first(name, sizes):
    def holds(rng):
        y = rng.permutation(np.repeat([0, 1], sizes))
        X = rng.normal(size=(len(y), 100)) + np.outer(y, np.arange(100) < 30)
        X[:, 70] = rng.random(len(y)) + y
        return order(name, X, y)[0] == 70

    nearly_always(holds)


@every_filter
@pytest.mark.parametrize("n_rows", [24, 40, 80])
def test_strong_columns_of_a_small_sample_are_near_the_top(name, n_rows):
    def holds(rng):
        X, y = rng.normal(size=(n_rows, 203)), np.arange(n_rows) % 2
        X[:, 100:103] += 3 * y[:, None]
        return {100, 101, 102} <= set(order(name, X, y)[:6])

    nearly_always(holds)


WHOLE_NUMBERS = {
    "1 to 20, evenly": lambda amount: pd.qcut(amount, 20, labels=False) + 1,
    "1 to 20, rounded": lambda amount: np.rint(10.5 + 1.5 * amount).clip(1, 20).astype(int),
    "1 to 60, rounded": lambda amount: np.rint(30.5 + 6 * amount).clip(1, 60).astype(int),
    "210 prices": lambda amount: 900 + 50 * pd.qcut(amount, 210, labels=False),
}


@every_filter
@pytest.mark.parametrize("target", WHOLE_NUMBERS)
def test_a_target_of_whole_numbers(name, target):
    def holds(rng):
        X, true, signal = planted(rng, 300)
        y = WHOLE_NUMBERS[target](signal + rng.normal(size=300) / 2)
        return len(true.intersection(order(name, X, y)[:5])) >= 4 and len(true & kept(name, X, y)) >= 3

    nearly_always(holds)


@every_filter
def test_a_skewed_target(name):
    def holds(rng):
        X, true, signal = planted(rng, 500)
        return set(order(name, X, np.exp(signal + rng.normal(size=500)))[:5]) == true

    nearly_always(holds)


@pytest.mark.parametrize("form", [np.asarray, np.float64, np.bool_, sparse.csr_array])
@pytest.mark.parametrize(("n_columns", "n_bits"), [(3, 3), (10, 3), (25, 3), (12, 4)])
def test_consistency_finds_parity(form, n_columns, n_bits):
    def holds(rng):
        X, bits = rng.integers(0, 2, (400, n_columns)), rng.choice(n_columns, n_bits, replace=False)
        return kept("Consistency", form(X), X[:, bits].sum(axis=1) % 2) == set(bits.tolist())

    nearly_always(holds)


@every_filter
def test_no_column_without_relevance_goes_ahead_of_one_with_it(name):
    def holds(rng):
        loyalty = rng.normal(size=3000)
        related = loyalty[:, None] + rng.normal(size=(3000, 4)) * [0.2, 0.3, 0.5, 1]
        X = np.column_stack([rng.integers(0, 2, (3000, 6)), related[:, :2], related[:, 2:] > 0, np.ones(3000)])
        return set(order(name, X, rng.random(3000) < expit(loyalty - 1))[:4]) == {6, 7, 8, 9}

    nearly_always(holds)


@pytest.mark.parametrize("name", ["JMI", "Consistency"])
def test_a_column_that_is_relevant_only_beside_another_is_not_held_back(name):
    def holds(rng):
        X = rng.random((1000, 12)) < [0.5] * 11 + [0.3]
        X[:, 1:4] = X[:, :1] ^ (rng.random((1000, 3)) < 0.2)
        return order(name, X, X[:, 0] ^ X[:, 11]).index(11) < (2 if name == "JMI" else 5)

    nearly_always(holds)


@pytest.mark.parametrize("as_published", [False, True])
@pytest.mark.parametrize(("n_rows", "n_levels", "n_classes"), [(5000, 1500, 2), (2000, 50, 26)])
def test_the_summary_of_a_blanket_calls_noise_irrelevant(n_rows, n_levels, n_classes, as_published):
    rng = np.random.default_rng(0)
    X, y = rng.integers(0, n_levels, (n_rows, 60)), rng.integers(0, n_classes, n_rows)
    summary = fs.MarkovBlanket("all", categorical_features="all", as_published=as_published).fit(X, y).summary()
    assert summary["why"].str.startswith("irrelevant").sum() >= 59
