"""From a file to a split: reading, cleaning, filtering and cutting. No torch."""
