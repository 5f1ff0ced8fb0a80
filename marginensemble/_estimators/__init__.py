"""The classifiers: their parameters, and fits that follow the paper's steps."""
