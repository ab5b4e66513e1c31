"""Hall and Holmes (2003): six selectors, two learners, fifteen data sets and three large ones."""
