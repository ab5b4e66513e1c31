"""Naive Bayes, C4.5, and scoring subsets of features with a learner."""
