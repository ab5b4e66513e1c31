"""Joint counts of discrete columns, and the measures that follow from them."""
