"""`featsift upgrade`, on a project as the first release's `featsift init` made it (released_project.zip)."""

import json
import shutil
import subprocess
import tomllib
from pathlib import Path

import nbformat
import pytest
from ruamel.yaml import YAML

from featsift.pipeline import project
from featsift.pipeline.params import read_params
from featsift.pipeline.project import FIRST_RECORD, RECORD, TEMPLATE, init, record_of, upgrade

PAPERS = ["hall_holmes", "hall_holmes_large", "koller_sahami", "transductive_mrmr"]
OWN_STUDY = "\n  # my loans\n  loans:   # kept as typed\n    datasets: {credit-g: {}}\n"


@pytest.fixture(autouse=True)
def released(empty_folder):
    shutil.unpack_archive(Path(__file__).with_name("released_project.zip"), empty_folder)


@pytest.fixture
def later_template(tmp_path_factory, monkeypatch):
    """A copy of today's template, which a test changes to stand for a later one."""
    folder = tmp_path_factory.mktemp("template")
    init(folder)
    monkeypatch.setattr(project, "TEMPLATE", folder)
    return folder


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def append(path, text):
    with Path(path).open("a", encoding="utf-8") as file:
        file.write(text)


def add_cell(path, code):
    notebook = nbformat.read(path, as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(code))
    nbformat.write(notebook, path)


def studies():
    return YAML(typ="safe").load(Path("params.yaml"))["studies"]


def ignored(path):
    subprocess.run(["git", "init", "--quiet"], check=True)
    return subprocess.run(["git", "check-ignore", "--quiet", path]).returncode == 0


def test_the_package_knows_the_released_files():
    assert json.loads(FIRST_RECORD.read_text(encoding="utf-8")) == record_of(Path())._asdict()


def test_an_unedited_project_becomes_a_new_one():
    notebook = nbformat.read("notebooks/koller_sahami.ipynb", as_version=4)  # run and saved, which is no edit
    notebook.cells[1].execution_count = 1
    nbformat.write(notebook, "notebooks/koller_sahami.ipynb")
    Path("dvc.yaml").write_bytes(Path("dvc.yaml").read_bytes().replace(b"\n", b"\r\n"))
    upgrade()
    assert record_of(Path()) == record_of(TEMPLATE)
    assert not any(b"featsift.report.papers" in content for content in contents().values())
    assert all(read_params().studies[name].as_published for name in PAPERS)


def test_edits_studies_and_results_are_kept(capsys):
    add_cell("notebooks/hall_holmes.ipynb", "my_analysis = 1")
    shutil.copy("notebooks/index.ipynb", "notebooks/mine.ipynb")
    Path("notebooks/figures.py").write_bytes(b"# my own module, \xe9\n")
    append("params.yaml", OWN_STUDY)
    append(".dvc/config", "[remote 'mine']\n    url = ../storage\n")
    Path("data/results/loans").mkdir(parents=True)
    Path("data/results/loans/scores.csv").write_text("mine")
    before = contents()

    upgrade()
    after, said = contents(), capsys.readouterr().out
    for name in ("hall_holmes.ipynb", "figures.py"):
        path, kept = Path("notebooks", name), Path("notebooks", name.replace(".", ".before-upgrade."))
        assert after[kept] == before[path] and after[path] == (TEMPLATE / path).read_bytes()
        assert kept.as_posix() in said
    for path in map(Path, [".dvc/config", "data/results/loans/scores.csv", "notebooks/mine.ipynb"]):
        assert after[path] == before[path]
    assert "mine.ipynb imports featsift.report.papers" in said
    params = Path("params.yaml")
    assert after[params].replace(b"    as_published: true\n", b"") == before[params]
    assert [name for name, study in read_params().studies.items() if study.as_published] == PAPERS


def test_a_second_run_changes_nothing_even_after_new_edits(capsys):
    add_cell("notebooks/hall_holmes.ipynb", "my_analysis = 1")
    append("params.yaml", OWN_STUDY)
    append(".gitignore", "/secret/\n")
    upgrade()
    add_cell("notebooks/hall_holmes.ipynb", "my_analysis = 2")
    once = contents()
    upgrade()
    assert contents() == once and "is up to date" in capsys.readouterr().out


def test_a_later_upgrade_overwrites_no_kept_file(later_template):
    add_cell("notebooks/index.ipynb", "first_edit = 1")
    upgrade()
    add_cell("notebooks/index.ipynb", "second_edit = 2")
    for name in ("index", "tour"):
        add_cell(later_template / f"notebooks/{name}.ipynb", "later = 3")
    upgrade()
    assert "first_edit" in Path("notebooks/index.before-upgrade.ipynb").read_text(encoding="utf-8")
    assert "second_edit" in Path("notebooks/index.before-upgrade-2.ipynb").read_text(encoding="utf-8")
    assert "later = 3" in Path("notebooks/tour.ipynb").read_text(encoding="utf-8")
    assert not Path("notebooks/tour.before-upgrade.ipynb").exists()


@pytest.mark.parametrize(("newline", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig")])
def test_the_key_is_added_however_a_study_is_written(newline, encoding):
    lines = [
        "studies:  # études",
        "  quick: &quick {notebook: hall_holmes.ipynb, seed: 1}",
        "  same: *quick",
        "  merged:",
        "      # a comment first",
        "      <<: *quick",
        "      seed: 2",
        "  refused: {notebook: koller_sahami.ipynb, as_published: false}",
        "  own: {seed: 3}",
    ]
    Path("params.yaml").write_bytes(newline.join(lines).encode(encoding))
    before = studies()
    upgrade()
    assert studies() == before | {name: before[name] | {"as_published": True} for name in ("quick", "same", "merged")}


def test_the_users_ignored_lines_stay_and_the_templates_follow(later_template):
    append(later_template / ".gitignore", "/gained/\n")
    Path(".gitignore").write_text(Path(".gitignore").read_text().replace("/report/\n", "") + "/secret/")
    assert ignored("data/metrics/loans.json")
    upgrade()
    assert all(map(ignored, ["secret/x", "gained/x", "data/loans.csv", "data/results/loans/scores.csv"]))
    assert not ignored("report/x") and not ignored("data/metrics/loans.json")


def test_a_new_study_is_named_and_not_forced_on_an_edited_project(later_template, capsys):
    append(later_template / "params.yaml", "\n  novel: {seed: 0}\n")
    append("params.yaml", OWN_STUDY)
    upgrade()
    assert "a new study, novel" in capsys.readouterr().out and "novel" not in studies()


@pytest.mark.parametrize(("file", "text"), [("params.yaml", "studies: [oops"), ("params.yaml", ""), (RECORD, "{")])
def test_a_file_that_cannot_be_read_stops_it_before_any_change(file, text):
    Path(file).write_text(text)
    before = contents()
    with pytest.raises(ValueError, match="nothing was changed"):
        upgrade()
    assert contents() == before


def test_another_folder_is_refused():
    with pytest.raises(ValueError, match="not a project"):
        upgrade(Path("notebooks"))


def test_a_new_project_has_the_modules_and_is_up_to_date(capsys):
    init(Path("new"))
    assert {"figures.py", "reporting.py", "verdicts.py"} <= {path.name for path in Path("new/notebooks").iterdir()}
    upgrade(Path("new"))
    assert "is up to date" in capsys.readouterr().out


def test_a_wheel_carries_every_file_of_the_template():
    settings = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text(encoding="utf-8"))
    packed = settings["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"]
    assert [file for file in record_of(TEMPLATE).files if not any(map(Path(file).is_relative_to, packed))] == []
