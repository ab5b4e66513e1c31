"""The tables, figures and verdicts that the papers' notebooks show."""
