import json

import pandas as pd
import pytest

from featsift.report.results import FORMAT, Results, where
from featsift.report.storage import defuse


@pytest.mark.parametrize("name", ["selections.csv", "selections.csv.gz"])
def test_labels_stay_text(tmp_path, name):
    (tmp_path / "study.json").write_text(json.dumps({"format": FORMAT, "absent": ["zoo"], "datasets": {"007": {}}}))
    written = pd.DataFrame({"dataset": "007", "feature": ["NA", "=1+1", "é"], "size": [None, 2, 2]})
    defuse(written).to_csv(tmp_path / name, index=False)
    results = Results.read(tmp_path)
    assert (results.absent, results.empty) == (["zoo"], False)
    pd.testing.assert_frame_equal(results.selections, written)
    assert where(results.selections, size=2, feature=["NA", "é"])["feature"].tolist() == ["é"]
