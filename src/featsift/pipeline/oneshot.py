"""`featsift report`: a study of one file, with flags in place of `params.yaml`."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

import filelock
import pydantic

from featsift.evaluation import experiment
from featsift.evaluation.runner import Runner
from featsift.files.writing import move, refuse_overwriting
from featsift.pipeline.layout import NOTEBOOKS, TEMPLATE
from featsift.pipeline.render import execute, publish
from featsift.report.study.files import write_findings
from featsift.study.checks import check_methods, check_rows
from featsift.study.comparison import gather
from featsift.study.findings import find
from featsift.study.fingerprints import split_reference
from featsift.study.plan import make_plan
from featsift.study.schema import REPORT, Data, Execution, Split, Study, first_mistake

OUTPUTS = "report-results", "features.csv", "report.ipynb", "report.html"


def report(out: Path, flags: dict[str, Any]) -> None:
    """`flags` holds keys of a data set, a split, a study and `execution`, side by side."""
    label = Path(flags["path"]).name.partition(".")[0] or "data"
    study, execution = _study(label, flags)
    outputs = [out / name for name in OUTPUTS]
    refuse_overwriting(study.datasets[label].files, outputs)
    if not (outputs[0] / "study.json").exists() and (taken := [output for output in outputs if output.exists()]):
        raise ValueError(f"{taken[0]} is not from an earlier report, and would be lost. Give another --out.")
    check_methods(study)
    plans = [make_plan(study, label)]
    check_rows(plans[0])
    out.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(out / ".lock", timeout=0), tempfile.TemporaryDirectory(".part", ".", out) as folder:
        draft, runner = Path(folder), Runner(label, None, execution.workers, execution.dask)
        results, features, notebook, page = drafts = [draft / name for name in OUTPUTS]
        scored = experiment.run([plans[0].experiment], runner)
        gather(label, study, plans, scored).save(results)
        write_findings(results, find(study, plans, scored, runner))
        shutil.copyfile(results / "features.csv", features)
        execute(TEMPLATE / NOTEBOOKS / REPORT, notebook, draft, {"results": results})
        publish(notebook, page)
        for source, target in zip(drafts, outputs, strict=True):
            move(source, target)
    print(f"The report is {outputs[-1]}")


def _study(label: str, flags: dict[str, Any]) -> tuple[Study, Execution]:
    def part(section: type[pydantic.BaseModel]) -> dict[str, Any]:
        return {key: value for key, value in flags.items() if key in section.model_fields}

    added = {key: {split_reference(name)[1]: name for name in flags.get(key, [])} for key in ("selectors", "learners")}
    given = part(Study) | added | {"datasets": {label: part(Data)}, "split": part(Split), "with_defaults": True}
    try:
        return Study.model_validate(given), Execution.model_validate(part(Execution))
    except pydantic.ValidationError as error:
        place, sentence = first_mistake(error)
        key = next(str(word) for word in reversed(place) if isinstance(word, str))
        raise ValueError(
            f"--{key.replace('_', '-')}: {sentence}" if key in flags.keys() - {"path"} else sentence
        ) from None
