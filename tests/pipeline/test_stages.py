"""The stages in this process: what they write, what they reuse, and what they survive."""

import errno
import json
import shutil
import signal
import sys
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from projects import (
    COMPUTING,
    MINE,
    computed,
    featsift,
    forget_code,
    run_stages,
    scores,
    shell,
    small_study,
    write_loans,
    write_notebook,
    write_params,
)

from featsift.report import storage
from featsift.report.results import Results
from featsift.study import fingerprints

pytestmark = pytest.mark.usefixtures("empty_folder")
FAULTY = f"""{MINE}
from pathlib import Path
import os, signal

class Faulty(Spread):
    def fit(self, X, y):
        if Path("fault").exists():
            exec(Path("fault").read_text())
        return super().fit(X, y)
"""


def test_the_result_files_agree_with_each_other():
    write_params(small=small_study(learners={"NB": "NaiveBayes", "C4.5": "C45"}, labelled_shares=[0.5, 1]))
    assert computed(run_stages()) == [12, 12, 48]  # two learners share each ranking
    results = Results.read("data/results/small")
    ours = results.scores.query("selector == 'IG' and learner == 'C4.5' and labelled_share == 0.5 and size == 4")
    assert len(ours) == 6 and (ours["n_train"] == 19).all() and ours["tree_size"].notna().all()
    where = "selector == 'IG' and learner == 'C4.5' and labelled_share == 0.5"
    assert results.curves.query(f"{where} and n_features == 4")["mean"].item() == pytest.approx(
        ours["score"].mean(), 1e-4
    )
    assert results.selections.query(f"{where} and size == 4")["frequency"].sum() == pytest.approx(4, 1e-3)
    assert results.table("rankings").query(where)["rank"].tolist() == [1, 2, 3, 4]
    assert (results.timings["seconds"] > results.timings["rank_seconds"]).all()
    whole = results.scores.query("selector == 'none' and learner == 'NB' and labelled_share == 1")["score"].mean()
    assert json.loads(Path("data/metrics/small.json").read_text())["accuracy"]["NB"]["none"] == round(whole, 5)


def test_large_tables_are_gzipped_but_for_the_scores(monkeypatch):
    monkeypatch.setattr(storage, "LARGE", 100)
    write_params(small=small_study())
    run_stages()
    assert Path("data/results/small/selections.csv.gz").exists() and scores()
    assert len(Results.read("data/results/small").selections)


def test_a_study_mixes_classes_and_numbers():
    write_loans()
    datasets = {"labor": {}, "income": {"path": "loans.csv", "target": "income"}}
    learners = {"NB": "NaiveBayes", "ridge": {"class": "sklearn.linear_model.Ridge", "scale": True}}
    write_params(small=small_study(datasets=datasets, learners=learners, metrics=["accuracy", "correlation", "r2"]))
    run_stages()
    met = Results.read("data/results/small").scores[["dataset", "learner", "metric"]].drop_duplicates()
    assert met.values.tolist() == [
        ["labor", "NB", "accuracy"],
        *(["income", "ridge", m] for m in ("correlation", "r2")),
    ]


def test_a_test_file_is_the_split_and_slow_cells_are_a_switch():
    write_loans()
    write_loans("later.csv", 30, seed=1)
    data = {"path": "loans.csv", "target": "defaulted", "test": "later.csv", "unlabeled": "later.csv"}
    study = small_study(datasets={"loans": data}, split={}, slow=[{"selector": "T"}])
    study["selectors"]["T"] = "TransductiveMRMR"
    for run_slow in False, True:
        write_params(small=study | {"run_slow": run_slow})
        run_stages()
        results = Results.read("data/results/small")
        assert results.scores[["n_train", "n_test"]].drop_duplicates().values.tolist() == [[90, 30]]
        assert ("T" in set(results.scores["selector"])) == run_slow != bool(results.study["skipped"])


@pytest.mark.parametrize("where", ["two workers", "dask"])
def test_scores_are_the_same_bytes_wherever_cells_run(where, request):
    Path("mine.py").write_text(MINE)
    selectors = {"IG": "InfoGain", "PC": "PrincipalComponents", "RLF": {"class": "ReliefF", "n_probes": 20}}
    study = small_study(selectors=selectors | {"mine": "mine.py:Spread"}, sizes="cv", cv=3)
    write_params(small=study)
    run_stages()
    expected = scores(), Path("data/results/small/selections.csv").read_bytes()
    shutil.rmtree("data")
    write_params({"dask": request.getfixturevalue("cluster")} if where == "dask" else {"workers": 2}, small=study)
    assert computed(run_stages()) == [6, 18, 24]
    assert (scores(), Path("data/results/small/selections.csv").read_bytes()) == expected


