"""Bayesian networks, whose Markov blankets are known: five from the bnlearn repository (M. Scutari), read from BIF."""

import gzip
import re
from dataclasses import dataclass
from graphlib import TopologicalSorter

import numpy as np
import pandas as pd

from featsift.datasets.download import fetch_file
from featsift.table.names import nearest

NETWORKS = ("alarm", "child", "insurance", "hailfinder", "pigs")

_VARIABLE = re.compile(r"variable\s+(\S+)\s*\{\s*type\s+discrete\s*\[\s*\d+\s*\]\s*\{([^}]*)\}")
_PROBABILITY = re.compile(r"probability\s*\(\s*([^\s|)]+)\s*\|?([^)]*)\)\s*\{([^}]*)\}")
_ROW = re.compile(r"(?:table|\(([^)]*)\))([^;]*);")


@dataclass(frozen=True, repr=False)
class Network:
    """A network of categorical variables. Each field is keyed by the variable's name."""

    states: dict[str, list[str]]
    parents: dict[str, list[str]]
    probabilities: dict[str, np.ndarray]  # [state of each parent, ..., own state]

    def __repr__(self) -> str:
        return f"<Network of {len(self.states)} variables and {sum(map(len, self.parents.values()))} arcs>"

    def blanket(self, name: str) -> set[str]:
        """A variable's parents, its children, and their other parents."""
        families = [{child, *parents} for child, parents in self.parents.items() if name in (child, *parents)]
        return set().union(*families) - {name}

    def sample(self, n_rows: int, random_state: int | None = None) -> pd.DataFrame:
        """Draw independent rows, as a Categorical column for each variable."""
        rng, codes = np.random.default_rng(random_state), dict[str, np.ndarray]()
        for name in TopologicalSorter(self.parents).static_order():
            bounds = self.probabilities[name].cumsum(axis=-1)[tuple(codes[parent] for parent in self.parents[name])]
            codes[name] = (rng.random((n_rows, 1)) * bounds[..., -1:] >= bounds).sum(axis=1)
        return pd.DataFrame({name: pd.Categorical.from_codes(codes[name], own) for name, own in self.states.items()})


def load_network(name: str) -> Network:
    """One of `NETWORKS`. It is downloaded once."""
    if name not in NETWORKS:
        raise ValueError(f"The networks are {', '.join(NETWORKS)}, not {name!r}.{nearest(name, NETWORKS)}")
    return parse_bif(gzip.decompress(fetch_file(f"{name}.bif.gz").read_bytes()).decode())


def parse_bif(text: str) -> Network:
    """Read BIF as bnlearn writes it, with a row of probabilities for each combination of the parents' states."""
    states = {name: _items(listed) for name, listed in _VARIABLE.findall(text)}
    parents, probabilities = {}, {}
    for name, given, rows in _PROBABILITY.findall(text):
        parents[name] = _items(given)
        table = probabilities[name] = np.zeros([len(states[member]) for member in (*parents[name], name)])
        for condition, numbers in _ROW.findall(rows):
            pairs = zip(parents[name], _items(condition), strict=True)
            table[tuple(states[parent].index(state) for parent, state in pairs)] = list(map(float, _items(numbers)))
        if not np.allclose(table.sum(axis=-1), 1, atol=0.01):
            raise ValueError(f"The probabilities of {name!r} do not add up to 1 for every state of its parents.")
    return Network(states, parents, probabilities)


def _items(listed: str) -> list[str]:
    return listed.replace(",", " ").split()
