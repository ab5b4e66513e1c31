"""A file of labels, matched to the samples by name, and checking a test file's labels against the training file's."""

import pandas as pd

from featsift.files.opened import TableFile
from featsift.files.words import listing


class Labels:
    """A file with the samples' names in one column, and the target in another."""

    def __init__(self, file: TableFile, target: str) -> None:
        self.file = file
        self.notes: list[str] = []
        texts = file.read_as_text([name for name in [*file.names, *file.ignored] if name != target])
        self._keys = [texts.index.astype(str)] * file.has_row_names
        self._keys += [pd.Index(column.astype(object)) for _, column in texts.items()]

    @property
    def possible_names(self) -> set[str]:
        """Every text that could name a sample."""
        return {name for key in self._keys for name in key.dropna().unique().tolist()}

    def rows_of(self, samples: pd.Index, file: TableFile) -> list[int]:
        """Each sample's row, or -1. The names are those of whichever column has most of them."""
        names, title = samples.astype(str), self.file.title
        key = max(self._keys, key=lambda each: names.isin(each).sum(), default=pd.Index([]))
        if not names.isin(key).any():
            raise ValueError(
                f"No column of {title} has the samples' names of {file.title} ({listing(list(names))}). "
                "Those are its first column or, with `samples_in_columns=True`, its header."
            )
        used = key.isin(names) & key.notna()
        for where, listed in ((file.title, names), (title, key[used])):
            if listed.has_duplicates:
                raise ValueError(f"{where} has {listing(list(listed[listed.duplicated()]))} more than once.")
        if absent := [*names[~names.isin(key)], *file.unlisted]:
            self.notes.append(f"{title} does not list these samples of {file.title}: {listing(absent)}.")
        return pd.Series(range(len(key)), key)[used].reindex(names, fill_value=-1).tolist()


def check_test_labels(train: pd.Series, test: pd.Series, title: str) -> list[str]:
    """Refuse test labels that seem to be spelt otherwise than the training labels. A rare new class gets a note."""
    known, is_new = set(train.unique()), ~test.isin(train.unique())
    if not (n_new := int(is_new.sum())):
        return []
    new = test[is_new].unique().tolist()
    found = (
        f"{n_new:,} of the {len(test):,} rows of {title} have labels that no training row has: {listing(new, 5)}. "
        f"The training labels are {listing(sorted(known), 5)}."
    )
    is_misspelt = not set(map(_plain, new)).isdisjoint(map(_plain, known))
    replaces_a_class = n_new >= max(2, len(test) / 10) and not known <= set(test.unique())
    if is_misspelt or replaces_a_class or n_new > len(test) / 2:
        raise ValueError(f"{found} Spell the labels alike in both files.")
    return [f"{found} Every model gets those rows wrong."]


def _plain(label: object) -> str:
    return str(label).casefold().strip(".'\" ")