@pytest.fixture
def cluster(tmp_path_factory, monkeypatch):
    """A worker on loopback that has never seen the project's folder."""
    distributed = pytest.importorskip("distributed")
    with monkeypatch.context() as elsewhere:
        elsewhere.chdir(tmp_path_factory.mktemp("worker"))
        elsewhere.setattr(sys, "path", [path for path in sys.path if not Path(path, "mine.py").exists()])
        options = {
            "host": "127.0.0.1",
            "dashboard_address": None,
            "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
        }
        local = distributed.LocalCluster(n_workers=1, threads_per_worker=1, **options)
    with local:
        yield local.scheduler_address


def test_only_what_changed_is_computed():
    write_loans()
    Path("mine.py").write_text(f"{MINE}\nimport helper")
    Path("helper.py").write_text("")
    study = small_study(datasets={"labor": {}, "loans": {"path": "loans.csv", "target": "defaulted"}})

    def after(**changes):
        study.update(changes)
        write_params(small=study)
        return computed(run_stages())

    assert after() == [12, 12, 24]
    assert after() == [0, 0, 0]
    assert after(selectors=study["selectors"] | {"mine": "mine.py:Spread"}) == [0, 12, 12]
    assert after(selectors=study["selectors"] | {"mine": {"class": "mine.py:Spread", "power": 2}}) == [0, 12, 12]
    before = scores()
    Path("mine.py").write_text(Path("mine.py").read_text().replace("= X.std", "=-X.std"))  # of the same length
    assert after() == [0, 12, 12] and scores() != before
    Path("helper.py").write_text("EDITED = True")
    assert after() == [0, 12, 12]
    assert after(learners={"NB": "NaiveBayes", "C4.5": "C45"}) == [0, 0, 36]
    assert after(split={"folds": 3, "repeats": 3}) == [6, 12, 36]
    write_loans(seed=1)
    assert after() == [9, 18, 54]


def test_the_fingerprints_ignore_where_cells_run_and_keep_looks_apart():
    def fingerprints_with(execution):
        write_params(execution, small=small_study())
        run_stages(stages=["fetch"])
        return [Path(f"data/work/small/{name}.json").read_text() for name in ("inputs", "looks")]

    inputs, looks = fingerprints_with(None)
    assert fingerprints_with({"workers": 2, "dask": "tcp://127.0.0.1:1"}) == [inputs, looks]
    write_notebook("plain", "print('edited')")
    assert [a == b for a, b in zip(fingerprints_with(None), [inputs, looks], strict=True)] == [True, False]


def test_a_run_with_nothing_new_imports_no_numerical_library():
    write_params(small=small_study())
    assert featsift("check")[0] == 0
    code = "import sys; from featsift.pipeline.cli import main; main(['check']); main(['fetch', 'small']); "
    assert shell("python", "-c", code + "print({'numpy', 'numba', 'sklearn'} & set(sys.modules))").stdout == "set()\n"


@pytest.mark.parametrize("present", [{"labor": {}}, {}])
def test_absent_sets_are_named_and_the_rest_goes_on(present):
    write_params(small=small_study(datasets={"zoo": {}} | present))
    output = run_stages()
    assert "PARTIAL RESULTS, without zoo" in output and "git restore" in output
    results = Results.read("data/results/small")
    assert results.absent == ["zoo"] and set(results.scores["dataset"]) == set(present)


@pytest.mark.parametrize(
    ("fault", "status", "words"),
    [
        ("1 / 0", 1, "data set labor, selector mine, repeat 0, fold 0: ZeroDivisionError"),
        ("raise KeyboardInterrupt", 130, "interrupted"),  # a background job ignores the signal itself
        ("os.kill(os.getpid(), signal.SIGKILL)", -signal.SIGKILL, ""),
    ],
    ids=["exception", "Ctrl-C", "kill"],
)
def test_a_run_that_stops_keeps_its_finished_cells(fault, status, words):
    Path("mine.py").write_text(FAULTY)
    Path("fault").write_text(fault)
    write_params(small=small_study(selectors={"IG": "InfoGain", "mine": "mine.py:Faulty"}))
    run_stages(stages=COMPUTING[:2])
    stopped = shell("featsift", "select", "small", check=False)
    assert stopped.returncode == status and words in stopped.stdout and "Traceback" not in stopped.stdout
    assert not Path("data/work/small/rankings.pickle").exists()
    Path("fault").unlink()
    assert computed(run_stages()) == [0, 6, 12]
    resumed = scores()
    shutil.rmtree("data")
    run_stages()
    assert scores() == resumed


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-9], lambda data: data[:-20] + bytes([data[-20] ^ 1]) + data[-19:]],
    ids=["emptied", "cut off", "one bit"],
)
def test_damaged_cache_entries_are_made_again(damage):
    write_params(small=small_study())
    first, expected = computed(run_stages()), scores()
    for entry in Path("data/work/.cells").iterdir():
        entry.write_bytes(damage(entry.read_bytes()))
    assert computed(run_stages()) == first and scores() == expected


