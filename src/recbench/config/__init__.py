"""From a command line to checked jobs. No torch."""
