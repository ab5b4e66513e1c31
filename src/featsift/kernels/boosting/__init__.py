"""AutoSelect's search: binning once, scoring every column against residuals, and trying all pairs."""
