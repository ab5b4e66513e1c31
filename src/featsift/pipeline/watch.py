"""The two stages that run every time, `check` and `fetch`. They write the fingerprints that later stages depend on.

So no file of a user's is ever a dependency of DVC's, which would commit it with an experiment. When nothing has
changed, neither stage imports NumPy, numba or scikit-learn.
"""

import sys

from featsift.datasets.download import fetch_all
from featsift.evaluation.cache import Cache, digest
from featsift.files.writing import refuse_overwriting, write_json
from featsift.pipeline.layout import (
    CELLS,
    METRICS,
    NOTEBOOKS,
    PARAMS,
    PUBLISHED,
    RENDERED,
    RESULTS,
    RUNS,
    WORK,
    workspace,
)
from featsift.pipeline.params import notebook_of, read_params, study_called
from featsift.pipeline.tracking import show_to_git
from featsift.study import fingerprints
from featsift.study.fingerprints import of_files
from featsift.study.schema import Study


def check() -> None:
    """Stop at the first mistake in any study, before any study starts."""
    cache, studies, changed = Cache(workspace() / CELLS), read_params().studies, []
    for name, study in studies.items():
        notebook_of(name, study)
        files = [file for data in study.datasets.values() for file in data.files]
        refuse_overwriting(files, [WORK, RESULTS, RUNS, METRICS, RENDERED])
        passed = digest("checked", _inputs(study))
        if not cache.get(passed):
            changed.append((study, f"{PARAMS}: studies.{name}.", passed))
    show_to_git(studies)
    if changed:
        from featsift.study.checks import check_methods, check_own_files, try_arguments

        for study, place, _ in changed:
            check_methods(study, place)
            check_own_files(study, cache, place)
        for study, place, passed in changed:  # last, since a first fit has to compile
            try_arguments(study, place)
            cache.put(passed, True)
    write_json(WORK / "code.json", {"package": fingerprints.of_package(), "figures": _figure_code()})


def fetch(name: str) -> None:
    """Download what is missing. A set that cannot be had is left out, and tried again by the next run."""
    study = study_called(name)[0]
    reasons = fetch_all(data.catalogue for data in study.datasets.values() if data.catalogue)
    absent = {label: reasons[data.catalogue] for label, data in study.datasets.items() if data.catalogue in reasons}
    for label, reason in absent.items():
        print(f"{name}: going on without {label}, as {reason}", file=sys.stderr)
    write_json(WORK / name / "inputs.json", _inputs(study) | {"absent": list(absent)})
    shown = of_files([notebook_of(name, study), *sorted(PUBLISHED.glob("*.csv"))])
    looks = {"notebook": shown, "figures": _figure_code(), "code": fingerprints.of_package(), "export": study.export}
    write_json(WORK / name / "looks.json", looks)


def _figure_code() -> str:
    return of_files(sorted(NOTEBOOKS.glob("*.py")))


def _inputs(study: Study) -> dict[str, object]:
    others = [name for name in fingerprints.references(study.calls) if "." in name or ":" in name]
    return {
        "parameters": digest(
            study.model_dump(exclude={"datasets", "export"}), [d.sizes for d in study.datasets.values()]
        ),
        "data": {label: fingerprints.of_data(data) for label, data in study.datasets.items()},
        "code": fingerprints.of_package(),
        "other code": {name: fingerprints.of_reference(name) for name in others},
    }
