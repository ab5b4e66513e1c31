"""C4.5: growing, pruning and using a tree."""
