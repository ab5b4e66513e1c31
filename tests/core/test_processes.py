"""Threads, processes and interruption."""

import _thread
import multiprocessing
import signal
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from tables import ESTIMATORS, SELECTORS, awkward, outcome

import featsift as fs
from featsift.kernels import work
from featsift.table import ranking


def fit_large(name):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, 1000)
    return outcome(name, np.tile(rng.normal(size=(1000, 100)) + y[:, None] / 3, 2), y, n_jobs=2)


@pytest.mark.parametrize("name", ESTIMATORS)
def test_threads_and_chunks_change_nothing(name, monkeypatch):
    X, y = awkward(1, 150)
    whole = outcome(name, X, y, n_jobs=1)
    monkeypatch.setattr(work, "INLINE_NS", 0)
    monkeypatch.setattr(ranking, "CHUNK_CELLS", 400)
    one, three = (outcome(name, X, y, n_jobs=n_jobs) for n_jobs in (1, 3))
    assert_array_equal(one, three)
    np.testing.assert_allclose(one, whole, atol=1e-12)
    if name in SELECTORS:  # `copy` is a twin of `colour`
        assert_array_equal(*(SELECTORS[name](n_jobs=n_jobs).fit(X, y).order_ for n_jobs in (1, 3)))


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_fits_from_several_threads_after_fork_and_under_joblib():
    names = ["InfoGain", "ReliefF", "C45", "MRMR"]
    expected = list(map(fit_large, names))
    with ThreadPoolExecutor(4) as threads:
        results = [list(threads.map(fit_large, names))]
    if "fork" in multiprocessing.get_all_start_methods():
        with multiprocessing.get_context("fork").Pool(1) as children:
            results.append(children.map_async(fit_large, names).get(60))
    results.append(joblib.Parallel(2, batch_size=4)(map(joblib.delayed(fit_large), names)))
    for result in results:
        for ours, theirs in zip(result, expected, strict=True):
            assert_array_equal(ours, theirs)


def test_a_joblib_worker_keeps_to_its_thread_limit():
    def threads():
        return work.Work().threads, work.Work(8).threads

    with joblib.parallel_config("loky", inner_max_num_threads=1):
        assert joblib.Parallel(2)([joblib.delayed(threads)()]) == [(1, 1)]


@pytest.fixture
def ctrl_c_raises():
    """A shell starts a background job with SIGINT ignored, and Python then leaves it so."""
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, inherited)


def test_ctrl_c_leaves_the_waiting_chunks_undone(ctrl_c_raises):
    started = []

    def task(start, _):
        started.append(start)
        if len(started) == 3:
            _thread.interrupt_main()
        np.sort(np.random.default_rng(0).random(20_000))

    with pytest.raises(KeyboardInterrupt):
        work.Work(2).run(task, 10_000, work.CHUNK_NS)
    assert len(started) < 5000


@pytest.mark.parametrize("progress", [True, False])
def test_a_long_fit_shows_a_bar_unless_told_not_to(progress, monkeypatch, capsys):
    monkeypatch.setattr(work, "PATIENCE_SECONDS", 0)
    fs.MRMR(progress=progress).fit(*awkward(0))
    assert ("selecting" in capsys.readouterr().err) == progress
