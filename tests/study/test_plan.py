"""What a study decides before it runs."""

import pandas as pd
import pytest

from featsift.study.plan import make_plan
from featsift.study.schema import Study


@pytest.mark.parametrize(
    ("train", "test", "headline"),
    [
        ("ab" * 20, "ab" * 20, "accuracy"),
        ("ab" * 20, "a" * 40, "accuracy"),
        ("aaab" * 10, "b" * 20, "roc_auc"),
    ],
)
def test_the_balance_of_the_training_rows_chooses_the_metric(tmp_path, train, test, headline):
    files = {"path": tmp_path / "train.csv", "test": tmp_path / "test.csv"}
    for file, labels in zip(files.values(), (train, test), strict=True):
        pd.DataFrame({"x": [row % 3 for row in range(len(labels))], "y": list(labels)}).to_csv(file, index=False)
    data = {key: str(file) for key, file in files.items()} | {"target": "y"}
    plan = make_plan(Study.model_validate({"datasets": {"d": data}}), "d")
    assert plan.metrics[0] == headline
