"""One module per method, over one base class and one forward search."""
