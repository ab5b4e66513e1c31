"""What git holds, whatever a run has left in the working folder."""

import json
import subprocess
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from projects import run_stages, shell, small_study, write_params

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))


def partial_results(folder):
    """The sets that each study in git's index lacks. Outside a repository there is none."""

    def git(*arguments):
        return subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True).stdout

    files = git("ls-files", "data/results/*/study.json").split()
    return {file: absent for file in files if (absent := json.loads(git("show", f":./{file}"))["absent"])}


def test_no_partial_results_are_committed():
    assert partial_results(ROOT) == {}


@pytest.mark.usefixtures("empty_folder")
def test_partial_results_would_be_noticed():
    write_params(small=small_study(datasets={"zoo": {}}))
    run_stages()
    shell("git", "init")
    assert partial_results(".") == {}
    shell("git", "add", "data/results")
    assert partial_results(".") == {"data/results/small/study.json": ["zoo"]}


def test_the_lock_file_meets_every_requirement_with_names_and_versions_only():
    locked = [Requirement(line) for line in (ROOT / "requirements.lock").read_text().splitlines()]
    assert not any(pin.url for pin in locked)
    versions = {pin.name: next(iter(pin.specifier)).version for pin in locked} | {"featsift": "0"}
    groups = [PROJECT["project"]["dependencies"], *PROJECT["project"]["optional-dependencies"].values()]
    wanted = [Requirement(line) for group in groups for line in group]
    assert [need for need in wanted if versions[canonicalize_name(need.name)] not in need.specifier] == []
