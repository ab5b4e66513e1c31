"""Sweeps: `beta: {sweep: [0, 0.5, 1]}` in the entry of a selector or learner makes an entry for each value."""

from collections.abc import Iterator, Mapping
from itertools import product
from numbers import Integral, Real
from typing import Any, NamedTuple

Place = tuple[str, ...]  # the keys that lead to an argument, through any estimators that hold it


class Swept(NamedTuple):
    """Where an entry came from."""

    method: str  # the label that was swept
    values: dict[str, Any]  # by argument, as they are shown in the results


def expand(entries: Mapping[Any, Any]) -> dict[Any, Any]:
    """The entries, with one for each combination of swept values, labelled like `RLF (n_neighbors=5)`."""
    expanded = {}
    for label, entry in entries.items():
        sweeps = dict(_sweeps(entry, (), label))
        for values in product(*sweeps.values()):
            own, shown = entry, {}
            for place, value in zip(sweeps, values, strict=True):
                own, shown[".".join(place)] = _with(own, place, value), _shown(value)
            name = f"{label} ({_assignments(shown)})" if sweeps else label
            if name in expanded:
                raise ValueError(f"{name!r} comes twice. Give each value of a sweep once.")
            expanded[name] = own | {"swept": Swept(str(label), shown)} if sweeps else entry
    return expanded


def _sweeps(value: Any, place: Place, label: str) -> Iterator[tuple[Place, list[Any]]]:
    if not isinstance(value, dict):
        return
    if "sweep" not in value:
        for key, inner in value.items():
            yield from _sweeps(inner, (*place, key), label)
        return
    values = value["sweep"]
    if (
        not place
        or len(value) > 1
        or isinstance(values, str | dict)
        or not hasattr(values, "__len__")
        or not len(values)
    ):
        raise ValueError(f"{label}: a sweep stands in the place of an argument's value, as in beta: {{sweep: [0, 1]}}.")
    yield place, list(values)


def _with(entry: dict[str, Any], place: Place, value: Any) -> dict[str, Any]:
    key, *deeper = place
    return entry | {key: _with(entry[key], tuple(deeper), value) if deeper else value}


def _shown(value: Any) -> Any:
    """A value as one cell of a table: a plain number, a truth value or text."""
    if isinstance(value, bool | str):
        return value
    if isinstance(value, Real):
        return int(value) if isinstance(value, Integral) else float(f"{value:.12g}")
    if isinstance(value, dict) and value.keys() & {"class", "function"}:
        arguments = {key: _shown(inner) for key, inner in value.items()}
        name = arguments.pop("class", None) or arguments.pop("function")
        return f"{name}({_assignments(arguments)})" if arguments else name
    return getattr(value, "__name__", None) or str(value)


def _assignments(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={value}" for name, value in values.items())
