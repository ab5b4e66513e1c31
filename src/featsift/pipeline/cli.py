"""The `featsift` command. It imports the rest only once it knows what is wanted, so that `--help` is instant."""

import argparse
import atexit
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from featsift import __version__
from featsift.report.options import OPTIONS
from featsift.table.names import as_flags, as_keys, require

STAGES = {  # name: module, help
    "check": ("watch", "find any mistake in params.yaml"),
    "fetch": ("watch", "download a study's data, and fingerprint its inputs"),
    "discretize": ("stages", "cut each training fold's numbers into bins"),
    "select": ("stages", "rank the features of each training fold"),
    "cross_validate": ("stages", "choose sizes, score on the test folds, and write the results"),
    "render": ("render", "execute its notebook"),
}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="featsift", description="Feature selection, with a report to defend it.")
    parser.add_argument("--version", action="version", version=f"featsift {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    about = "find which columns of a file to keep, and write report.html, report.ipynb and features.csv"
    _report_flags(commands.add_parser("report", help=about, description=about, argument_default=argparse.SUPPRESS))
    commands.add_parser("compile", help="compile every kernel now, on all cores, so that no later run waits for one")
    init = commands.add_parser("init", help="make a DVC project with the papers' studies and notebooks")
    init.add_argument("folder", type=Path)
    upgrade = commands.add_parser("upgrade", help="bring the notebooks and stages of a project up to date")
    upgrade.add_argument("folder", type=Path, nargs="?", default=Path())
    for name, (_, about) in STAGES.items():
        stage = commands.add_parser(name, help=f"(a stage of dvc repro) {about}")
        if name != "check":
            stage.add_argument("name", help="a study of params.yaml")
    return parser


def _report_flags(parser: argparse.ArgumentParser) -> None:
    def several(group: Any, flag: str, metavar: str, about: str, **more: Any) -> None:
        group.add_argument(flag, nargs="+", action="extend", metavar=metavar, help=about, **more)

    parser.add_argument(
        "path", metavar="FILE", help="CSV, a workbook, Parquet, ARFF, .h5ad and more: see docs/files.md"
    )
    parser.add_argument("--target", required=True, metavar="COLUMN", help="the column to predict")
    parser.add_argument("--out", type=Path, default=Path("report"), metavar="FOLDER", help="default: report")
    data = parser.add_argument_group("the data")
    data.add_argument("--test", metavar="FILE", help="held-out rows, with the same columns")
    data.add_argument("--unlabeled", "--unlabelled", metavar="FILE", help="more rows, without the target")
    data.add_argument("--labels", metavar="FILE", help="a second file with sample names and the target")
    data.add_argument("--header", action=argparse.BooleanOptionalAction, help="whether the first row has the names")
    data.add_argument("--samples-in-columns", action="store_true", help="each row of FILE is a feature, as a gene")
    data.add_argument("--group", metavar="COLUMN", help="rows with the same value stay in the same fold")
    data.add_argument("--time", metavar="COLUMN", help="dates or numbers; each fold learns from earlier rows")
    data.add_argument("--independent", action="store_true", help="do not look for subjects, time order or duplicates")
    data.add_argument("--weight", metavar="COLUMN", help="the rows' weights")
    several(data, "--adjust-for", "COLUMN", "covariates, such as the batch: in every model, never on the list")
    several(data, "--ignore", "COLUMN", "columns to leave out")
    several(data, "--always-keep", "COLUMN", "columns that every subset holds")
    several(data, "--categorical", "COLUMN", "columns whose numbers are categories")
    several(data, "--missing", "CODE", "further values that mean that one is missing")
    data.add_argument("--target-type", choices=["auto", "classes", "numeric"])
    data.add_argument("--sheet", metavar="NAME", help="of a workbook")
    data.add_argument("--decimal", choices=[".", ","], metavar="MARK", help="a point or a comma")
    study = parser.add_argument_group("the study")
    several(study, "--learner", "MODEL", "trees (the default), linear, an import path or mine.py:Mine")
    several(study, "--selector", "CLASS", "compare these with the usual ones: CMIM, an import path, mine.py:Mine")
    several(study, "--sizes", "N", "the numbers of features to choose among", type=int)
    several(study, "--metrics", "NAME", "the first is the headline")
    study.add_argument("--folds", type=int, metavar="N")
    study.add_argument("--repeats", type=int, metavar="N")
    study.add_argument("--seed", type=int, metavar="N")
    study.add_argument("--no-set-aside", dest="set_aside", action="store_false", help="keep constants and identifiers")
    study.add_argument("--workers", type=int, metavar="N", help="processes; default: one per core")
    study.add_argument("--dask", metavar="ADDRESS", help="a Dask scheduler to send the work to")


def _run(command: str, **arguments: object) -> None:
    if command == "report":
        require("featsift.pipeline.oneshot", "report").report(**arguments)
    elif command == "compile":
        import_module("featsift.pipeline.compiling").compile_all()
    elif command in ("init", "upgrade"):
        getattr(require("featsift.pipeline.project", "pipeline"), command)(**arguments)
    else:
        getattr(require(f"featsift.pipeline.{STAGES[command][0]}", "pipeline"), command)(**arguments)


def main(argv: Sequence[str] | None = None) -> int:
    """A user's mistake ends in one message. FEATSIFT_DEBUG=1 shows the traceback instead."""
    arguments = vars(_parser().parse_args(argv))
    atexit.register(gc.freeze)  # or Python spends a third of a second at exit, looking for garbage among the imports
    try:
        _run(**arguments)
    except (ValueError, OSError, ImportError, MemoryError) as error:
        if os.environ.get("FEATSIFT_DEBUG"):
            raise
        respell = as_flags if arguments["command"] == "report" else as_keys
        print(f"featsift: {respell(str(error), OPTIONS) or 'out of memory'}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("featsift: interrupted", file=sys.stderr)
        return 130
    return 0
