"""Tables whose labels have nothing to do with their features: independent rows, and three kinds of dependent ones."""

import numpy as np
import pandas as pd


def independent(seed, n_rows=200, n_columns=12):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(n_rows, n_columns))).add_prefix("x")
    return frame.assign(y=random.choice(["a", "b"], n_rows))


def visits(seed, n_patients=60, n_visits=8, spread=0.3, name="patient_id"):
    """Similar visits of each patient, in shuffled rows."""
    random = np.random.default_rng([seed, 1])
    frame = independent(seed, n_patients).loc[np.repeat(np.arange(n_patients), n_visits)]
    frame.iloc[:, :-1] += spread * random.normal(size=(len(frame), frame.shape[1] - 1))
    return frame.assign(**{name: 100 + frame.index}).sample(frac=1, random_state=seed).reset_index(drop=True)


def duplicates(seed):
    return pd.concat([independent(seed, 100)] * 4).sample(frac=1, random_state=seed).reset_index(drop=True)


def walks(seed, n_rows=500, numeric=False):
    steps = np.random.default_rng(seed).normal(size=(n_rows, 13)).cumsum(axis=0)
    frame = pd.DataFrame(steps[:, 1:]).add_prefix("x").assign(date=pd.date_range("2020-01-01", periods=n_rows))
    return frame.assign(y=steps[:, 0] if numeric else np.where(steps[:, 0] > np.median(steps[:, 0]), "a", "b"))
