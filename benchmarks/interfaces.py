"""The same work from other containers and shapes, to show that none falls off a cliff."""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

import featsift as fs
from benchmarks import workloads
from benchmarks.measure import Report, duration, once, warm_seconds
from benchmarks.ratios import chosen

METHODS = {
    "InfoGain": partial(fs.InfoGain, n_features_to_select=20),
    "MRMR": partial(fs.MRMR, n_features_to_select=20),
    "CFS": partial(fs.CFS, n_features_to_select=20),
    "Consistency": partial(fs.Consistency, n_features_to_select=20),
    "ReliefF": partial(fs.ReliefF, n_probes=250, random_state=0),
    "MarkovBlanket": fs.MarkovBlanket,
    "NaiveBayes": fs.NaiveBayes,
    "C45": fs.C45,
}


def cases(rows, columns):
    """Families of (label, X, y, categorical_features). The first of a family is the one to compare with."""
    numeric, codes, y = workloads.dense(rows, columns, 5, 3)
    missing = np.random.default_rng(0).random(codes.shape) < 0.05
    text = pd.DataFrame(np.array(["ant", "bee", "cat", "dog", "eel"], object)[codes], dtype=object)
    yield [
        ("Categories as int8", codes, y, "all"),
        ("… in Fortran order", np.asfortranarray(codes), y, "all"),
        ("… as int64", codes.astype(np.int64), y, "all"),
        ("… as category columns", text.astype("category"), y, "from_dtype"),
        ("… as string columns", text.astype("str"), y, "from_dtype"),
        ("… as object columns", text, y, "from_dtype"),
        ("… with 5% missing", text.mask(missing).astype("category"), y, "from_dtype"),
        ("… with 26 classes", *workloads.dense(rows, columns, 5, 26)[1:], "all"),
        ("… with 100 values", *workloads.dense(rows, columns, 100, 3)[1:], "all"),
    ]
    yield [
        ("Numbers as float64", numeric, y, "from_dtype"),
        ("… as float32", numeric.astype(np.float32), y, "from_dtype"),
        ("… in Fortran order", np.asfortranarray(numeric), y, "from_dtype"),
        ("… as a DataFrame", pd.DataFrame(numeric), y, "from_dtype"),
        ("… with 5% missing", np.where(missing, np.nan, numeric), y, "from_dtype"),
        ("… with 26 classes", numeric, workloads.dense(rows, columns, 5, 26)[2], "from_dtype"),
    ]
    bits, y = workloads.sparse(rows, 3 * columns)
    yield [
        ("1% ones as int8", bits, y, "all"),
        ("… as CSR", sparse.csr_array(bits), y, "all"),
        ("… as CSC", sparse.csc_array(bits), y, "all"),
        ("… as CSR of numbers", sparse.csr_array(bits * np.random.default_rng(0).random(bits.shape)), y, "from_dtype"),
    ]


def estimators(methods, rows, columns):
    """`fit` of each method, then `transform` or `predict` of a selector and both learners."""
    applied = [name for name in ("InfoGain", "NaiveBayes", "C45") if name in methods]
    verbs = ["transform" if name == "InfoGain" else "predict" for name in applied]
    report = Report("interfaces", f"{rows:,} × {columns:,}", *methods, *map("{}.{}".format, applied, verbs))
    for family in cases(rows, columns):
        usual = None
        for label, X, y, categorical in family:
            models = {name: METHODS[name](categorical_features=categorical).fit(X, y) for name in methods}
            calls = [partial(model.fit, X, y) for model in models.values()]
            calls += [partial(getattr(models[name], verb), X) for name, verb in zip(applied, verbs, strict=True)]
            times = np.array([min(once(call) for _ in range(3)) for call in calls])
            usual = times if usual is None else usual
            slower = [f" ({ratio:.0f}×)" if ratio >= 3 else "" for ratio in times / usual]
            report.row(label, *map(str.__add__, map(duration, times), slower))
    report.say("\nIn brackets: how many times as long as the first row of the family, where that is 3 or more.\n")


def files(shrink):
    rng = np.random.default_rng(0)
    n_rows, words = 480_000 // shrink, ["red", "green", "blue"]
    tall = pd.DataFrame(rng.normal(size=(n_rows, 20)).round(5)).add_prefix("x").mask(rng.random((n_rows, 20)) < 0.01)
    tall = tall.assign(**{f"c{j}": rng.choice(words, n_rows) for j in range(10)})
    genes = pd.DataFrame(rng.normal(8, 2, (300, 20_000 // shrink)).round(3)).add_prefix("gene")
    text = tall.to_csv(index=False, na_rep="?")
    declared = "".join(f"@attribute {name} {'real' if name[0] == 'x' else '{red,green,blue}'}\n" for name in tall)
    contents = {
        "mixed.csv": text,
        "decimal-commas.csv": text.translate(str.maketrans(",.", ";,")),
        "mixed.arff": declared + "@data\n" + text.partition("\n")[2],
        "genes.csv": genes.to_csv(index=False),
        "genes-in-rows.tsv": genes.T.add_prefix("sample").to_csv(sep="\t"),
    }
    report = Report("files", "File", "MB", "Rows × columns", "read_table")
    with tempfile.TemporaryDirectory() as folder:
        for name, content in contents.items():
            (path := Path(folder, name)).write_text(content)
            read = partial(fs.read_table, path, samples_in_columns="in-rows" in name)
            shape = "{:,} × {:,}".format(*read().shape)
            report.row(name, f"{len(content) / 1e6:.0f}", shape, duration(warm_seconds(read)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.interfaces", description=__doc__)
    parser.add_argument("--work", nargs="+", default=[], help=f"of {', '.join(METHODS)}, read_table")
    parser.add_argument("--shrink", type=int, default=1, help="divide the sizes by this, for a trial")
    options = parser.parse_args()
    works = chosen(options.work, [*METHODS, "read_table"])
    if methods := [name for name in works if name in METHODS]:
        estimators(methods, 5_000 // options.shrink, 500)
    if "read_table" in works:
        files(options.shrink)
