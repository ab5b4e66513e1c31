"""Discretization; information, correlation and distance; tests of association."""
