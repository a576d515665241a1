"""Fitting a model, searching its hyperparameters, and caching the fits."""
