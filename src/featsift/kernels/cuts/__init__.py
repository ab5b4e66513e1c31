"""Cut points for numeric columns."""
