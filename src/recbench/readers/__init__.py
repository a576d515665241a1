"""Files as people have them, read into columns of ids, numbers and times."""
