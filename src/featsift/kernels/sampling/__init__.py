"""Sampling regression models from their posterior."""
