"""A file for each topic of the report."""
