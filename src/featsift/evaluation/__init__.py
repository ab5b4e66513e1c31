"""Folds, protocols, significance and stability."""
