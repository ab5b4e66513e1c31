"""Any input becomes one typed column store."""