def test_a_full_disk_leaves_no_half_of_the_results(monkeypatch):
    def fill(path, data):
        if path.name == "curves.csv":
            raise OSError(errno.ENOSPC, "No space left on device")
        path.touch()

    write_params(small=small_study())
    with monkeypatch.context() as full:
        full.setattr(Path, "write_bytes", fill)
        run_stages(stages=COMPUTING[:3])
        status, message = featsift("cross_validate", "small")
    assert status == 1 and "No space left on device: 'data/results/small'" in message
    assert list(Path("data/results").iterdir()) == []
    assert computed(run_stages()) == [0, 0, 0] and len(pd.read_csv("data/results/small/scores.csv")) == 18


def test_rendering_repeats_byte_for_byte_and_a_failure_writes_nothing():
    write_params(small=small_study())
    rendered, versions = Path("notebooks/rendered/small.ipynb"), []
    for _ in range(2):
        run_stages(stages=["render"])
        versions.append(rendered.read_bytes())
    assert versions[0] == versions[1]
    assert nbformat.read(rendered, 4).cells[-1].outputs[0].text == "../data/results/small\n"
    rendered.unlink()
    write_notebook("plain", "1 / 0")
    status, message = featsift("render", "small")
    assert status == 1 and "plain.ipynb" in message and "ZeroDivisionError" in message and not rendered.exists()


@pytest.mark.parametrize(
    ("edited", "n_cells"),
    [("kernels/ranks.py", 18), ("selectors/relieff.py", 18), ("report/results.py", 0), ("report/plots.py", 0)],
)
def test_any_edit_to_the_package_reruns_the_stages_and_only_computing_code_the_cells(edited, n_cells, monkeypatch):
    copy = shutil.copytree(fingerprints.PACKAGE, Path.cwd() / "copy", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(fingerprints, "PACKAGE", copy)
    write_params(small=small_study(selectors={"IG": "InfoGain"}))
    run_stages()
    before = Path("data/work/small/inputs.json").read_text()
    (copy / edited).write_text((copy / edited).read_text(encoding="utf-8") + "\nEDITED = True\n", encoding="utf-8")
    assert sum(computed(run_stages())) == n_cells and Path("data/work/small/inputs.json").read_text() != before
    forget_code()


def test_a_users_own_kernelspec_does_not_win(monkeypatch):
    Path("jupyter/kernels/python3").mkdir(parents=True)
    other = {"argv": ["no-such-python", "{connection_file}"], "language": "python", "display_name": "Another"}
    Path("jupyter/kernels/python3/kernel.json").write_text(json.dumps(other))
    monkeypatch.setenv("JUPYTER_PATH", str(Path("jupyter").resolve()))
    write_params(small=small_study())
    write_notebook("plain", "import sys; print(sys.executable)")
    run_stages(stages=["render"])
    assert nbformat.read("notebooks/rendered/small.ipynb", 4).cells[-1].outputs[0].text.strip() == sys.executable


def test_names_are_taken_as_typed():
    pd.DataFrame({"1.1": range(20), "1.10": [1, 2] * 10, "007": [3, 4] * 10, "2024": ["a", "b"] * 10}).to_csv(
        "t.csv", index=False
    )
    write_notebook("plain")
    Path("params.yaml").write_text(
        "studies:\n  small:\n    notebook: plain.ipynb\n    set_aside: false\n    sizes: [2]\n"
        "    datasets: {1.50: {path: t.csv, header: true, target: 2024, ignore: [1.10], always_keep: 007}}\n"
        "    selectors: {0.10: InfoGain}\n    learners: {NB: NaiveBayes}\n"
    )
    run_stages()
    rankings = Results.read("data/results/small").rankings
    assert rankings[["dataset", "selector", "feature"]].values.tolist() == [["1.50", "0.10", n] for n in ("007", "1.1")]


def test_a_seeded_sample_of_the_rows_keeps_a_fixed_split_apart():
    write_params(small=small_study(datasets={"dna": {"max_rows": 300}}, split={}))
    run_stages()
    n_train, n_test = Results.read("data/results/small").scores[["n_train", "n_test"]].iloc[0]
    assert n_train + n_test == 300 and n_train == pytest.approx(300 * 2000 / 3186, abs=25)


def test_a_sweep_on_catalogue_sets_gets_the_benchmark_notebook_and_its_exports():
    Path("mine.py").write_text(MINE)
    selectors = {"none": None, "mine": {"class": "mine.py:Spread", "power": {"sweep": [-1, 1]}}}
    write_params(small=small_study(notebook=None, datasets={"labor": {}, "vote": {}}, selectors=selectors, export=True))
    run_stages(stages=[*COMPUTING, "render"])
    assert set(pd.read_csv("data/results/small/scores.csv")["power"].dropna()) == {-1, 1}
    assert not Path("data/results/small/findings.json").exists()
    outputs = [
        out for cell in nbformat.read("notebooks/rendered/small.ipynb", 4).cells for out in cell.get("outputs", [])
    ]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 5
    assert {"means.tex", "sweeps.pdf"} <= {path.name for path in Path("notebooks/rendered/small").iterdir()}
