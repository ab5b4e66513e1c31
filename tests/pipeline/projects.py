"""Small projects in the current folder, and ways to run their stages."""

import io
import os
import re
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
from ruamel.yaml import YAML

from featsift.pipeline.cli import main
from featsift.study import estimators, fingerprints

COMPUTING = ("fetch", "discretize", "select", "cross_validate")
MINE = """
import numpy as np
from sklearn.base import BaseEstimator


class Spread(BaseEstimator):
    def __init__(self, power=1):
        self.power = power

    def fit(self, X, y):
        self.scores_ = X.std(axis=0) ** self.power
        return self
"""


def small_study(**changes):
    return {
        "notebook": "plain.ipynb",
        "datasets": {"labor": {}},
        "selectors": {"none": None, "IG": "InfoGain"},
        "learners": {"NB": "NaiveBayes"},
        "split": {"folds": 3, "repeats": 2},
        "sizes": [2, 4],
        "metrics": ["accuracy"],
    } | changes


def write_notebook(name, code="print(results)"):
    cells = [
        nbformat.v4.new_code_cell('results = ""', metadata={"tags": ["parameters"]}),
        nbformat.v4.new_code_cell(code),
    ]
    kernel = {"name": "python3", "language": "python", "display_name": "Python 3"}
    Path("notebooks").mkdir(exist_ok=True)
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), f"notebooks/{name}.ipynb")


def write_params(execution=None, **studies):
    write_notebook("plain") if not Path("notebooks/plain.ipynb").exists() else None
    yaml = YAML(typ="safe")
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.dump({"execution": execution or {"workers": 1}, "studies": studies}, Path("params.yaml"))


def write_loans(path="loans.csv", n_rows=90, seed=0):
    """An analyst's file: an id, text, missing values, and a default that follows from income and purpose."""
    random = np.random.default_rng(seed)
    income, purpose = random.normal(50, 15, n_rows).round(2), random.choice(["car", "home", "None"], n_rows)
    frame = pd.DataFrame(
        {
            "customer_id": np.arange(n_rows) + 1000,
            "income": np.where(random.random(n_rows) < 0.05, np.nan, income),
            "purpose": purpose,
            "=1+1": random.normal(size=n_rows).round(2),
            "<script>": random.choice(["a", "b"], n_rows),
            "branch": [f"b{row % 9}" for row in range(n_rows)],
            "defaulted": np.where(income - 10 * (purpose == "car") + random.normal(0, 5, n_rows) < 46, "yes", "no"),
        }
    )
    Path(path).parent.mkdir(exist_ok=True)
    frame.to_csv(path, index=False, sep=";", decimal=",")


def write_genes(matrix="genes.tsv", labels="samples.csv", n_samples=40, n_genes=60):
    """A matrix with samples in columns, in which gene7 differs by status, and its labels in another order."""
    random = np.random.default_rng(0)
    samples, ill = [f"S{number}" for number in range(n_samples)], np.arange(n_samples) % 2
    values = random.normal(size=(n_genes, n_samples))
    values[7] += 3 * ill
    genes = pd.Index([f"gene{number}" for number in range(n_genes)], name="gene")
    pd.DataFrame(values.round(3), genes, samples).to_csv(matrix, sep="\t")
    pd.DataFrame({"sample": samples, "status": np.where(ill, "ill", "well")})[::-1].to_csv(labels, index=False)


def forget_code():
    """As a new process would."""
    for value in (*vars(estimators).values(), *vars(fingerprints).values()):
        if hasattr(value, "cache_clear"):
            value.cache_clear()


def featsift(*arguments):
    """The command's status and output, run in this process."""
    forget_code()
    with redirect_stdout(io.StringIO()) as output, redirect_stderr(output):
        return main(arguments), output.getvalue()


def run_stages(name="small", stages=COMPUTING):
    output = ""
    for stage in stages:
        status, text = featsift(stage, name)
        assert status == 0, text
        output += text
    return output


def computed(output):
    """The cells that discretize, select and cross_validate did not find in the cache."""
    return [int(number) for number in re.findall(r"(\d+) cells computed", output)]


def scores(name="small"):
    return Path(f"data/results/{name}/scores.csv").read_bytes()


def shell(*command, check=True):
    """Run a program of this environment in a process of its own."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        command, env=os.environ | {"PATH": path}, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    assert not check or done.returncode == 0, done.stdout
    return done
