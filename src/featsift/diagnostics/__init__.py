"""What a report checks: screening, leaks, signal, and the reason for each column."""
