"""A model that is kept in a run folder, and used later. No file of it is a pickle."""
