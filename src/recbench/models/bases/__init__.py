"""What a family of models shares."""
