"""ReliefF's distances, neighbours and weights."""
