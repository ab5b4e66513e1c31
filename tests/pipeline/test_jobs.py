"""Three jobs that need no Python: an analyst's CSV, a gene matrix, and a researcher's own selector."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest
from projects import MINE, featsift, shell, small_study, write_genes, write_loans, write_notebook, write_params

pytestmark = pytest.mark.usefixtures("empty_folder")
QUICK = ["--folds", "3", "--repeats", "1", "--sizes", "1", "2", "--workers", "1"]


def test_report_on_a_credit_file_with_a_selector_of_ones_own():
    write_loans()
    Path("selectors.py").write_text(MINE)
    flags = ["--target", "defaulted", "--group", "branch", "--selector", "selectors.py:Spread", "--out", "out"]
    status, output = featsift("report", "loans.csv", *flags, *QUICK)
    assert status == 0, output
    features = pd.read_csv("out/features.csv", index_col="feature")
    assert set(features.index) == {"customer_id", "income", "purpose", "'=1+1", "<script>", "branch"}
    assert features.at["income", "kept"] and "identifier" in features.at["customer_id", "reason"]
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert "Spread" in page and "&lt;script&gt;" in page and "<script" not in page
    assert Path("out/report.ipynb").exists()


def test_report_on_a_gene_matrix():
    write_genes()
    flags = ["--samples-in-columns", "--labels", "samples.csv", "--target", "status", "--always-keep", "gene3"]
    status, output = featsift("report", "genes.tsv", *flags, *QUICK)
    assert status == 0, output
    assert pd.read_csv("report/features.csv").query("kept")["feature"].tolist() == ["gene3", "gene7"]


@pytest.mark.parametrize("out", [".", "link"])
def test_report_never_overwrites_an_input(out):
    write_loans("features.csv")
    Path("link").symlink_to(".")
    before = Path("features.csv").read_bytes()
    status, message = featsift("report", "features.csv", "--target", "defaulted", "--out", out)
    assert status == 1 and "is an input" in message and Path("features.csv").read_bytes() == before


@pytest.mark.parametrize("name", ["features.csv", "report.ipynb", "report.html"])
def test_report_spares_a_file_that_it_did_not_write(name):
    write_loans()
    Path(name).write_text("mine")
    status, message = featsift("report", "loans.csv", "--target", "defaulted", "--out", ".")
    assert status == 1 and f"{name} is not from an earlier report" in message and Path(name).read_text() == "mine"


@pytest.mark.parametrize(
    ("flags", "words"),
    [(["--target", "default"], "'defaulted'"), (["--folds", "1"], "--folds"), (["--test", "laons.csv"], "'loans.csv'")],
)
def test_report_names_a_mistake_and_writes_nothing(flags, words):
    write_loans()
    status, message = featsift("report", "loans.csv", "--target", "defaulted", *flags)
    assert status == 1 and words in message and not Path("report").exists()


def test_init_overwrites_nothing():
    Path("params.yaml").write_text("mine")
    assert featsift("init", ".")[0] == 1
    assert [path.name for path in Path().iterdir()] == ["params.yaml"]


def test_a_missing_extra_is_named():
    code = "import sys; sys.modules['pydantic'] = None; from featsift.pipeline.cli import main; main(['check'])"
    assert "extra 'pipeline'" in shell("python", "-c", code).stdout


def stages_run(*command):
    return set(re.findall(r"Running stage '(.*)'", shell("dvc", *command).stdout))


def test_the_three_jobs_through_dvc_from_nothing(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("DVC_SITE_CACHE_DIR", str(tmp_path_factory.mktemp("dvc")))
    assert featsift("init", ".")[0] == 0
    for guide in "index", "tour":  # nbval runs the real ones
        write_notebook(guide)
    write_loans("data/loans.csv")
    write_genes()  # beside params.yaml, where git does not ignore it
    Path("mine.py").write_text(MINE)
    genes = {"path": "genes.tsv", "labels": "samples.csv", "target": "status", "samples_in_columns": True}
    loans = {"path": "data/loans.csv", "target": "defaulted"}
    selectors = {"none": None, "IG": "InfoGain", "mine": "mine.py:Spread"}
    jobs = {"datasets": {"loans": loans, "genes": genes}, "selectors": selectors, "learners": {"NB": "NaiveBayes"}}
    other = small_study(datasets={"later": loans | {"path": "later.csv"}})
    write_loans("later.csv")
    write_params(jobs=jobs | {"sizes": [1, 2], "split": {"folds": 3, "repeats": 1}}, other=other)
    for setting in ("user.name", "test"), ("user.email", "test@example.invalid"):
        shell("git", "config", *setting)
    shell("git", "add", ".", ":!genes.tsv", ":!samples.csv", ":!later.csv")
    shell("git", "commit", "-m", "Start")

    assert len(stages_run("repro")) == 13
    kept = pd.read_csv("data/results/jobs/features.csv").query("kept")["feature"]
    assert {"income", "gene7"} <= set(kept) and Path("notebooks/rendered/jobs.html").exists()
    metrics = json.loads(shell("dvc", "metrics", "show", "--json").stdout)[""]["data"]
    assert metrics["data/metrics/jobs.json"]["data"]["nested"]["genes"]["accuracy"] > 0.8
    shell("dvc", "plots", "show")
    assert "mine + NB" in Path("dvc_plots/index.html").read_text(encoding="utf-8")

    write_loans("later.csv", seed=1)
    rerun = stages_run("exp", "run", "--name", "trial", "-S", "studies.other.split.folds=2")
    assert {stage for stage in rerun if "@" in stage} == {
        "fetch@jobs",
        *(f"{stage}@other" for stage in ("fetch", "discretize", "select", "cross_validate", "render")),
    }
    assert pd.read_csv("data/results/other/scores.csv")["fold"].max() == 1
    commit = shell("git", "for-each-ref", "--format=%(objectname)", "refs/exps/*/*/trial").stdout.strip()
    committed = shell("git", "diff", "--name-only", "HEAD", commit).stdout.split()
    assert set(committed) == {
        "params.yaml",
        "dvc.lock",
        "notebooks/rendered/index.ipynb",
        "notebooks/rendered/tour.ipynb",
    }
