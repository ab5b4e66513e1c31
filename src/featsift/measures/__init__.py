"""Discretization and the information measures."""
