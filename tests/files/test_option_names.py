"""A message names the way out as the caller would write it."""

from featsift.table.names import as_flags, as_keys

MESSAGE = "Set `header=False`, `header=True`, `target_type='classes'`, `decimal=','` or `missing`, and not `other`."
OPTIONS = ["header", "target_type", "decimal", "missing"]


def test_flags():
    expected = "Set --no-header, --header, --target-type classes, --decimal ',' or --missing, and not `other`."
    assert as_flags(MESSAGE, OPTIONS) == expected


def test_keys():
    expected = "Set `header: false`, `header: true`, `target_type: classes`, `decimal: ','` or `missing:`, and not"
    assert as_keys(MESSAGE, OPTIONS) == expected + " `other`."
