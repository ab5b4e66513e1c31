"""`featsift compile`: small fits that call the kernels, so that their machine code is on disk."""

import contextlib
import io
import warnings
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import sparse
from sklearn.base import clone
from tqdm import tqdm

import featsift as fs
from featsift.measures.discretize import learn_cuts


def families() -> list[list[Any]]:
    """The estimators of one family share routines, which a process compiles once. The slowest family comes first."""
    filters = [fs.InfoGain(), fs.MRMR(), fs.CMIM(), fs.JMI(), fs.FCBF(), fs.CFS(), fs.Consistency()]
    filters += [fs.InfoGain(as_published=True), fs.CFS(as_published=True)]
    blankets = [fs.MarkovBlanket(), fs.MarkovBlanket(2), fs.MarkovBlanket(2, direction="forward")]
    wrappers = [fs.Wrapper(fs.NaiveBayes(), scoring=scoring) for scoring in (None, "accuracy")]
    return [
        [*filters, *blankets],
        [fs.C45(), fs.Wrapper(fs.C45())],
        [fs.ReliefF(), fs.ReliefF(as_published=True)],
        [fs.AutoSelect(n_features_to_select=2), fs.FDRSelect(), fs.FDRSelect(test="marginal")],
        [*wrappers, fs.NaiveBayes(), fs.MDLDiscretizer(), fs.PrincipalComponents()],
    ]


def tables() -> list[tuple[Any, np.ndarray]]:
    """One of each kind for which a kernel is compiled apart."""
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=(120, 5))
    y = numbers[:, 0] + numbers[:, 1] / 2 > 0.8
    mixed = pd.DataFrame(numbers).mask(rng.random(numbers.shape) < 0.1).add_prefix("x")
    mixed = mixed.assign(skewed=np.exp(3 * numbers[:, 1]), word=rng.choice(list("abc"), len(y)), name=np.arange(len(y)))
    codes = np.digitize(numbers, [-0.5, 0.5])
    floats = [numbers, numbers.astype(np.float32), mixed.astype({"name": str}), sparse.csr_array(numbers * (codes > 1))]
    words = pd.DataFrame(codes).astype("category")
    tall = np.tile(numbers[:, :2], (70, 1)), np.tile(y, 70)
    return [*((X, y) for X in [*floats, codes, codes.astype(np.int8), words]), tall]


def fit_family(models: list[Any]) -> None:
    with contextlib.redirect_stderr(io.StringIO()), warnings.catch_warnings(action="ignore"):  # the notice of compiling
        for X, y in tables():
            for model in models:
                fitted = clone(model).fit(X, y)
                (fitted.predict if hasattr(fitted, "predict") else fitted.transform)(X)
                if hasattr(model, "discretizer"):  # a study cuts each fold once, and hands the cuts on
                    clone(model).set_params(discretizer=learn_cuts(X, y, model.discretizer)).fit(X, y)


def compile_all() -> None:
    jobs = [delayed(fit_family)(models) for models in families()]
    for _ in tqdm(Parallel(-1, return_as="generator_unordered")(jobs), "compiling", len(jobs), leave=False):
        pass
    print("featsift is compiled for this machine.")
