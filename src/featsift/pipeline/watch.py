"""The two stages that run every time, `check` and `fetch`. They write the fingerprints that later stages depend on.

So no file of a user's is ever a dependency of DVC's, which would commit it with an experiment. When nothing has
changed, neither stage imports NumPy, numba or scikit-learn.
"""

import sys

from featsift.datasets.download import fetch_all
from featsift.pipeline import fingerprints
from featsift.pipeline.fingerprints import digest, of_files
from featsift.pipeline.params import PARAMS, Study, existing, read_params, study_called
from featsift.pipeline.storage import (
    METRICS,
    NOTEBOOKS,
    PUBLISHED,
    RENDERED,
    RESULTS,
    WORK,
    Cache,
    refuse_overwriting,
    write_json,
)


def check() -> None:
    """Stop at the first mistake in any study, before any study starts."""
    cache, package, changed = Cache(), fingerprints.of_package(), []
    for name, study in read_params().studies.items():
        place = f"{PARAMS}: studies.{name}."
        try:
            existing(str(NOTEBOOKS / study.notebook))
        except ValueError as error:
            raise ValueError(f"{place}notebook: {error}") from None
        files = [file for data in study.datasets.values() for file in data.files]
        refuse_overwriting(files, [WORK, RESULTS, METRICS, RENDERED])
        passed = digest("checked", _inputs(study, package["computing"]))
        if not cache.get(passed):
            changed.append((study, place, passed))
    if changed:
        from featsift.pipeline.checks import check_study, try_words

        for study, place, _ in changed:
            check_study(study, cache, place)
        for study, place, passed in changed:  # last, since a first fit has to compile
            try_words(study, place)
            cache.put(passed, True)
    write_json(WORK / "code.json", package)


def fetch(name: str) -> None:
    """Download what is missing. A set that cannot be had is left out, and tried again by the next run."""
    study, package = study_called(name)[0], fingerprints.of_package()
    reasons = fetch_all(data.catalogue for data in study.datasets.values() if data.catalogue)
    absent = {label: reasons[data.catalogue] for label, data in study.datasets.items() if data.catalogue in reasons}
    for label, reason in absent.items():
        print(f"{name}: going on without {label}, as {reason}", file=sys.stderr)
    write_json(WORK / name / "inputs.json", _inputs(study, package["computing"]) | {"absent": list(absent)})
    shown = [NOTEBOOKS / study.notebook, *sorted(PUBLISHED.glob("*.csv"))]
    write_json(WORK / name / "looks.json", {"notebook": of_files(shown), "code": package["showing"]})


def _inputs(study: Study, code: str) -> dict[str, object]:
    others = [name for name in fingerprints.references(study.calls) if "." in name or ":" in name]
    return {
        "parameters": digest(study.model_dump()),
        "data": {label: fingerprints.of_data(data) for label, data in study.datasets.items()},
        "code": code,
        "other code": {name: fingerprints.of_reference(name) for name in others},
    }
