"""The options of a report that a message may name. Each is an argument, a flag and a key."""

OPTIONS = frozenset(
    {"adjust_for", "always_keep", "categorical", "decimal", "folds", "group", "header", "ignore", "independent"}
    | {"labels", "metrics", "missing", "repeats", "samples_in_columns", "seed", "sheet", "sizes", "target_type"}
    | {"test", "time", "unlabeled", "weight", "workers"}
)
