"""Kernels run as Python under NUMBA_DISABLE_JIT=1, and give the compiled answers."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from tables import ESTIMATORS, awkward, numbers, outcome

import featsift as fs
from featsift.kernels import basics, ranks, work
from featsift.table.encode import encode
from featsift.table.ranking import rank_table


def answers(name):
    """What an estimator learns from a mixed frame with missing values, whole numbers, and a sparse matrix."""
    X, y = numbers(0, 30)
    if name == "Wrapper-accuracy":
        return [fs.Wrapper(learner, 2, as_published=True).fit(X, y).scores_ for learner in (fs.NaiveBayes(), fs.C45())]
    if name == "AutoSelect":  # it grows hundreds of trees
        return [outcome(name, X[:16, 1:3], y[:16] > 0, cv=2)]
    if name == "FDRSelect":
        return [fs.FDRSelect(test=test).fit(X[:, :3], y > 0).q_values_ for test in ("marginal", "conditional")]
    few_folds = {"cv": 2} if "cv" in ESTIMATORS[name]().get_params() else {}
    return [outcome(name, *data, **few_folds) for data in (awkward(1, 36), (X, y), (sparse.csr_array(X), y))]


NAMES = [*ESTIMATORS, "Wrapper-accuracy", "FDRSelect"]


@pytest.fixture(scope="module")
def interpreted(tmp_path_factory):
    path = tmp_path_factory.mktemp("interpreted") / "answers.pickle"
    command = [sys.executable, "-W", "error::RuntimeWarning", Path(__file__), path]
    run = subprocess.run(command, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert "compiling" not in run.stderr
    return pickle.loads(path.read_bytes())


@pytest.mark.parametrize("name", NAMES)
def test_python_gives_the_compiled_answers(name, interpreted):
    for slow, fast in zip(interpreted[name], answers(name), strict=True):
        assert_allclose(slow, fast, rtol=1e-9, atol=1e-9)


def test_python_can_call_a_routine():
    assert basics.count_below(np.array([1.0, 2.0, 3.0]), 2.5) == 2
    ranked = rank_table(encode(np.array([[5.0, 0.5], [7.0, 0.25]])), work.Work())
    assert ranks.values_of(ranked, 1).tolist() == [0.25, 0.5]


if __name__ == "__main__":
    Path(sys.argv[1]).write_bytes(pickle.dumps({name: answers(name) for name in NAMES}))
