"""`featsift report`: a user's study through the same steps as `dvc repro`, with flags in place of `params.yaml`."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

import pydantic

from featsift.pipeline.checks import check_study
from featsift.pipeline.experiment import Experiment
from featsift.pipeline.fingerprints import split_reference
from featsift.pipeline.params import OWN_NOTEBOOK, Data, Execution, Split, Study, first_mistake
from featsift.pipeline.plan import make_plan
from featsift.pipeline.project import TEMPLATE
from featsift.pipeline.render import execute, publish
from featsift.pipeline.runner import Runner
from featsift.pipeline.stages import write_results
from featsift.pipeline.storage import NOTEBOOKS, Cache, refuse_overwriting, replacing


def report(out: Path, flags: dict[str, Any]) -> None:
    """`flags` holds keys of a data set, a split, a study and `execution`, side by side."""
    label = Path(flags["path"]).name.partition(".")[0] or "data"
    study, execution = _study(label, flags)
    results, notebook, page, features = outputs = [
        out / name for name in ("report-results", "report.ipynb", "report.html", "features.csv")
    ]
    refuse_overwriting(study.datasets[label].files, outputs)
    if not (results / "study.json").exists() and (taken := [output for output in outputs if output.exists()]):
        raise ValueError(f"{taken[0]} is not from an earlier report, and would be lost. Give another --out.")
    with tempfile.TemporaryDirectory(prefix="featsift-") as folder:
        cache = Cache(Path(folder))
        check_study(study, cache)
        out.mkdir(parents=True, exist_ok=True)
        experiment = Experiment(label, {label: make_plan(study, label, cache)}, Runner(cache, execution))
        scored = experiment.run(experiment.batches())
        write_results(results, study, experiment, scored)
    for earlier in notebook, page:
        earlier.unlink(missing_ok=True)
    with replacing(features) as draft:
        shutil.copyfile(results / "features.csv", draft)
    execute(TEMPLATE / NOTEBOOKS / OWN_NOTEBOOK, notebook, out, {"results": results})
    publish(notebook, page)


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
