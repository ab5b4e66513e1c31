"""Timings of featsift, alone and beside its rivals. See README.md in this folder."""
