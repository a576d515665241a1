"""A user's own code: finding it by its `_target_`, and knowing when it was edited. No torch."""
