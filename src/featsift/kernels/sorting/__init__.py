"""Sorting rows by a column."""
