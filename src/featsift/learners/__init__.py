"""Naive Bayes, C4.5, the models "trees" and "linear", and scoring subsets of features with any learner."""
