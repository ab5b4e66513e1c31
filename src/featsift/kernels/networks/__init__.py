"""Learning the arcs of a small Bayesian network."""
