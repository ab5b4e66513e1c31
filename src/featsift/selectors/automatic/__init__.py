"""The parts of `AutoSelect`: a pool of candidates, the searches over it, and the choice of a size."""
