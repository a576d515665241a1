"""Do protocols agree on which model is better? Reads runs only. No torch."""
