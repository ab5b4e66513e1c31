"""The report of a user's study: its files, its six sections and its page."""
