"""The recommenders: a thin base per family, and a file per model."""
