"""From run folders and tables to one row for each run."""
