"""The arithmetic that the models and their bases share."""
