"""Koller and Sahami (1996): elimination by Markov blankets."""
