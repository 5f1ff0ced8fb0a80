"""Margin-weighted subspace ensembles and margin bounds for scikit-learn."""
