"""Three jobs that need no Python: an analyst's CSV, a gene matrix, and a researcher's own selector."""

from pathlib import Path

import pandas as pd
import pytest
from projects import MINE, featsift, shell, write_genes, write_loans

from featsift.report.study import page
from featsift.study.sifting import OUTPUTS, Sifting, reserved

pytestmark = pytest.mark.usefixtures("empty_folder")
QUICK = ["--folds", "3", "--repeats", "1", "--sizes", "1", "2", "--workers", "1", "--learner", "linear"]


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


def test_whole_number_prices_can_be_called_numeric():
    pd.DataFrame({"area": range(60), "price": [1 + row // 3 for row in range(60)]}).to_csv("houses.csv", index=False)
    flags = ["--target", "price", "--target-type", "numeric", "--no-set-aside", "--independent"]
    status, output = featsift("report", "houses.csv", *flags, *QUICK)
    assert status == 0, output
    assert set(pd.read_csv("report/report-results/scores.csv")["metric"]) == {"r2", "correlation"}


def test_a_failed_rerun_leaves_the_report_and_a_second_run_is_refused(monkeypatch):
    write_loans()
    command = "report", "loans.csv", "--target", "defaulted", *QUICK
    assert featsift(*command)[0] == 0
    before = {path: path.read_bytes() for path in Path("report").rglob("*.*")}
    monkeypatch.setattr(page, "write", lambda *_: open("no/such/folder"))  # noqa: SIM115
    assert featsift(*command, "--seed", "1")[0] == 1
    assert {path: path.read_bytes() for path in Path("report").rglob("*.*")} == before
    monkeypatch.delattr(Sifting, "run")  # neither of these may get as far
    with reserved(Path("report"), []) as draft:
        assert "Another run" in featsift(*command)[1]
        for name in OUTPUTS:
            (draft / name).touch() if "." in name else (draft / name).mkdir()
    assert featsift(*command, "--out", "loans.csv/report")[0] == 1
