"""Reuters-21578 as the words present in each document."""

import html
import re
from collections import Counter
from pathlib import Path

import numpy as np
from scipy import sparse

from featsift.datasets.dataset import Dataset, classes

MIN_DOCUMENTS = 3
TRAINING_SHARE = 0.7

_MARKUP = re.compile(r"<(UNKNOWN|AUTHOR|DATELINE)>.*?</\1>|<[^>]*>", re.DOTALL)  # all but the title and the body


def load_reuters(paths: list[Path], *topics: str) -> Dataset:
    """The documents that have exactly one of `topics`, in the collection's order; the earlier 70% train.

    Words that are rare in the whole set are left out here, as no split could keep them.
    `Dataset.columns_for` drops those that are rare among a split's own training documents.
    """
    labels, documents = [], []
    for path in paths:
        for article in path.read_text(encoding="latin-1").split("</REUTERS>")[:-1]:
            listed = _between(article, "<TOPICS>", "</TOPICS>")
            if len(found := [topic for topic in topics if f"<D>{topic}</D>" in listed]) == 1:
                labels.append(found[0])
                text = _MARKUP.sub(" ", _between(article, "</COMPANIES>", "</TEXT>"))
                documents.append(set(re.findall("[a-z]{2,}", html.unescape(text).lower())))
    counts = Counter(word for document in documents for word in document)
    words = sorted(word for word, count in counts.items() if count >= MIN_DOCUMENTS)
    presence = sparse.csr_array(np.array([[word in document for word in words] for document in documents], np.int8))
    n_train = round(TRAINING_SHARE * len(labels))
    return Dataset(
        presence,
        classes(labels, "topic"),
        n_train,
        sparse_names=tuple(words),
        categorical_features="all",
        min_rows=MIN_DOCUMENTS,
    )


def _between(text: str, start: str, end: str) -> str:
    return text.partition(start)[2].partition(end)[0]
