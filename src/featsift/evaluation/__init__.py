"""Folds, cells, the cell cache, significance and stability."""
